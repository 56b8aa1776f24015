"""What a network learns from: SigLIP 2, which also names classes in words, and our own models."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from scene_categorizer.base import files
from scene_categorizer.base.errors import need
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.types import Floats, Pixels
from scene_categorizer.inference.metadata import CATEGORY, OOD_SCORES, Head, OodScores
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.pictures import read_picture
from scene_categorizer.training import export
from scene_categorizer.training.device import fast_float, pick_device, single_threaded
from scene_categorizer.training.published import downloading

NAME = "google/siglip2-base-patch16-224"
TRANSFORM = ResizeTransform(224, 160)
GRID = (5, 7)
_BATCH = 16


def _pretrained(kind: str) -> Any:
    with downloading(NAME):
        return getattr(need("transformers", "train"), kind).from_pretrained(NAME)


def _rows(whole: torch.Tensor, local: torch.Tensor) -> NDArray[np.float16]:
    """For each picture, a row for the whole and then one for each cell of `GRID`."""
    cells = torch.nn.functional.adaptive_avg_pool2d(local, GRID).flatten(2).transpose(1, 2)
    return torch.cat([whole[:, None], cells], 1).half().cpu().numpy()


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
        return _rows(out.pooler_output.float(), patches)


def content_key(path: Path) -> str:
    """A name for a file's content."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32]


@single_threaded()
def model_answers(
    model: ModelFile, paths: Sequence[Path], heads: Sequence[Head]
) -> tuple[NDArray[np.float16], dict[str, Array]]:
    """One of our models' features, and its probabilities for those heads that it has too."""
    trained = export.load(model)
    trunk, classifier = trained.trunk, trained.classifier.requires_grad_(False)

    def ask(path: Path) -> tuple[NDArray[np.float16], dict[str, torch.Tensor]]:
        local = trunk([read_picture(path, trunk.transform)])
        return _rows(local.mean((2, 3)), local), classifier(local)

    rows, outputs = zip(*tracked(in_order(ask, paths), "Asking the model", len(paths)), strict=True)
    stacked = {name: torch.cat([each[name] for each in outputs]) for name in outputs[0]}
    wanted = {head.name: head.classes for head in heads}
    taught = {
        head.name: (head.scale * stacked[head.output] + torch.tensor(head.bias)).softmax(1)
        for head in trained.metadata.heads
        if wanted.get(head.name) == head.classes
    }
    if CATEGORY in taught:
        unknown = stacked[OOD_SCORES][:, [OodScores._fields.index("ood_logit")]].sigmoid()
        taught[CATEGORY] = torch.cat([(1 - unknown) * taught[CATEGORY], unknown], 1)
    return np.concatenate(rows), {name: values.numpy() for name, values in taught.items()}


def cached_features(paths: Sequence[Path]) -> NDArray[np.float16]:
    """`Teacher`'s answer for each file, computed once for each teacher and content."""
    folder = (
        files.cache_folder("teacher")
        / f"{NAME.replace('/', '-')}-{TRANSFORM.width}x{TRANSFORM.height}"
    )
    slots = [folder / f"{content_key(p)}.npy" for p in paths]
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
