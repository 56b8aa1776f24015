"""Each picture through a frozen trunk: plain first, then as other cameras might see it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.progress import tracked
from scene_categorizer.sources.dataset import Example
from scene_categorizer.sources.pictures import read_picture
from scene_categorizer.training import augment
from scene_categorizer.training.export import FrozenTrunk
from scene_categorizer.training.vae import REDRAWN

_VIEWS = 3000
"""About how many views there are in all. Each picture gets from 2 to 12."""


class Views:
    """`pooled` and `plain` are indexed by picture and view. `plain` is for the decoder."""

    def __init__(self, trunk: FrozenTrunk, examples: Sequence[Example], seed: int) -> None:
        self.count = int(np.clip(_VIEWS // len(examples), 2, 12))
        shape = len(examples), self.count
        self._features = torch.empty(*shape, *trunk.shape, dtype=torch.float16)
        self.pooled = torch.empty(*shape, trunk.shape[0])
        self.plain = torch.empty(*shape, REDRAWN.height, REDRAWN.width, 3, dtype=torch.uint8)

        def encode(row: int) -> list[augment.Effects]:
            path, random = examples[row].path, np.random.default_rng([seed, row])
            large, whole = augment.load(path, trunk.transform), read_picture(path, trunk.transform)
            framed = [
                augment.reframe(large, trunk.transform, random)[0] for _ in range(1, self.count)
            ]
            styled = [augment.Styled(whole, ()), *(augment.restyle(p, random) for p in framed)]
            features = trunk([view.picture for view in styled])
            self._features[row], self.pooled[row] = features, features.mean((2, 3))
            self.plain[row] = torch.from_numpy(
                np.stack([REDRAWN.shrink(p) for p in (whole, *framed)])
            )
            return [view.effects for view in styled]

        rows = range(len(examples))
        self._effects = list(tracked(in_order(encode, rows), "Encoding", len(rows)))

    def features(self, rows: Tensor, views: Tensor | int = 0) -> Tensor:
        """These pictures' local features, each in the given view."""
        return self._features[rows, views].float()

    def effects(self, rows: Tensor, views: Tensor) -> list[augment.Effects]:
        """What augmentation did to those views."""
        return [
            self._effects[r][view] for r, view in zip(rows.tolist(), views.tolist(), strict=True)
        ]
