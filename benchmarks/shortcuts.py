"""Whether cheaper arithmetic or sampling costs accuracy, on the val split."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnxruntime import quantization

from benchmarks import common
from scene_categorizer import Categorizer
from scene_categorizer.perception.resize import ResizeTransform


def int8(categorizer, pictures, path):
    """Static INT8 on the convolutions, per channel."""
    proto = onnx.load_from_string(categorizer.model.content)
    weights = {weight.name: weight for weight in proto.graph.initializer}
    for node in [n for n in proto.graph.node if n.op_type == "Cast" and n.input[0] in weights]:
        weight = weights[node.input[0]]
        weight.CopyFrom(
            onnx.numpy_helper.from_array(
                onnx.numpy_helper.to_array(weight).astype("f"), node.output[0]
            )
        )
        proto.graph.node.remove(node)
    feed = iter({"picture": picture[None]} for picture in pictures)
    reader = type("Reader", (), {"get_next": lambda _: next(feed, None)})()
    quantization.quantize_static(
        proto,
        path,
        reader,
        op_types_to_quantize=["Conv", "Add", "Relu"],
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        nodes_to_exclude=[n.name for n in proto.graph.node if not n.name.startswith("/trunk/")],
    )
    return Categorizer(path, "onnxruntime")


def main():
    data = common.arguments(__doc__).data
    shipped, roads = (
        Categorizer(backend="onnxruntime"),
        [e for e in common.examples(data, "val") if e.category != "unknown"],
    )
    pictures, large = (
        common.load(roads, shipped.transform),
        common.load(roads, ResizeTransform(384, 216)),
    )
    with tempfile.TemporaryDirectory() as scratch:
        narrow = int8(
            shipped,
            common.load(common.examples(data, "train")[::40], shipped.transform),
            Path(scratch) / "int8.onnx",
        )
    grain = np.random.default_rng(0).normal(0, 12, (1080, 1920, 3)).astype(np.int16)

    def full_size(picture):
        return cv2.add(cv2.resize(picture, (1920, 1080)), grain, dtype=cv2.CV_8U)

    cases = {
        "As shipped": (shipped, pictures),
        "Static INT8": (narrow, pictures),
        "Enlarged to 1080p with grain, then our sampling": (shipped, map(full_size, large)),
        "The same, with an area resize": (
            shipped,
            (cv2.resize(full_size(p), (224, 128), interpolation=cv2.INTER_AREA) for p in large),
        ),
        "Reduced to 128x128, like the web photographs": (
            shipped,
            common.load(roads, ResizeTransform(128, 128)),
        ),
    }
    times, rows = common.interleaved([shipped, narrow], pictures[:50]), []
    for (name, (judge, shown)), taken in zip(
        cases.items(), [*times, None, None, None], strict=True
    ):
        given = np.array([judge(picture).category for picture in shown])
        rows.append(
            (
                name,
                f"{np.mean(given == [e.category for e in roads]):.1%}",
                f"{np.mean(np.isin(given, ('unknown', ''))):.1%}",
                f"{taken:.2f}" if taken else "-",
            )
        )
    common.publish("performance.md", "int8", ("variant", "accuracy", "refused", "ms"), rows)


if __name__ == "__main__":
    main()
