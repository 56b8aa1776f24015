"""All that follows the trunk: a DIP-VAE latent, NetVLAD and the OpenSceneVLAD heads."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from scene_categorizer.inference.metadata import CATEGORY, DESCRIPTOR, LANDMARK, OOD_SCORES, Head

LATENT = 128
HIDDEN = 256
OOD = "ood"
_LAYOUT = 896
"""How many numbers tell the latent where things lie in the picture, over all cells together."""

FeatureShape = tuple[int, int, int]
"""The channels, rows and columns of a trunk's output."""
Logits = dict[str, Tensor]
"""What each of the `Heads`' layers says, by its name."""


def open_layer(name: str) -> str:
    """The name of the N+1-way layer beside a head. Its last class is the rejected one."""
    return f"{name}_open"


class Latent(nn.Module):
    """The mean of the VAE's posterior, from what the picture holds and from where it lies."""

    def __init__(self, shape: FeatureShape) -> None:
        super().__init__()
        channels, cells = shape[0], shape[1] * shape[2]
        self.layout = nn.Conv2d(channels, max(1, _LAYOUT // cells), 1)
        self.mean = nn.Linear(channels + self.layout.out_channels * cells, LATENT)

    def forward(self, features: Tensor, pooled: Tensor) -> Tensor:
        mean: Tensor = self.mean(torch.cat([pooled, self.layout(features).flatten(1)], 1))
        return mean


class NetVlad(nn.Module):
    """Residuals to learnt centres, summed by soft assignment (Arandjelovic et al., 2016)."""

    def __init__(self, channels: int, clusters: int) -> None:
        super().__init__()
        centres = functional.normalize(torch.randn(clusters, channels), dim=1)
        self.assign = nn.Parameter(8 * centres)
        self.centres = nn.Parameter(0.3 * centres)

    def forward(self, features: Tensor) -> Tensor:
        local = _unit(features.flatten(2), 1)
        shares = (self.assign @ local).softmax(1)
        residuals = shares @ local.transpose(1, 2) - shares.sum(2, keepdim=True) * self.centres
        return _unit(_unit(residuals, 2).flatten(1), 1)


class Encoded(NamedTuple):
    """A batch as far as it does not depend on the classes."""

    features: Tensor
    pooled: Tensor
    latent: Tensor


class Neck(nn.Module):
    """NetVLAD beside the pooled features and the latent, through one fully connected layer."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(channels, 64, 1)
        self.vlad = NetVlad(64, 8)
        self.project = nn.Linear(8 * 64, 256)  # The paper's 1x1 convolution, on a 1x1 map.
        self.dropout = nn.Dropout(0.2)
        self.connect = nn.Linear(channels + LATENT + 256, HIDDEN)

    def forward(self, features: Tensor, pooled: Tensor, latent: Tensor) -> Tensor:
        # The factor brings NetVLAD's unit vector to the scale of the other two inputs.
        place = self.project(16 * self.vlad(self.reduce(features)))
        return functional.relu(self.connect(self.dropout(torch.cat([pooled, latent, place], 1))))


class Heads(nn.ModuleDict):
    """A linear layer for each head, the two open-set layers, and the OOD head.

    Conditions read the trunk's pooled features. The neck learns to ignore light and weather, and
    a user's own classes replace it, which in this way leaves the conditions as they were.
    """

    def __init__(self, heads: Sequence[Head], channels: int) -> None:
        sizes = {head.output: len(head.classes) for head in heads}
        # The landmarks' rejected class takes the place of `none`.
        sizes |= {open_layer(CATEGORY): sizes[CATEGORY] + 1, open_layer(LANDMARK): sizes[LANDMARK]}
        conditions = {head.output for head in heads if head.smoothing == "average"}
        super().__init__(
            {
                name: nn.Linear(channels if name in conditions else HIDDEN, size)
                for name, size in (sizes | {OOD: 1}).items()
            }
        )
        self.conditions = conditions

    def forward(self, hidden: Tensor, pooled: Tensor | None = None) -> Logits:
        """Without `pooled`, the conditions are left out."""
        return {
            name: layer(pooled if name in self.conditions else hidden)
            for name, layer in self.items()
            if pooled is not None or name not in self.conditions
        }


class Classifier(nn.Module):
    """`forward` is the model file's graph after the trunk; training calls the parts."""

    def __init__(self, shape: FeatureShape, heads: Sequence[Head]) -> None:
        super().__init__()
        self.shape = shape
        self.latent = Latent(shape)
        self.neck = Neck(shape[0])
        self.centre: Tensor = nn.Buffer(torch.zeros(shape[0]))
        self.prototypes: Tensor = nn.Buffer(torch.zeros(shape[0], 1))
        self.new_heads(heads)

    def new_heads(self, heads: Sequence[Head]) -> None:
        """Replace the heads with untrained ones."""
        self.heads = Heads(heads, self.shape[0])
        self.head_outputs = [head.output for head in heads]

    def encode(self, features: Tensor) -> Encoded:
        """The trunk's output, with its mean and its latent."""
        pooled = functional.adaptive_avg_pool2d(features, 1).flatten(1)
        return Encoded(features, pooled, self.latent(features, pooled))

    def direction(self, pooled: Tensor) -> Tensor:
        """The unit vector by which a picture is compared with the prototypes."""
        return _unit(pooled - self.centre, 1)

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        """The graph's outputs by name."""
        encoded = self.encode(features)
        logits = self.heads(self.neck(*encoded), encoded.pooled)
        distance = 1 - (self.direction(encoded.pooled) @ self.prototypes).amax(1, keepdim=True)
        category_rejected, landmark_rejected = (
            logits[open_layer(name)].log_softmax(1)[:, -1:] for name in (CATEGORY, LANDMARK)
        )
        scores = torch.cat([category_rejected, logits[OOD], distance, landmark_rejected], 1)
        answers = {name: logits[name] for name in self.head_outputs}
        return answers | {OOD_SCORES: scores, DESCRIPTOR: encoded.latent}


def _unit(values: Tensor, axis: int) -> Tensor:
    return values / ((values * values).sum(axis, keepdim=True) + 1e-6).sqrt()
