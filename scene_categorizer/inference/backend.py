"""Choosing the engine, and saying why."""

import logging
import threading
from typing import Literal

import numpy as np

from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.inference.compiler import Compiler, keep, kept
from scene_categorizer.inference.cpu import CpuEngine
from scene_categorizer.inference.cuda import Gpu, NoGpuError
from scene_categorizer.inference.engine import Engine
from scene_categorizer.inference.gpu import GpuEngine
from scene_categorizer.inference.model import ModelFile

BACKENDS = ("auto", "tensorrt", "onnxruntime")
Building = Literal["now", "background", "never"]
TOLERANCE = 0.05
_log = logging.getLogger("scene_categorizer")


def checked_against(cpu: CpuEngine, engine: Engine) -> float:
    """Their largest relative distance on a few patterns. Raises if that is too large."""
    metadata, random = cpu.metadata, np.random.default_rng(0)
    gaps = []
    for block in (4, 16, 32):
        pattern = random.integers(0, 256, (metadata.height, metadata.width, 3), np.uint8)
        picture = (
            pattern.repeat(block, 0)[: metadata.height].repeat(block, 1)[:, : metadata.width].copy()
        )
        theirs, ours = (np.concatenate([*each.run(picture).values()]) for each in (engine, cpu))
        gaps.append(np.linalg.norm(theirs - ours) / np.linalg.norm(ours))
    if not (gap := float(np.max(gaps))) <= TOLERANCE:
        raise RuntimeError(f"its outputs are {gap:.0%} off those of ONNX Runtime")
    return gap


def tensorrt_failed(error: Exception) -> SceneError:
    """An error of TensorRT's or CUDA's as a sentence."""
    return SceneError(f"TensorRT failed ({first_line(error)}); use the backend onnxruntime.")


class Backend:
    """`engine` is the best one that works at this moment."""

    def __init__(self, model: ModelFile, name: str, threads: int, building: Building) -> None:
        if name not in BACKENDS:
            raise SceneError(f"There is no backend {name!r}; use one of {', '.join(BACKENDS)}.")
        self.cpu = CpuEngine(model, threads)
        self.engine: Engine = self.cpu
        self.note = ""
        """Why the engine is not TensorRT, or what else a user should know about it."""
        self.degraded = False
        """Whether there is a GPU that is not used as it should be."""
        self.failure: SceneError | None = None
        """Why TensorRT, asked for by name, can't run. A background build may set it late."""
        self._required = name == "tensorrt"
        if name == "onnxruntime":
            return
        try:
            self._start(model, building)
        except Exception as error:  # NVIDIA's bindings raise errors of many kinds.
            self._give_up(error)
        if self.failure:
            raise self.failure

    def _start(self, model: ModelFile, building: Building) -> None:
        gpu = Gpu()
        compiler = Compiler(model, self.cpu.metadata, gpu.name)
        lack = "No TensorRT engine is cached"
        if plan := kept(compiler.path):
            try:
                self._adopt(plan, compiler, gpu)
                return
            except RuntimeError as error:  # An engine that no longer loads is built again.
                lack = f"The cached TensorRT engine fails ({first_line(error)})"
        if building == "never":
            raise SceneError(f"{lack}; run `scene-categorizer compile`.")
        self._warn(f"Building the TensorRT engine for {gpu.name}, which can take minutes.")
        if building == "now":
            self._build(compiler, gpu)
        else:
            threading.Thread(target=self._build, args=(compiler, gpu), daemon=True).start()

    def _build(self, compiler: Compiler, gpu: Gpu) -> None:
        try:
            gpu.enter()
            plan = compiler.build()
            self._adopt(plan, compiler, gpu)
        except Exception as error:
            self._give_up(error)
            return
        try:
            keep(compiler.path, plan)
        except OSError as error:
            self._warn(
                f"The engine can't be saved in {compiler.path.parent} ({error.strerror}), so every "
                "start builds it; set XDG_CACHE_HOME to a writable folder."
            )

    def _adopt(self, plan: bytes, compiler: Compiler, gpu: Gpu) -> None:
        engine = GpuEngine(plan, compiler, gpu)
        checked_against(compiler.reference(), engine)
        self.engine, self.note, self.degraded = engine, "", False

    def _give_up(self, error: Exception) -> None:
        if not isinstance(error, SceneError):
            error = tensorrt_failed(error)
        if self._required:
            self.failure, self.note = error, str(error)
        elif isinstance(error, NoGpuError):
            self.note = "No NVIDIA GPU was found."
        else:
            self._warn(f"Running on the CPU. {error}")

    def _warn(self, note: str) -> None:
        self.note, self.degraded = note, True
        _log.warning(note)
