"""Training the whole network, on the labels and on what the teacher sees."""

import hashlib
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from scene_categorizer.base import files
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.progress import tracked
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.sources.dataset import Example
from scene_categorizer.training import augment, objectives, teacher
from scene_categorizer.training.device import pick_device
from scene_categorizer.training.network import (
    CHANNELS,
    GRID,
    HEIGHT,
    LATENT,
    TRANSFORM,
    WIDTH,
    Network,
)
from scene_categorizer.training.targets import Labels, Targets, balanced, head_loss, make_targets
from scene_categorizer.training.vae import Decoder

_BATCH = 64
_WHOLE, _CELL = 256, 128
"""How many of the teacher's principal components are learnt, for a picture and for a cell."""


class Student(nn.Module):
    """The network, with the parts that only training and `explain` use."""

    def __init__(self, categories: int, landmarks: int, pretrained: bool) -> None:
        super().__init__()
        self.network = Network(categories, landmarks, pretrained)
        self.decoder = Decoder(LATENT, GRID, (48, 32, 16))
        self.log_variance = nn.Linear(CHANNELS, LATENT)
        self.from_pooled = nn.Linear(CHANNELS, _WHOLE)
        self.from_latent = nn.Linear(LATENT, _WHOLE)
        self.from_cells = nn.Conv2d(CHANNELS, _CELL, 1)

    def forward(
        self, styled: Tensor, plain: Tensor, targets: Targets, whole: Tensor, cells: Tensor
    ) -> Tensor:
        """The loss. Every target comes from the plain picture, so appearance must be ignored."""
        features, pooled, latent = encoded = self.network.encode(styled)
        labels = head_loss(self.network.heads(self.network.fusing(*encoded)), targets)
        taught = (
            2.0 * _apart(self.from_pooled(pooled), whole)
            + 1.0 * _apart(self.from_latent(latent), whole)
            + 2.0 * _apart(self.from_cells(features), cells)
        )
        log_variance = (self.log_variance(pooled) - 2).clamp(-8, 2)
        redrawn = self.decoder(objectives.sample(latent, log_variance))
        vae = (
            15 * functional.mse_loss(redrawn, plain.permute(0, 3, 1, 2) / 255)
            + 5e-4 * objectives.divergence(latent, log_variance).mean()
            + objectives.dip_penalty(latent, log_variance, 5e-4, 1e-4)
        )
        return labels + taught + vae


def _apart(guess: Tensor, truth: Tensor) -> Tensor:
    return 1 - functional.cosine_similarity(guess, truth).mean()


def _components(rows: Tensor, count: int) -> Tensor:
    """The main directions, half whitened so that day against night does not drown the rest."""
    some = rows.flatten(0, -2)
    some = some[:: max(1, len(some) // 40_000)].float()
    variances, directions = torch.linalg.eigh(some.T.cov())
    basis = directions[:, -count:] * variances[-count:].clamp(min=1e-4).pow(-0.25)
    return torch.cat([(part.float() - some.mean(0)) @ basis for part in rows.split(512)])


class DistillationDataset:
    """The pictures in memory, with everything that they should teach."""

    def __init__(self, examples: Sequence[Example], categories: list[str], landmarks: list[str]):
        paths = [example.path for example in examples]
        seen = torch.from_numpy(teacher.cached_features(paths))
        self.targets = make_targets(
            Labels.of(examples), seen[:, 0].float().numpy(), categories, landmarks, 0.4
        )
        self._whole = _components(seen[:, 0], _WHOLE)
        self._cells = _components(seen[:, 1:], _CELL).transpose(1, 2).unflatten(2, teacher.GRID)
        self._pictures = list(in_order(lambda path: augment.load(path, TRANSFORM), paths))
        # Small sources are drawn more often: they are the only other cameras and countries.
        _, source, sizes = np.unique(
            [e.source for e in examples], return_inverse=True, return_counts=True
        )
        self.weights = balanced(self.targets) * torch.from_numpy(sizes[source] ** -0.12)

    def batch(self, rows: Tensor, random: np.random.Generator) -> tuple[Tensor, ...]:
        """`Student.forward`'s arguments, with the targets spread out at the end."""
        framed = [augment.reframe(self._pictures[row], TRANSFORM, random) for row in rows.tolist()]
        styled = np.stack([augment.restyle(picture, random) for picture, _ in framed])
        plain = np.stack(
            [ResizeTransform(WIDTH // 4, HEIGHT // 4).shrink(picture) for picture, _ in framed]
        )
        warp = torch.tensor(
            [
                [[x1 - x0, 0, x0 + x1 - 1], [0, y1 - y0, y0 + y1 - 1]]
                for _, (x0, y0, x1, y1) in framed
            ],
            dtype=torch.float32,
        )
        grid = functional.affine_grid(warp, [len(rows), _CELL, *GRID], align_corners=False)
        cells = functional.grid_sample(
            self._cells[rows], grid, padding_mode="border", align_corners=False
        )
        pictures = torch.from_numpy(styled), torch.from_numpy(plain)
        return *pictures, self._whole[rows], cells, *self.targets.take(rows)


def checkpoint_path(examples: Sequence[Example], epochs: int, seed: int) -> Path:
    """Where the run with exactly these inputs keeps its progress."""
    listed = [(e.path.name, e.path.stat().st_size, e.category, e.landmark) for e in examples]
    key = hashlib.sha256(repr((listed, epochs, seed)).encode()).hexdigest()[:24]
    return files.cache_folder("checkpoints") / f"{key}.pt"


def distil(
    examples: Sequence[Example],
    categories: list[str],
    landmarks: list[str],
    epochs: int,
    seed: int,
    say: Callable[[str], None],
) -> tuple[Student, Targets]:
    """Train from the ImageNet trunk. Run again after an interruption, it resumes."""
    torch.manual_seed(seed)
    device = pick_device()
    dataset = DistillationDataset(examples, categories, landmarks)
    student = Student(len(categories), len(landmarks), pretrained=True)
    student.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    average = AveragedModel(student, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)
    trained = [p for p in student.parameters() if p.requires_grad]
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": 0.05},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    parts = {"student": student, "average": average, "optimiser": optimiser}
    checkpoint, done = checkpoint_path(examples, epochs, seed), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])  # type: ignore[attr-defined]
        done = saved["epochs"]
    steps = math.ceil(len(examples) / _BATCH)
    for epoch in range(done, epochs):
        random = np.random.default_rng([seed, epoch])
        torch.manual_seed(int(random.integers(2**31)))
        order = torch.multinomial(dataset.weights, steps * _BATCH, replacement=True).split(_BATCH)
        total = 0.0
        for step, rows in enumerate(tracked(order, f"Epoch {epoch + 1}"), epoch * steps + 1):
            for group in optimiser.param_groups:
                group["lr"] = 1.5e-3 * min(step / steps, 1) * (1.01 - step / (epochs * steps))
            styled, plain, whole, cells, *targets = (
                x.to(device) for x in dataset.batch(rows, random)
            )
            loss = student(styled, plain, Targets(*targets), whole, cells)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(trained, 5.0)
            optimiser.step()
            average.update_parameters(student)
            total += loss.item()
        with files.replacing(checkpoint) as draft:
            state = {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
            torch.save({**state, "epochs": epoch + 1}, draft)
        say(f"Epoch {epoch + 1} of {epochs}: loss {total / steps:.3f}")
    student.load_state_dict(average.module.state_dict())
    return student.cpu().eval(), dataset.targets
