"""Which model runs when the user names none."""

from functools import cache
from pathlib import Path

from scene_categorizer.base.defaults import ACCURATE, FAST
from scene_categorizer.inference.cuda import Gpu
from scene_categorizer.inference.library import load_tensorrt, start
from scene_categorizer.inference.model import ModelFile


def chosen_model(model: str | Path | None, backend: str) -> ModelFile:
    """The named model; else `accurate` where TensorRT can run, and `fast` elsewhere."""
    on_gpu = not model and backend != "onnxruntime" and _tensorrt_starts()
    return ModelFile(model or (ACCURATE if on_gpu else FAST))


@cache
def _tensorrt_starts() -> bool:
    """Asked once, so that a process never changes its model when the GPU comes or goes."""
    try:
        Gpu()
        trt = load_tensorrt()
        start(trt, trt.Runtime)
    except Exception:  # The back end meets the same error, and reports it.
        return False
    return True
