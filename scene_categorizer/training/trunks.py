"""The trunks that a model can have. A new one needs a module and an entry in `TRUNKS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import timm
import torch
from timm.layers.layer_scale import LayerScale
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from scene_categorizer.base.defaults import ACCURATE, FAST
from scene_categorizer.base.errors import SceneError
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.training.published import downloading
from scene_categorizer.training.quantisation import FakeQuantiser, QuantisedConv, equalise


class Trunk(nn.Module):
    """From uint8 pictures with channels last to a grid of local features with channels first."""

    def fold(self, pictures: Tensor) -> None:
        """Take the form in which the trunk is exported. `pictures` show its activations' sizes."""

    def prepare(self) -> None:
        """Change the published weights as far as training the whole network needs."""

    def quantise(self) -> None:
        """Fold, and from now on round weights and activations to 8 bits, for training with them."""


@dataclass(frozen=True)
class TrunkDescription:
    """A trunk, and how the whole network is trained on it."""

    name: str
    weights: str
    """The published weights' name in `timm`. They must be licensed for commercial use."""
    transform: ResizeTransform
    module: Callable[["TrunkDescription"], Trunk]
    batch_size: int
    learning_rate: float
    """The trunk's own. The layers after it are new, and learn at a fixed rate."""
    feature_weight: float
    """How much the teachers' features count in the loss, beside the labels."""
    quantised_share: float = 0.0
    """The last share of the epochs, which are quantisation-aware and make a static INT8 trunk."""

    @property
    def architecture(self) -> str:
        """The name under which model files record this trunk."""
        return f"{self.name}-dipvae128-netvlad8x64"

    def build(self) -> Trunk:
        """The trunk with its published weights."""
        with downloading(f"timm/{self.weights}"):
            return self.module(self)


class MobileNet(Trunk):
    """MobileNetV4, with the scaling of the pixels folded into its first convolution."""

    _FROZEN_BLOCKS = 4
    _MAX_GAIN = 4.0
    """How many times the median a channel of a residual branch may be scaled by."""

    def __init__(self, description: TrunkDescription) -> None:
        super().__init__()
        source: Any = timm.create_model(description.weights, pretrained=True).eval()
        stem = fuse_conv_bn_eval(source.conv_stem, source.bn1)
        mean, std = _pixel_statistics(source)
        weight = stem.weight.detach() / std
        stem.bias = nn.Parameter(stem.bias.detach() - (weight * mean).sum((1, 2, 3)))
        stem.weight = nn.Parameter(weight)
        self.stem = nn.Sequential(stem.requires_grad_(False), nn.ReLU())
        self.blocks: Any = nn.Sequential(*(block for stage in source.blocks for block in stage))
        self.pixels: nn.Module = nn.Identity()
        for layer in self.blocks.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.__class__ = _DepthwiseConv

    def forward(self, pictures: Tensor) -> Tensor:
        features: Tensor = self.blocks(self.stem(self.pixels(pictures.float()).permute(0, 3, 1, 2)))
        return features

    def fold(self, pictures: Tensor) -> None:
        """Merge each batch norm into the convolution before it."""
        _fold_batch_norms(self.blocks)

    @torch.no_grad()
    def prepare(self) -> None:
        """Freeze the early stages, which carry over to other cameras better as they are.

        Also scale down the few channels that residual blocks make a hundred times larger than the
        others. All channels share one 8-bit step, so those would leave the rest no precision.
        """
        early = self.blocks[: self._FROZEN_BLOCKS]
        _fold_batch_norms(early)
        early.requires_grad_(False)
        for block in filter(lambda block: block.has_skip, self.blocks):
            norm = block.pw_proj.bn
            shrink = (self._MAX_GAIN * norm.weight.abs().median() / norm.weight.abs()).clamp(max=1)
            norm.weight *= shrink
            norm.bias *= shrink

    def quantise(self) -> None:
        """Round after each convolution with its ReLU, and after each residual sum."""
        _fold_batch_norms(self.blocks)
        self.pixels = FakeQuantiser(fixed=(0, 255))
        self.stem = nn.Sequential(QuantisedConv(self.stem[0]), nn.ReLU(), FakeQuantiser())
        for block in list(self.blocks.modules()):
            for name in ("bn", "bn1"):
                if hasattr(block, name):
                    block.conv = QuantisedConv(block.conv)
                    setattr(block, name, nn.Sequential(getattr(block, name), FakeQuantiser()))
        self.blocks = nn.Sequential(
            *(nn.Sequential(b, FakeQuantiser()) if b.has_skip else b for b in self.blocks)
        )


