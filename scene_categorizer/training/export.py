"""A trunk and a classifier to their model file, and back."""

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
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from scene_categorizer.base import files
from scene_categorizer.base.types import Pixels
from scene_categorizer.inference.cpu import CpuEngine, open_session
from scene_categorizer.inference.graphs import fold_constants
from scene_categorizer.inference.metadata import DECODER_KEY, INPUT, METADATA_KEY, ModelMetadata
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.training import quantisation
from scene_categorizer.training.network import HIDDEN, LATENT, Classifier, FeatureShape
from scene_categorizer.training.trunks import Trunk

_REPLAY_BUFFER_KEY = "memory"
_CLASSIFIER = "classifier/"
_HALF = ".float16"
_VERSION_1_NAMES = {"neck.": "fusing.", "heads.ood.": "heads.stranger."}


class FrozenTrunk:
    """A trunk as its ONNX graph, so that heads learn from exactly what the vehicle computes."""

    def __init__(self, proto: onnx.ModelProto) -> None:
        self.proto = proto
        self._session = open_session(proto.SerializeToString(), Path("the trunk"))
        (picture,), (features,) = self._session.get_inputs(), self._session.get_outputs()
        self.transform = ResizeTransform(picture.shape[2], picture.shape[1])
        self.output: str = features.name
        self.shape: FeatureShape = tuple(features.shape[1:])

    @classmethod
    def of(cls, trunk: Trunk, pictures: Tensor) -> "FrozenTrunk":
        """Export a trunk, in 8 bits wherever it was trained for that or can do without."""
        trunk = copy.deepcopy(trunk)
        trunk.fold(pictures)
        proto = fold_constants(traced(trunk, pictures[:1], INPUT, ["features"]))
        quantisation.integer_convolutions(proto)
        proto = quantisation.integer_products(proto)
        _store_in_half(proto)
        return cls(proto)

    def __call__(self, pictures: Sequence[Pixels]) -> Tensor:
        """The pictures' local features."""
        features = [self._session.run(None, {INPUT: picture[None]})[0] for picture in pictures]
        return torch.from_numpy(np.concatenate(features))


@dataclass
class Trained:
    """Everything that a model file holds."""

    trunk: FrozenTrunk
    classifier: Classifier
    metadata: ModelMetadata
    decoder: bytes
    """The decoder as an ONNX graph of its own."""
    replay_buffer: Tensor
    """Hidden vectors of training pictures, rehearsed when the model is adapted."""


def decoder_graph(decoder: nn.Module) -> bytes:
    """The decoder, as `explain` runs it."""
    proto = traced(decoder, torch.zeros(1, LATENT), "latent", ["picture"])
    _store_in_half(proto)
    return bytes(proto.SerializeToString())


def save(trained: Trained, path: Path) -> None:
    """Write the model file."""
    trunk, metadata = trained.trunk, trained.metadata
    after = traced(trained.classifier, torch.zeros(1, *trunk.shape), "features", metadata.outputs)
    _store_in_half(after)
    after = onnx.compose.add_prefix(after, _CLASSIFIER, rename_outputs=False)
    joint = [(trunk.output, after.graph.input[0].name)]
    graph = onnx.compose.merge_graphs(trunk.proto.graph, after.graph, joint, name=METADATA_KEY)
    del graph.value_info[:]
    for node in graph.node:  # The exporter's long names would add a tenth of a megabyte.
        node.ClearField("name")
    proto = helper.make_model(graph, ir_version=after.ir_version, opset_imports=after.opset_import)
    buffer = trained.replay_buffer.half().numpy().tobytes()
    attached = {DECODER_KEY: trained.decoder, _REPLAY_BUFFER_KEY: buffer}
    encoded = {key: base64.b64encode(value).decode() for key, value in attached.items()}
    helper.set_model_props(proto, {METADATA_KEY: metadata.to_json(), **encoded})
    files.write(path, proto.SerializeToString())


def load(model: ModelFile) -> Trained:
    """Read a model file of any released format for further training, with nothing downloaded."""
    engine = CpuEngine(model)
    metadata = engine.metadata
    proto = onnx.shape_inference.infer_shapes(onnx.load_from_string(model.content), data_prop=True)
    trunk = FrozenTrunk(onnx.utils.Extractor(proto).extract_model([INPUT], [metadata.features]))
    stored = {weight.name.removesuffix(_HALF): weight for weight in proto.graph.initializer}

    def weight(name: str) -> Tensor:
        old = name
        for new_part, old_part in _VERSION_1_NAMES.items():
            old = old.replace(new_part, old_part)
        return torch.tensor(numpy_helper.to_array(stored.get(_CLASSIFIER + name) or stored[old]))

    classifier = Classifier(trunk.shape, metadata.heads).eval()
    classifier.prototypes = weight("prototypes").float()
    classifier.load_state_dict({name: weight(name) for name in classifier.state_dict()})
    buffer = np.frombuffer(engine.attachment(_REPLAY_BUFFER_KEY), np.float16).reshape(-1, HIDDEN)
    decoder = engine.attachment(DECODER_KEY)
    return Trained(trunk, classifier, metadata, decoder, torch.tensor(buffer).float())


def traced(
    module: nn.Module, example: Tensor, name: str, outputs: Sequence[str]
) -> onnx.ModelProto:
    """Opset 17 and IR 8, for old runtimes."""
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
    del proto.graph.input[1:]
    # The exporter leaves some sizes open, although they follow from the example's.
    results = open_session(proto.SerializeToString(), Path(name)).run(None, {name: example.numpy()})
    for output, values in zip(proto.graph.output, results, strict=True):
        output.CopyFrom(helper.make_tensor_value_info(output.name, TensorProto.FLOAT, values.shape))
    return proto


def _store_in_half(proto: onnx.ModelProto) -> None:
    """Matrices and kernels are stored as float16, and cast when the model is loaded."""
    graph = proto.graph
    for weight in graph.initializer:
        if weight.data_type == TensorProto.FLOAT and len(weight.dims) > 1:
            used, stored = weight.name, weight.name + _HALF
            values = numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(values, stored))
            graph.node.insert(0, helper.make_node("Cast", [stored], [used], to=TensorProto.FLOAT))
