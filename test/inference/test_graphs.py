"""The graphs that TensorRT is given, run by ONNX Runtime on real pictures."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

from scene_categorizer import Categorizer
from scene_categorizer.inference.graphs import float_graph, half_graph
from scene_categorizer.inference.metadata import INPUT
from scene_categorizer.sources.pictures import read_picture
from support.needs import FORMAT_1

pytestmark = pytest.mark.full_install


@pytest.fixture(scope="module", params=["fast", "accurate", FORMAT_1 / "model.onnx"], ids=str)
def model(request):
    return Categorizer(request.param, "onnxruntime")


@pytest.fixture(scope="module")
def half(model):
    proto = half_graph(model.model.content, model.metadata.features)
    return onnx.shape_inference.infer_shapes(proto, strict_mode=True)


def in_half(proto):
    values = proto.graph.value_info
    return {v.name for v in values if v.type.tensor_type.elem_type == TensorProto.FLOAT16}


def with_real_rounding(proto):
    """A CPU computes float16 layers in float32, and would skip the rounding between them."""
    rounded, halves, nodes = onnx.ModelProto(), in_half(proto), []
    rounded.CopyFrom(proto)
    for weight in rounded.graph.initializer:
        if weight.data_type == TensorProto.FLOAT16:
            values = onnx.numpy_helper.to_array(weight).astype("f")
            weight.CopyFrom(onnx.numpy_helper.from_array(values, weight.name))
    for node in rounded.graph.node:
        if node.op_type == "Cast" and node.output[0] in halves:
            node.attribute[0].i = TensorProto.FLOAT
        nodes.append(node)
        for place, name in enumerate(node.output):
            if name in halves:
                node.output[place] = f"{name}.exact"
                nodes += [
                    helper.make_node(
                        "Cast", [f"{name}.exact"], [f"{name}.16"], to=TensorProto.FLOAT16
                    ),
                    helper.make_node("Cast", [f"{name}.16"], [name], to=TensorProto.FLOAT),
                ]
    graph = rounded.graph
    graph.CopyFrom(helper.make_graph(nodes, "g", graph.input, graph.output, graph.initializer))
    return rounded


def outputs(proto, pictures, names):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    rows = [session.run(names, {INPUT: picture[None]}) for picture in pictures]
    return dict(zip(names, map(np.vstack, zip(*rows, strict=True)), strict=True))


def test_the_half_graph_is_what_tensorrts_parser_wants(half):
    nodes, weights = half.graph.node, {weight.name for weight in half.graph.initializer}
    assert [node.op_type for node in nodes if INPUT in node.input] == ["Cast"]
    assert not [node.op_type for node in nodes if set(node.input) <= weights]
    assert not [n.op_type for n in nodes if "uantize" in n.op_type or "Integer" in n.op_type]
    assert all(set(n.input[1:]) <= weights for n in nodes if n.op_type in ("Conv", "Slice", "Gemm"))
    narrow = {node.op_type for node in nodes if node.output[0] in in_half(half)}
    assert "Conv" in narrow
    assert not narrow & {"Softmax", "LogSoftmax", "LayerNormalization", "Sqrt", "ReduceSum", "Gemm"}


def test_half_precision_agrees_with_float32_and_that_with_the_files_own_graph(model, half, stills):
    pictures = [read_picture(e.path, model.transform) for e in stills if e.split == "val"][::31]
    names = model.metadata.outputs
    exact = outputs(float_graph(model.model.content), pictures, names)
    narrow = outputs(with_real_rounding(half), pictures, names)
    for name in names:
        assert 0 < np.linalg.norm(narrow[name] - exact[name]) < 0.01 * np.linalg.norm(exact[name])
    own = np.array([model.backend.cpu.run(picture)["category"] for picture in pictures])
    assert np.linalg.norm(own - exact["category"]) < 0.1 * np.linalg.norm(own)
