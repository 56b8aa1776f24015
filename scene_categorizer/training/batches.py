"""The pictures in memory, with everything that they should teach, as augmented batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scene_categorizer.base.parallel import in_order
from scene_categorizer.inference.metadata import Head
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.sources.dataset import Example
from scene_categorizer.training import augment, teacher
from scene_categorizer.training.targets import Targets, balanced, make_targets, take
from scene_categorizer.training.trunks import TrunkDescription
from scene_categorizer.training.vae import REDRAWN

WHOLE, CELL = 256, 128
"""How many of a teacher's principal components are learnt, for a picture and for a cell."""
_TRUST, _TRUST_WITH_MODEL = 0.35, 0.55
"""The teachers' share in a labelled picture's targets. The labels are noisy."""
_SOURCE_BALANCE = 0.15


class Batch(NamedTuple):
    """`plain` is each picture before restyling. `whole` and `cells` are the teachers'."""

    pictures: Tensor
    plain: Tensor
    whole: Tensor
    cells: Tensor
    targets: Targets

    def to(self, device: torch.device) -> "Batch":
        """The same batch on a device."""
        pictures, plain, whole, cells = (part.to(device) for part in self[:4])
        targets = {name: values.to(device) for name, values in self.targets.items()}
        return Batch(pictures, plain, whole, cells, targets)


class DistillationDataset:
    """The teachers see each picture once, plain; their grid of features follows every crop."""

    def __init__(
        self,
        examples: Sequence[Example],
        heads: Sequence[Head],
        description: TrunkDescription,
        model_teacher: ModelFile | None,
    ) -> None:
        self._heads, self._description = heads, description
        paths = [example.path for example in examples]
        features, taught = [teacher.cached_features(paths)], None
        if model_teacher:
            own, taught = teacher.model_answers(model_teacher, paths, heads)
            features.append(own)
        self.teachers = len(features)
        trust = _TRUST_WITH_MODEL if model_teacher else _TRUST
        self.targets = make_targets(examples, heads, features[0][:, 0].astype("f"), trust, taught)
        tensors = list(map(torch.from_numpy, features))
        self._whole = torch.cat([_components(each[:, 0], WHOLE) for each in tensors], 1)
        cells = torch.cat([_components(each[:, 1:], CELL) for each in tensors], 2)
        self._cells = cells.transpose(1, 2).unflatten(2, teacher.GRID)
        self._pictures = list(in_order(lambda p: augment.load(p, description.transform), paths))
        # Small sources are drawn more often: they are the only other cameras and countries.
        _, source, sizes = np.unique(
            [example.source for example in examples], return_inverse=True, return_counts=True
        )
        self._weights = balanced(self.targets) * torch.from_numpy(sizes[source] ** -_SOURCE_BALANCE)

    def batches(
        self, steps: int, grid: Sequence[int], random: np.random.Generator
    ) -> Iterator[Batch]:
        """One epoch, for a student whose features have this many rows and columns."""
        size = self._description.batch_size
        for rows in torch.multinomial(self._weights, steps * size, replacement=True).split(size):
            yield self._batch(rows, grid, random)

    def _batch(self, rows: Tensor, grid: Sequence[int], random: np.random.Generator) -> Batch:
        transform = self._description.transform
        framed = [augment.reframe(self._pictures[row], transform, random) for row in rows.tolist()]
        styled = [augment.restyle(picture, random) for picture, _ in framed]
        warps = [
            [[right - left, 0, left + right - 1], [0, bottom - top, top + bottom - 1]]
            for _, (left, top, right, bottom) in framed
        ]
        places = functional.affine_grid(
            torch.tensor(warps, dtype=torch.float32), [len(rows), 1, *grid], align_corners=False
        )
        return Batch(
            torch.from_numpy(np.stack([view.picture for view in styled])),
            torch.from_numpy(np.stack([REDRAWN.shrink(picture) for picture, _ in framed])),
            self._whole[rows],
            functional.grid_sample(self._cells[rows], places, "bilinear", "border", False),
            augment.adjusted(take(self.targets, rows), [v.effects for v in styled], self._heads),
        )


def _components(rows: Tensor, count: int) -> Tensor:
    """The main directions, half whitened so that day against night does not drown the rest."""
    some = rows.flatten(0, -2)
    some = some[:: max(1, len(some) // 40_000)].float()
    variances, directions = torch.linalg.eigh(some.T.cov())
    variances = variances[-count:].clamp(min=1e-4)
    # Every teacher's components come to the same length, so that each has the same say.
    basis = directions[:, -count:] * variances.pow(-0.25) / variances.sqrt().sum().sqrt()
    return torch.cat([(part.float() - some.mean(0)) @ basis for part in rows.split(512)])
