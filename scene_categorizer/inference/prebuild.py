"""`compile`: the engine built ahead of the first drive."""

import statistics
import timeit
from collections.abc import Callable

import numpy as np

from scene_categorizer.inference.backend import checked_against
from scene_categorizer.inference.choice import chosen_model
from scene_categorizer.inference.compiler import Compiler, keep
from scene_categorizer.inference.cpu import CpuEngine
from scene_categorizer.inference.cuda import Gpu, NoGpuError
from scene_categorizer.inference.gpu import GpuEngine


def prebuild(name: str | None, say: Callable[[str], None]) -> None:
    """Build afresh, and keep the engine unless it disagrees with ONNX Runtime."""
    model = chosen_model(name, "auto")
    cpu = CpuEngine(model)
    try:
        gpu = Gpu()
    except NoGpuError:
        gpu = None
        if not Compiler(model, cpu.metadata, None).is_rtx:
            raise
    compiler = Compiler(model, cpu.metadata, gpu.name if gpu else None)
    say(f"Building {model.name} with {compiler.version}, which can take minutes.")
    plan = compiler.build()
    if gpu:
        engine = GpuEngine(plan, compiler, gpu)
        gap = checked_against(compiler.reference(), engine)
        say(f"{engine.description} is within {gap:.2%} of ONNX Runtime.")
        picture = np.zeros((cpu.metadata.height, cpu.metadata.width, 3), np.uint8)
        times = timeit.repeat(lambda: engine.run(picture), number=1, repeat=300)
        say(f"Median latency, with copies: {1e3 * statistics.median(times):.3f} ms.")
    else:
        say("There is no NVIDIA GPU here, so it could not run the engine, check it or time it.")
    keep(compiler.path, plan)
    say(f"Engine: {compiler.path}")
