"""SigLIP 2, the large model that the shipped one learns from and that names classes in words."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, first_line, need
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.types import Floats, Pixels
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.sources.pictures import read_picture
from scene_categorizer.training.device import fast_float, pick_device

NAME = "google/siglip2-base-patch16-224"
TRANSFORM = ResizeTransform(224, 160)
GRID = (5, 7)
_BATCH = 16


def _pretrained(kind: str) -> Any:
    try:
        return getattr(need("transformers", "train"), kind).from_pretrained(NAME)
    except OSError as error:
        raise SceneError(
            f"{NAME} can't be loaded ({first_line(error)}); connect to the internet once."
        ) from error


class Teacher:
    """The picture half of the model."""

    def __init__(self) -> None:
        self._device = pick_device()
        self._float = fast_float(self._device)
        self._model = _pretrained("SiglipVisionModel").eval().to(self._device, self._float)

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[Pixels]) -> NDArray[np.float16]:
        """For each picture of `TRANSFORM`'s size, a row for the whole, then one for each cell."""
        pixels = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 127.5 - 1
        out = self._model(
            pixel_values=pixels.to(self._device, self._float), interpolate_pos_encoding=True
        )
        patches = (
            out.last_hidden_state.float().transpose(1, 2).unflatten(2, (TRANSFORM.height // 16, -1))
        )
        cells = torch.nn.functional.adaptive_avg_pool2d(patches, GRID).flatten(2).transpose(1, 2)
        return torch.cat([out.pooler_output.float()[:, None], cells], 1).half().cpu().numpy()


def cached_features(paths: Sequence[Path]) -> NDArray[np.float16]:
    """`Teacher`'s answer for each file, computed once for each teacher and content."""
    folder = (
        files.cache_folder("teacher")
        / f"{NAME.replace('/', '-')}-{TRANSFORM.width}x{TRANSFORM.height}"
    )
    slots = [folder / f"{hashlib.sha256(p.read_bytes()).hexdigest()[:32]}.npy" for p in paths]
    missing = [(path, slot) for path, slot in zip(paths, slots, strict=True) if not slot.exists()]
    if missing:
        teacher = Teacher()
        for start in tracked(range(0, len(missing), _BATCH), "Asking the teacher"):
            batch = missing[start : start + _BATCH]
            answers = teacher([read_picture(path, TRANSFORM) for path, _ in batch])
            for (_, slot), answer in zip(batch, answers, strict=True):
                content = io.BytesIO()
                np.save(content, answer)
                files.write(slot, content.getvalue())
    return np.stack([np.load(slot) for slot in slots])


@torch.inference_mode()
def phrase_features(phrases: Sequence[str]) -> Floats:
    """Each phrase as a unit vector in the space of the pictures' first row."""
    tokens = _pretrained("AutoTokenizer")(
        [phrase.lower() for phrase in phrases],
        padding="max_length",
        max_length=64,
        truncation=True,
        return_tensors="pt",
    )
    pooled = _pretrained("SiglipTextModel").eval()(input_ids=tokens["input_ids"]).pooler_output
    return torch.nn.functional.normalize(pooled.float(), dim=1).numpy()
