"""The half-precision graph for TensorRT, which takes its precision from the graph alone."""

from scene_categorizer.base.errors import need


def half_precision(model: bytes, features: str) -> bytes:
    """The trunk in float16. All that follows `features` holds the norms, and stays float32."""
    onnx = need("onnx", "tensorrt")
    single, half = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16
    proto = onnx.load_from_string(model)
    graph = proto.graph
    wanted = {features}
    for node in reversed(graph.node):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            for attribute in node.attribute:
                if node.op_type == "Cast" and attribute.name == "to":
                    attribute.i = half
    place, last = next((i, node) for i, node in enumerate(graph.node) if features in node.output)
    last.output[0] = f"{features}_half"
    graph.node.insert(place + 1, onnx.helper.make_node("Cast", last.output, [features], to=single))
    del graph.value_info[:]
    del proto.metadata_props[:]
    return bytes(proto.SerializeToString())
