"""Us and each baseline, taking turns in one run."""

import statistics
import sys
import tempfile
from pathlib import Path

import timm
import torch

from benchmarks import baselines, common, live
from scene_categorizer import Categorizer
from scene_categorizer.base.defaults import SHIPPED_MODELS
from scene_categorizer.perception.decode import decode
from scene_categorizer.perception.depth import BitDepth
from scene_categorizer.training.export import load
from scene_categorizer.training.trunks import TRUNKS
from support import bags
from support.cameras import encode


def frames(pictures):
    models = {name: Categorizer(name, "onnxruntime") for name in SHIPPED_MODELS}
    rivals = {
        "The VAE paper's stack: Pillow, eager torch": baselines.paper_stack(),
        "ResNet-18 at 224x224: OpenCV, ONNX Runtime": baselines.in_onnxruntime(
            timm.create_model("resnet18"), 224, True
        ),
        "The paper's encoder: OpenCV, ONNX Runtime": baselines.in_onnxruntime(
            baselines.PaperNetwork(), 128
        ),
    }
    times = common.interleaved([*models.values(), *rivals.values()], pictures, 20)
    ours, theirs = times[: len(models)], times[len(models) :]
    rows = [
        (name, f"{ms:.2f}", *(f"{ms / own:.2f}x" for own in ours))
        for name, ms in zip(rivals, theirs, strict=True)
    ]
    rows.append(
        (
            "On a GPU: the same network in eager torch",
            "-",
            *(on_gpu(name, pictures) for name in models),
        )
    )
    header = (f"`{name}`, {ms:.2f} ms" for name, ms in zip(models, ours, strict=True))
    common.publish("performance.md", "frames", ("baseline", "its ms", *header), rows)


def on_gpu(name, pictures):
    """The baseline has the trunk's published weights, which cost the same time as ours."""
    if not torch.cuda.is_available():
        return "not measured"
    categorizer = Categorizer(name, "tensorrt")
    network = (
        torch.nn.Sequential(TRUNKS[name].build(), load(categorizer.model).classifier).eval().cuda()
    )

    @torch.inference_mode()
    def eager(small):
        return [output.cpu() for output in network(torch.from_numpy(small[None]).cuda()).values()]

    small = list(map(categorizer.transform.shrink, pictures))
    theirs, ours = common.interleaved([eager, categorizer.backend.engine.run], small, 100)
    return f"{theirs / ours:.1f}x"


def encodings(pictures):
    transform, depth, rows = Categorizer().transform, BitDepth(), []
    for name in (*baselines.ENCODINGS, "jpeg"):
        messages = [bags.jpeg(p) if name == "jpeg" else encode(p, name) for p in pictures]
        theirs, ours = common.interleaved(
            [baselines.convert_then_resize, lambda f: depth.to_bytes(decode(f, transform))],
            messages,
        )
        rows.append(
            (
                f"`{name}`",
                f"{theirs:.2f}",
                f"{ours:.2f}",
                f"{theirs / ours:.1f}x",
                "2x" if name == "jpeg" else "3x",
            )
        )
    common.publish(
        "performance.md", "encodings", ("encoding", "its ms", "our ms", "ratio", "target"), rows
    )


def replay(pictures, scratch):
    jpegs, paths = [bags.jpeg(picture) for picture in pictures], {}
    print(f"Each JPEG has about {len(jpegs[0].data) // 1000} kB.")
    for count in (300, 3000):
        rows = [
            (bags.CAMERA, bags.START + i / 30, bags.START + i / 30, jpegs[i % len(jpegs)])
            for i in range(count)
        ]
        paths[count] = bags.write_bag(scratch / str(count), rows)

    def ours(count, run):
        return common.ours(
            "replay", paths[count], "--out", scratch / f"out{run}", cache=scratch / f"cache{run}"
        )

    runs = [
        (ours(3000, run), common.timed(sys.executable, "-m", "benchmarks.plain", paths[3000]))
        for run in range(2)
    ]
    mine, theirs = (
        statistics.mean(seconds for seconds, _ in side) for side in zip(*runs, strict=True)
    )
    short, long = ours(300, "short")[1], runs[0][0][1]
    rows = [
        (
            "3,000 frames, against a plain loop",
            f"{theirs:.1f} s",
            f"{mine:.1f} s",
            f"{theirs / mine:.1f}x",
            "4x",
        ),
        (
            "Peak memory, against 300 frames",
            f"{short:.0f} MB",
            f"{long:.0f} MB",
            f"{long / short:.2f}x",
            "1.3x at most",
        ),
    ]
    common.publish(
        "performance.md", "replay", ("work", "baseline", "ours", "ratio", "target"), rows
    )


def main():
    given = common.arguments(__doc__, only="frames,encodings,replay,nodes")
    pictures = common.mosaics(given.data, 8)
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "frames": frames,
            "encodings": encodings,
            "replay": lambda p: replay(p, Path(scratch)),
            "nodes": lambda p: live.compare(p, Path(scratch)),
        }
        for name in given.only.split(","):
            parts[name](pictures)


if __name__ == "__main__":
    main()
