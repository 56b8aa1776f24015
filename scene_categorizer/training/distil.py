"""Training the whole network, on the labels and on what the teachers see."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scene_categorizer import __version__
from scene_categorizer.base import files
from scene_categorizer.base.progress import tracked
from scene_categorizer.inference.metadata import Head
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.sources.dataset import Example
from scene_categorizer.training import teacher
from scene_categorizer.training.batches import CELL, WHOLE, Batch, DistillationDataset
from scene_categorizer.training.device import fast_float, pick_device
from scene_categorizer.training.network import LATENT, Classifier
from scene_categorizer.training.quantisation import FakeQuantiser
from scene_categorizer.training.targets import Targets, head_loss
from scene_categorizer.training.trunks import TrunkDescription
from scene_categorizer.training.vae import DipVae

_LEARNING_RATE = 1.5e-3
_QUANTISED_RATE = 0.03
"""The share of the learning rates that is used once the batch norms are folded away."""
_WARM_UP_STEPS = 150
_RANGE_STEPS = 30
"""Quantisation-aware training measures the activations' ranges for this many steps."""


@dataclass(frozen=True)
class Run:
    """Everything on which the trained network depends."""

    examples: Sequence[Example]
    heads: Sequence[Head]
    description: TrunkDescription
    epochs: int
    seed: int
    model_teacher: ModelFile | None

    def checkpoint(self) -> Path:
        """Where this very run keeps its progress."""
        pictures = [replace(e, path=Path(teacher.content_key(e.path))) for e in self.examples]
        teachers = teacher.NAME, self.model_teacher and self.model_teacher.id
        parts = (
            __version__,
            pictures,
            self.heads,
            self.description,
            self.epochs,
            self.seed,
            teachers,
        )
        key = hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
        return files.cache_folder("checkpoints") / f"{key}.pt"


class Student(nn.Module):
    """The network, with the parts that only training and `explain` use."""

    def __init__(self, description: TrunkDescription, heads: Sequence[Head], teachers: int) -> None:
        super().__init__()
        self._feature_weight = description.feature_weight
        self.trunk = description.build().eval()
        self.trunk.prepare()
        size = description.transform.height, description.transform.width
        channels, rows, columns = self.trunk(torch.zeros(1, *size, 3)).shape[1:]
        self.classifier = Classifier((channels, rows, columns), heads)
        self.vae = DipVae(channels)
        self.from_pooled = nn.Linear(channels, teachers * WHOLE)
        self.from_latent = nn.Linear(LATENT, teachers * WHOLE)
        self.from_cells = nn.Conv2d(channels, teachers * CELL, 1)

    def forward(self, batch: Batch) -> Tensor:
        """The loss. The features to learn are the plain picture's, so appearance is ignored."""
        features, pooled, latent = encoded = self.classifier.encode(self.trunk(batch.pictures))
        labels = head_loss(
            self.classifier.heads(self.classifier.neck(*encoded), pooled), batch.targets
        )
        taught = (
            _apart(self.from_pooled(pooled), batch.whole)
            + _apart(self.from_latent(latent), batch.whole) / 2
            + _apart(self.from_cells(features), batch.cells)
        )
        loss: Tensor = (
            labels + self._feature_weight * taught + self.vae(pooled, latent, batch.plain)
        )
        return loss


def _apart(guess: Tensor, truth: Tensor) -> Tensor:
    return 1 - functional.cosine_similarity(guess.float(), truth).mean()


def distil(run: Run, say: Callable[[str], None]) -> tuple[Student, Targets]:
    """Train from the trunk's published weights. Run again after an interruption, it resumes."""
    torch.manual_seed(run.seed)
    device, checkpoint = pick_device(), run.checkpoint()
    dataset = DistillationDataset(run.examples, run.heads, run.description, run.model_teacher)
    student = Student(run.description, run.heads, dataset.teachers)
    saved = torch.load(checkpoint, device, weights_only=True) if checkpoint.exists() else None
    done = saved["epochs"] if saved else 0
    steps = math.ceil(len(run.examples) / run.description.batch_size)
    float_epochs = run.epochs - math.floor(run.description.quantised_share * run.epochs)
    for quantised, epochs in enumerate((range(float_epochs), range(float_epochs, run.epochs))):
        if quantised and epochs:
            student.trunk.quantise()
        student.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        optimiser = _optimiser(student, run.description, _QUANTISED_RATE if quantised else 1)
        if saved and done - 1 in epochs:
            student.load_state_dict(saved["student"])
            optimiser.load_state_dict(saved["optimiser"])
        for epoch in range(max(done, epochs.start), epochs.stop):
            random = np.random.default_rng([run.seed, epoch])
            torch.manual_seed(int(random.integers(2**31)))
            batches = dataset.batches(steps, student.classifier.shape[1:], random)
            shown = iter(tracked(batches, f"Epoch {epoch + 1}", steps))
            first = (epoch - epochs.start) * steps
            loss = _epoch(student, optimiser, shown, first, len(epochs) * steps, device)
            with files.replacing(checkpoint) as draft:
                state = {"student": student.state_dict(), "optimiser": optimiser.state_dict()}
                torch.save(state | {"epochs": epoch + 1}, draft)
            say(f"Epoch {epoch + 1} of {run.epochs}: loss {loss:.3f}")
    _measure_ranges(student, False)
    return student.cpu().eval(), dataset.targets


def _optimiser(student: Student, description: TrunkDescription, share: float) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in student.named_parameters():
        rate = description.learning_rate if name.startswith("trunk.") else _LEARNING_RATE
        if parameter.requires_grad:
            groups.setdefault((share * rate, 0.05 * (parameter.ndim > 1)), []).append(parameter)
    listed = [
        {"params": parameters, "peak_lr": rate, "weight_decay": decay}
        for (rate, decay), parameters in groups.items()
    ]
    return torch.optim.AdamW(listed, fused=True)


def _epoch(
    student: Student,
    optimiser: torch.optim.Optimizer,
    batches: Iterator[Batch],
    first_step: int,
    steps: int,
    device: torch.device,
) -> float:
    """The learning rate warms up, and then falls in a straight line until the last of `steps`."""
    losses, narrow = [], fast_float(device)
    for step, batch in enumerate(batches, first_step):
        share = min((step + 1) / min(_WARM_UP_STEPS, steps / 4), 1) * (1 - step / steps)
        for group in optimiser.param_groups:
            group["lr"] = share * group["peak_lr"]
        _measure_ranges(student, step < _RANGE_STEPS)
        with torch.autocast(device.type, narrow, enabled=narrow != torch.float32):
            loss = student(batch.to(device))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(student.parameters(), 5.0)
        optimiser.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def _measure_ranges(student: Student, measuring: bool) -> None:
    for module in student.trunk.modules():
        if isinstance(module, FakeQuantiser):
            module.measuring = measuring
