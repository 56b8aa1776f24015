"""Eight-bit trunks: rounding during training, and the integer weights in the exported graph."""

import logging
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

_LEVELS = 255
_WEIGHT_LEVELS = 127
_CLIPPED_SHARE = 2e-5
"""The share of activations at each end that may be clipped, to give the rest finer steps."""
_RANGE_MOMENTUM = 0.05


class FakeQuantiser(nn.Module):
    """Rounds activations as uint8 would. It follows their range while `measuring` is set."""

    def __init__(self, fixed: tuple[float, float] | None = None) -> None:
        super().__init__()
        self.range = nn.Buffer(torch.tensor(fixed or (0, 0), dtype=torch.float32))
        self.measuring, self._fixed = False, fixed is not None

    def forward(self, values: Tensor) -> Tensor:
        if self.measuring and not self._fixed:
            self._measure(values.detach())
        low, high = self.range.tolist()
        step = max(high - low, 1e-6) / _LEVELS
        zero = round(-low / step)
        if torch.onnx.is_in_onnx_export():
            return torch.fake_quantize_per_tensor_affine(values, step, zero, 0, _LEVELS)
        # Torch's own operator is slow in bfloat16. The gradient passes straight through rounding.
        clipped = nn.functional.hardtanh(values, -zero * step, (_LEVELS - zero) * step)
        clipped.data.div_(step).round_().mul_(step)
        return clipped

    def _measure(self, values: Tensor) -> None:
        flat = values.flatten().float()
        outliers = 1 + int(_CLIPPED_SHARE * len(flat))
        ends = torch.stack([sign * (sign * flat).topk(outliers)[0][-1].relu() for sign in (-1, 1)])
        self.range.lerp_(ends, _RANGE_MOMENTUM if self.range.any() else 1.0)


class QuantisedConv(nn.Module):
    """A convolution whose weights are rounded to int8, with one step for each output channel."""

    def __init__(self, conv: Any) -> None:
        super().__init__()
        self.conv = conv

    def forward(self, values: Tensor) -> Tensor:
        weight = self.conv.weight
        if not torch.onnx.is_in_onnx_export():  # `integer_convolutions` rounds those.
            integers, step = _rounded(weight.detach())
            weight = weight + (integers * step - weight.detach())
        convolved: Tensor = self.conv._conv_forward(values, weight, self.conv.bias)
        return convolved


def _rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    step = weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-4) / _WEIGHT_LEVELS
    return (weight / step).round(), step


@torch.no_grad()
def equalise(trunk: nn.Module, pairs: Sequence[tuple[Any, Any]], pictures: Tensor) -> None:
    """Even out the channels between each two layers, without changing what the trunk computes.

    All channels of an activation share one step, so a few large ones leave the rest no precision.
    As in SmoothQuant, the first layer of a pair is scaled down by channel and the second, a linear
    one, is scaled up to match, so that activations and weights each take half of the difference.
    """
    peaks: dict[nn.Module, Tensor] = {}

    def measure(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peaks[layer] = inputs[0].abs().flatten(0, -2).amax(0)

    with ExitStack() as hooks:
        for _, second in pairs:
            hooks.enter_context(second.register_forward_pre_hook(measure))
        trunk(pictures)
    for first, second in pairs:
        weights = second.weight.abs()
        weights /= _not_tiny(weights.amax(1, keepdim=True))  # Each row has a step of its own.
        scale = (_not_tiny(peaks[second]) / _not_tiny(weights.amax(0))).sqrt()
        scale /= scale.median()
        second.weight *= scale
        for parameter in first.parameters():
            parameter /= scale


def _not_tiny(peaks: Tensor) -> Tensor:
    """A channel that is silent on these pictures may not be on others."""
    return peaks.clamp(min=0.05 * peaks[peaks > 0].median().item())


def integer_convolutions(proto: onnx.ModelProto) -> None:
    """Give int8 weights and an int32 bias to each convolution whose input is quantised."""
    graph = proto.graph
    constants = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
    steps = {n.output[0]: n.input[1] for n in graph.node if n.op_type == "DequantizeLinear"}
    for node in [n for n in graph.node if n.op_type == "Conv" and n.input[0] in steps]:
        pictures, weight, bias = node.input
        integers, step = (part.numpy() for part in _rounded(torch.tensor(constants[weight])))
        bias_step = step.ravel() * constants[steps[pictures]]
        limit = 2**30  # The products of the convolution are added to the bias in 32 bits.
        for name, values, scale in (
            (weight, integers.astype(np.int8), step.ravel()),
            (
                bias,
                np.rint(constants[bias] / bias_step).clip(-limit, limit).astype("i4"),
                bias_step,
            ),
        ):
            del constants[name]
            parts = {"integers": values, "step": scale, "zero": np.zeros(len(scale), values.dtype)}
            constants |= {f"{name}.{part}": array for part, array in parts.items()}
            inputs = [f"{name}.{part}" for part in parts]
            graph.node.insert(0, helper.make_node("DequantizeLinear", inputs, [name], axis=0))
    del graph.initializer[:], graph.value_info[:]
    graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())


def integer_products(proto: onnx.ModelProto) -> onnx.ModelProto:
    """Dynamic INT8 for each product with a weight matrix, which finds its range at run time."""
    if not any(node.op_type == "MatMul" for node in proto.graph.node):
        return proto
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)  # It advises pre-processing, which folding constants has done.
    try:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "trunk.onnx"
            quantize_dynamic(proto, path, op_types_to_quantize=["MatMul"], per_channel=True)
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)
