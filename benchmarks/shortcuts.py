"""Whether 8-bit arithmetic or our sampling costs accuracy, on the val splits."""

import cv2
import numpy as np

from benchmarks import common
from scene_categorizer import Categorizer
from scene_categorizer.base.defaults import SHIPPED_MODELS
from scene_categorizer.inference.cpu import CpuEngine
from scene_categorizer.inference.graphs import float_graph
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.sources.dataset import read_dataset


def column(name, roads):
    shipped, exact = (Categorizer(name, "onnxruntime") for _ in range(2))
    graph = float_graph(exact.model.content).SerializeToString()
    exact.backend.engine = CpuEngine(exact.model, graph=graph)
    pictures, large = (
        common.load(roads, t) for t in (shipped.transform, ResizeTransform(384, 216))
    )
    grain = np.random.default_rng(0).normal(0, 12, (1080, 1920, 3)).astype(np.int16)
    size = pictures.shape[2:0:-1]

    def full_size(picture):
        return cv2.add(cv2.resize(picture, (1920, 1080)), grain, dtype=cv2.CV_8U)

    cases = {
        "As shipped, in INT8": map(shipped, pictures),
        "The float32 graph, from which TensorRT's is made": map(exact, pictures),
        "Enlarged to 1080p with grain, then our sampling": map(shipped, map(full_size, large)),
        "The same, with an area resize": (
            shipped(cv2.resize(full_size(p), size, interpolation=cv2.INTER_AREA)) for p in large
        ),
    }
    labels = np.array([example.category for example in roads])
    return {
        case: f"{np.mean([a.category for a in answers] == labels):.1%}"
        for case, answers in cases.items()
    }


def main():
    data = common.arguments(__doc__).data
    listed = [example for name in common.STILLS for example in read_dataset(data / name)]
    roads = [e for e in listed if e.split == "val" and e.category not in ("", "unknown")]
    columns = {f"`{name}`": column(name, roads) for name in SHIPPED_MODELS}
    common.publish_columns("performance.md", "int8", "accuracy", columns)


if __name__ == "__main__":
    main()
