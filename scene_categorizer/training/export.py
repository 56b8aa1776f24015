"""A network to its model file, and back."""

import base64
import copy
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError
from scene_categorizer.inference.cpu import CpuEngine
from scene_categorizer.inference.model import (
    DECODER_KEY,
    INPUT,
    METADATA_KEY,
    OUTPUTS,
    Calibration,
    ModelFile,
    ModelMetadata,
)
from scene_categorizer.training.network import (
    ARCHITECTURE,
    HEIGHT,
    HIDDEN,
    LATENT,
    WIDTH,
    Network,
    fold_batch_norms,
)

_MEMORY_KEY = "memory"
_STORED = ".float16"


@dataclass
class Trained:
    """Everything that a model file holds."""

    network: Network
    categories: list[str]
    landmarks: list[str]
    calibration: Calibration
    decoder: bytes
    """The decoder as an ONNX graph of its own."""
    memory: Tensor
    """Hidden vectors of training pictures, rehearsed when the model is adapted."""


def to_onnx(
    module: nn.Module, example: Tensor, name: str, outputs: Sequence[str]
) -> onnx.ModelProto:
    """Opset 17 and IR 8, for old runtimes. Weights are stored as float16 and cast on loading."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter writes opset 18 and later, and renames the weights.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            (example,),
            content,  # type: ignore[arg-type]
            input_names=[name],
            output_names=list(outputs),
            opset_version=17,
            dynamo=False,
            do_constant_folding=False,
            keep_initializers_as_inputs=True,  # Or equal weights would be merged.
        )
    proto = onnx.load_from_string(content.getvalue())
    proto.ir_version = 8
    graph = proto.graph
    del graph.input[1:]
    for weight in graph.initializer:
        used, stored = weight.name, weight.name + _STORED
        weight.CopyFrom(
            numpy_helper.from_array(numpy_helper.to_array(weight).astype("float16"), stored)
        )
        graph.node.insert(0, helper.make_node("Cast", [stored], [used], to=onnx.TensorProto.FLOAT))
    return onnx.shape_inference.infer_shapes(proto, data_prop=True)


def decoder_graph(decoder: nn.Module) -> bytes:
    """The decoder, as `explain` runs it."""
    proto = to_onnx(decoder, torch.zeros(1, LATENT), "latent", ["picture"])
    return bytes(proto.SerializeToString())


def save(trained: Trained, path: Path) -> ModelMetadata:
    """Write the model file, and give its metadata."""
    network = copy.deepcopy(trained.network)
    fold_batch_norms(network)
    proto = to_onnx(network, torch.zeros(1, HEIGHT, WIDTH, 3, dtype=torch.uint8), INPUT, OUTPUTS)
    features = next(n.input[0] for n in proto.graph.node if n.op_type == "GlobalAveragePool")
    metadata = ModelMetadata(
        ARCHITECTURE,
        WIDTH,
        HEIGHT,
        trained.categories,
        trained.landmarks,
        features,
        trained.calibration,
    )
    attached = {DECODER_KEY: trained.decoder, _MEMORY_KEY: trained.memory.half().numpy().tobytes()}
    encoded = {key: base64.b64encode(value).decode() for key, value in attached.items()}
    helper.set_model_props(proto, {METADATA_KEY: metadata.to_json(), **encoded})
    files.write(path, proto.SerializeToString())
    return metadata


def load(model: ModelFile) -> Trained:
    """Read a model file back into torch, with nothing downloaded."""
    engine = CpuEngine(model)
    metadata = engine.metadata
    if metadata.architecture != ARCHITECTURE:
        raise SceneError(f"{model.path} is a {metadata.architecture}; start from a {ARCHITECTURE}.")
    network = Network(len(metadata.categories), len(metadata.landmarks)).eval()
    fold_batch_norms(network)
    weights = {
        weight.name.removesuffix(_STORED): torch.tensor(numpy_helper.to_array(weight)).float()
        for weight in onnx.load_from_string(model.content).graph.initializer
    }
    network.prototypes = weights["prototypes"]
    network.load_state_dict(weights)
    memory = np.frombuffer(engine.attachment(_MEMORY_KEY), np.float16).reshape(-1, HIDDEN)
    return Trained(
        network,
        metadata.categories,
        metadata.landmarks,
        metadata.calibration,
        engine.attachment(DECODER_KEY),
        torch.tensor(memory).float(),
    )