def _fold_batch_norms(blocks: nn.Module) -> None:
    for block in list(blocks.modules()):
        for name in ("bn", "bn1"):
            norm: Any = getattr(block, name, None)
            if isinstance(norm, nn.BatchNorm2d) and isinstance(block.conv, nn.Conv2d):
                block.conv = fuse_conv_bn_eval(block.conv.eval(), norm.eval())
                setattr(block, name, getattr(norm, "act", nn.Identity()))


class _DepthwiseConv(nn.Conv2d):
    """The same convolution, by a route whose gradient torch computes quickly on a CPU.

    In bfloat16 it has a fast kernel only for 3x3 at stride 1; the others are ten times slower.
    """

    def _conv_forward(self, values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        convolved: Tensor
        if not torch.is_autocast_enabled("cpu"):
            convolved = super()._conv_forward(values, weight, bias)
        elif self.kernel_size == (3, 3):
            dense = torch.conv2d(values, weight, bias, padding=1, groups=self.groups)
            convolved = dense[..., :: self.stride[0], :: self.stride[1]]
        else:
            with torch.autocast("cpu", enabled=False):
                convolved = super()._conv_forward(values.float(), weight, bias).to(values.dtype)
        return convolved


class VisionTransformer(Trunk):
    """DINOv2. Each local feature is a patch token with the class token beside it."""

    _TRAINED_BLOCKS = 4

    def __init__(self, description: TrunkDescription) -> None:
        super().__init__()
        size = description.transform.height, description.transform.width
        model: Any = timm.create_model(description.weights, pretrained=True, img_size=size)
        self.model = model
        self.model.requires_grad_(False)
        for part in (self.model.blocks[-self._TRAINED_BLOCKS :], self.model.norm):
            part.requires_grad_()
        for block in self.model.blocks:
            block.attn.fused_attn = False  # With so few tokens, plain attention is faster.
        mean, std = _pixel_statistics(self.model)
        self.mean, self.std = nn.Buffer(mean), nn.Buffer(std)

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = (pictures.float().permute(0, 3, 1, 2) - self.mean) / self.std
        tokens = self.model.forward_features(pixels)
        patches = tokens[:, 1:]
        local = torch.cat([patches, tokens[:, :1].expand_as(patches)], 2).transpose(1, 2)
        return local.reshape(-1, 2 * self.model.embed_dim, *self.model.patch_embed.grid_size)

    @torch.no_grad()
    def fold(self, pictures: Tensor) -> None:
        """Merge the layer scales into their layers, and prepare for dynamic INT8."""
        pairs: list[tuple[nn.Module, nn.Module]] = []
        for block in self.model.blocks:
            for layer, scale in ((block.attn.proj, block.ls1), (block.mlp.fc2, block.ls2)):
                layer.weight *= scale.gamma[:, None]
                layer.bias *= scale.gamma
            block.ls1 = block.ls2 = nn.Identity()
            # Scaling can't pass through GELU, so it needs a layer of its own after that.
            block.mlp.norm = LayerScale(block.mlp.fc2.in_features, 1.0)
            pairs += [(block.norm1, block.attn.qkv), (block.norm2, block.mlp.fc1)]
            pairs += [(block.mlp.norm, block.mlp.fc2)]
        equalise(self, pairs, pictures)


def _pixel_statistics(source: Any) -> tuple[Tensor, Tensor]:
    mean, std = (255 * torch.tensor(source.pretrained_cfg[key]) for key in ("mean", "std"))
    return mean[:, None, None], std[:, None, None]


TRUNKS = {
    FAST: TrunkDescription(
        "mobilenetv4_conv_small",
        "mobilenetv4_conv_small.e2400_r224_in1k",
        ResizeTransform(224, 128),
        MobileNet,
        batch_size=64,
        learning_rate=1.5e-3,
        feature_weight=2.0,
        quantised_share=0.05,
    ),
    ACCURATE: TrunkDescription(
        "dinov2_small",
        "vit_small_patch14_dinov2.lvd142m",
        ResizeTransform(224, 126),
        VisionTransformer,
        batch_size=32,
        learning_rate=1e-4,
        feature_weight=1.0,
    ),
}


def described(architecture: str) -> TrunkDescription:
    """The description of the trunk that a model file names."""
    for description in TRUNKS.values():
        if description.architecture == architecture:
            return description
    raise SceneError(
        f"This release can't build a {architecture}; start from {' or '.join(TRUNKS)}."
    )
