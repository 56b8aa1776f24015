"""The shipped architecture: a trunk, a DIP-VAE latent, NetVLAD and the OpenSceneVLAD heads."""

from typing import Any, NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from scene_categorizer.perception.resize import ResizeTransform

TRUNK = "mobilenetv4_conv_small.e2400_r224_in1k"
ARCHITECTURE = "mobilenetv4_conv_small-dipvae128-netvlad8x64"
WIDTH, HEIGHT = 224, 128
TRANSFORM = ResizeTransform(WIDTH, HEIGHT)
CHANNELS = 960
GRID = (HEIGHT // 32, WIDTH // 32)
LATENT = 128
HIDDEN = 256


def fold_batch_norms(module: nn.Module) -> None:
    """Merge each of timm's batch norms into the convolution before it."""
    for block in list(module.modules()):
        for name in ("bn", "bn1"):
            norm: Any = getattr(block, name, None)
            if isinstance(norm, nn.BatchNorm2d) and isinstance(block.conv, nn.Conv2d):
                block.conv = fuse_conv_bn_eval(block.conv.eval(), norm.eval())
                setattr(block, name, getattr(norm, "act", nn.Identity()))


class Trunk(nn.Module):
    """uint8 pictures, channels last, to local features. The early layers are never trained."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        source: Any = timm.create_model(TRUNK, pretrained=pretrained).eval()
        stem = fuse_conv_bn_eval(source.conv_stem, source.bn1)
        mean, std = (255 * torch.tensor(source.pretrained_cfg[k]) for k in ("mean", "std"))
        weight = stem.weight.detach() / std[:, None, None]
        stem.bias = nn.Parameter(stem.bias.detach() - (weight * mean[:, None, None]).sum((1, 2, 3)))
        stem.weight = nn.Parameter(weight)
        self.early = nn.Sequential(stem, nn.ReLU(), *source.blocks[:2])
        fold_batch_norms(self.early)
        self.early.requires_grad_(False)
        self.late = nn.Sequential(*source.blocks[2:])

    def forward(self, pictures: Tensor) -> Tensor:
        features: Tensor = self.late(self.early(pictures.float().permute(0, 3, 1, 2)))
        return features


class Latent(nn.Module):
    """The VAE's posterior, from what the picture holds and from where it lies."""

    def __init__(self) -> None:
        super().__init__()
        self.layout = nn.Conv2d(CHANNELS, 32, 1)
        self.mean = nn.Linear(CHANNELS + 32 * GRID[0] * GRID[1], LATENT)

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


class Logits(NamedTuple):
    """What the heads say. The last column of an open head is the rejected class."""

    category: Tensor
    category_open: Tensor
    landmark: Tensor
    landmark_open: Tensor
    stranger: Tensor


class Heads(nn.Module):
    """An N-way and an N+1-way head for each question, and one for examples of the unknown."""

    def __init__(self, categories: int, landmarks: int) -> None:
        """`landmarks` counts `none`, which the open head folds into its rejected class."""
        super().__init__()
        self.category = nn.Linear(HIDDEN, categories)
        self.category_open = nn.Linear(HIDDEN, categories + 1)
        self.landmark = nn.Linear(HIDDEN, landmarks)
        self.landmark_open = nn.Linear(HIDDEN, landmarks)
        self.stranger = nn.Linear(HIDDEN, 1)

    def forward(self, hidden: Tensor) -> Logits:
        return Logits(*(head(hidden) for head in self.children()))


class Neck(nn.Module):
    """NetVLAD beside the scene features and the latent, through one fully connected layer."""

    def __init__(self) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(CHANNELS, 64, 1)
        self.vlad = NetVlad(64, 8)
        self.project = nn.Linear(8 * 64, 256)  # The paper's 1x1 convolution, on a 1x1 map.
        self.dropout = nn.Dropout(0.2)
        self.connect = nn.Linear(CHANNELS + LATENT + 256, HIDDEN)

    def forward(self, features: Tensor, pooled: Tensor, latent: Tensor) -> Tensor:
        place = self.project(16 * self.vlad(self.reduce(features)))
        return functional.relu(self.connect(self.dropout(torch.cat([pooled, latent, place], 1))))


class Encoded(NamedTuple):
    """A batch on its way through the network."""

    features: Tensor
    pooled: Tensor
    latent: Tensor


class Network(nn.Module):
    """`forward` is the graph in the model file; training calls the parts."""

    centre: Tensor
    prototypes: Tensor

    def __init__(self, categories: int, landmarks: int, pretrained: bool = False) -> None:
        super().__init__()
        self.trunk = Trunk(pretrained)
        self.latent = Latent()
        self.fusing = Neck()
        self.heads = Heads(categories, landmarks)
        self.register_buffer("centre", torch.zeros(CHANNELS))
        self.register_buffer("prototypes", torch.zeros(CHANNELS, 1))

    def encode(self, pictures: Tensor) -> Encoded:
        """Everything that does not depend on the classes."""
        features = self.trunk(pictures)
        pooled = functional.adaptive_avg_pool2d(features, 1).flatten(1)
        return Encoded(features, pooled, self.latent(features, pooled))

    def direction(self, pooled: Tensor) -> Tensor:
        """The unit vector by which a picture is compared with the prototypes."""
        return _unit(pooled - self.centre, 1)

    def score(self, pooled: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Category logits, landmark logits, and the cues that `Calibration` weighs."""
        logits = self.heads(hidden)
        distance = 1 - (self.direction(pooled) @ self.prototypes).amax(1, keepdim=True)
        rejected = [x.log_softmax(1)[:, -1:] for x in (logits.category_open, logits.landmark_open)]
        cues = torch.cat([rejected[0], logits.stranger, distance, rejected[1]], 1)
        return logits.category, logits.landmark, cues

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        encoded = self.encode(pictures)
        return *self.score(encoded.pooled, self.fusing(*encoded)), encoded.latent


def _unit(values: Tensor, axis: int) -> Tensor:
    return values / ((values * values).sum(axis, keepdim=True) + 1e-6).sqrt()
