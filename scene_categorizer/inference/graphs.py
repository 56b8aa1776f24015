"""The graphs derived from a model file. ONNX Runtime runs the file as it is; TensorRT can't.

TensorRT takes its precision from the graph alone, wants weights as plain constants, and has no
dynamic INT8. So it gets the same network in floating point, with the trunk in float16.
"""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

_NEEDS_FLOAT32 = ("LayerNormalization", "Softmax")


def float_graph(model: bytes) -> onnx.ModelProto:
    """The model in float32, with its weights restored from 8 or 16 bits and constants folded."""
    proto = onnx.load_from_string(model)
    _remove_static_quantisation(proto.graph)
    _remove_dynamic_quantisation(proto.graph)
    return fold_constants(proto)


def half_graph(model: bytes, features: str) -> onnx.ModelProto:
    """The trunk in float16, but for its norms and softmaxes. All after `features` stays float32."""
    proto = float_graph(model)
    del proto.metadata_props[:]
    graph = proto.graph
    trunk = {node.output[0] for node in _needed(graph.node, [features])}
    weights = {weight.name: weight for weight in graph.initializer}
    floats = {v.name for v in graph.value_info if v.type.tensor_type.elem_type == TensorProto.FLOAT}
    floats |= {name for name, weight in weights.items() if weight.data_type == TensorProto.FLOAT}
    kinds: dict[str, int] = dict.fromkeys(floats, TensorProto.FLOAT)
    nodes: list[NodeProto] = []

    def converted(name: str, kind: int) -> str:
        if kinds.get(name, kind) == kind:
            return name
        if (new := f"{name}.{TensorProto.DataType.Name(kind)}") not in kinds:
            kinds[new] = kind
            if name in weights:
                values = numpy_helper.to_array(weights[name]).astype(np.float16)
                graph.initializer.append(numpy_helper.from_array(values, new))
            else:
                nodes.append(helper.make_node("Cast", [name], [new], to=kind))
        return new

    for node in graph.node:
        half = node.output[0] in trunk and node.op_type not in _NEEDS_FLOAT32
        kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
        node.input[:] = [converted(name, kind) for name in node.input]
        kinds |= {name: kind for name in node.output if name in floats}
        if node.op_type == "Cast" and node.output[0] in floats:
            next(attribute for attribute in node.attribute if attribute.name == "to").i = kind
        nodes.append(node)
    _keep(graph, nodes)
    return proto


def fold_constants(proto: onnx.ModelProto) -> onnx.ModelProto:
    """Compute whatever does not depend on the input, shapes included, and store it as weights."""
    while True:
        del proto.graph.value_info[:]
        proto = onnx.shape_inference.infer_shapes(proto, data_prop=True)
        graph = proto.graph
        constants = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
        # A tensor's shape is all that `Shape` reads, so an array without content stands in for it.
        shaped = {
            value.name: np.broadcast_to(0, sides)
            for value in (*graph.input, *graph.value_info)
            if all(sides := [side.dim_value for side in value.type.tensor_type.shape.dim]) and sides
        }
        nodes = []
        for node in graph.node:
            known = shaped | constants if node.op_type == "Shape" else constants
            if not all(name in known for name in node.input):
                nodes.append(node)
                continue
            results = _evaluate(node, {name: known[name] for name in node.input})
            for name, values in zip(node.output, results, strict=True):
                constants[name] = values
                graph.initializer.append(numpy_helper.from_array(values, name))
        if len(nodes) == len(graph.node):
            return proto
        _keep(graph, nodes)


def _evaluate(node: NodeProto, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    # The evaluator's DequantizeLinear begins at opset 19, and means the same as at 17.
    results = ReferenceEvaluator(node, opsets={"": 19}).run(None, inputs)
    return [np.asarray(values) for values in results]


def _remove_static_quantisation(graph: onnx.GraphProto) -> None:
    """Take out each pair of QuantizeLinear and DequantizeLinear."""
    sources = {n.output[0]: n.input[0] for n in graph.node if n.op_type == "QuantizeLinear"}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in sources:
            node.CopyFrom(helper.make_node("Identity", [sources[node.input[0]]], node.output))
    _keep(graph, graph.node)


def _remove_dynamic_quantisation(graph: onnx.GraphProto) -> None:
    """Replace Mul(Cast(MatMulInteger(x, weight)), Mul(x's step, weight's step)) with MatMul."""
    producers = {name: node for node in graph.node for name in node.output}
    products = {n.output[0]: n for n in graph.node if n.op_type == "MatMulInteger"}
    products = {n.output[0]: products[n.input[0]] for n in graph.node if products.keys() & n.input}
    nodes = []
    for node in graph.node:
        if node.op_type == "Mul" and node.input[0] in products:
            integers, weight, _, zero = products[node.input[0]].input
            step, restored = producers[node.input[1]].input[1], f"{weight}.float"
            nodes += [
                helper.make_node("DequantizeLinear", [weight, step, zero], [restored], axis=1),
                helper.make_node("MatMul", [producers[integers].input[0], restored], node.output),
            ]
        else:
            nodes.append(node)
    _keep(graph, nodes)


def _needed(nodes: Iterable[NodeProto], outputs: Iterable[str]) -> list[NodeProto]:
    """The nodes on which these tensors depend, in order."""
    wanted, needed = set(outputs), []
    for node in reversed(list(nodes)):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            needed.append(node)
    return needed[::-1]


def _keep(graph: onnx.GraphProto, nodes: Iterable[NodeProto]) -> None:
    """Make these the graph's nodes, without whatever its outputs do not need."""
    needed = _needed(nodes, (output.name for output in graph.output))
    used = {name for node in needed for name in node.input}
    weights = [weight for weight in graph.initializer if weight.name in used]
    graph.CopyFrom(helper.make_graph(needed, graph.name, graph.input, graph.output, weights))
