"""Importing TensorRT, and turning its failures into errors that give their cause."""

import importlib.util
import sys
from functools import cache
from typing import Any

from scene_categorizer.base.errors import SceneError, first_line


def load_tensorrt() -> Any:
    """TensorRT where it is installed, else TensorRT for RTX."""
    name = next(filter(importlib.util.find_spec, ("tensorrt", "tensorrt_rtx")), None)
    if name is None:
        raise SceneError(
            f"TensorRT is not installed for {sys.executable}; install it as docs/vehicle.md says."
        )
    try:
        trt = importlib.import_module(name)
    except (ImportError, OSError) as error:
        fix = (
            "run sudo apt install nvidia-l4t-dla-compiler"
            if "libnvdla" in str(error)
            else "install it again as docs/vehicle.md says"
        )
        raise SceneError(f"{name} can't be imported ({first_line(error)}); {fix}.") from error
    if name == "tensorrt" and int(trt.__version__.split(".")[0]) < 10:
        raise SceneError(
            f"TensorRT {trt.__version__} is too old; install 10 or later (JetPack 6.1 or later)."
        )
    return trt


@cache
def logger(trt: Any) -> Any:
    """The one logger of the process, since TensorRT keeps the first that it is given.

    A failed call only returns None or False. Its cause goes to the logger, which collects it.
    """

    class ErrorLog(trt.ILogger):  # type: ignore[misc]
        def __init__(self) -> None:
            trt.ILogger.__init__(self)
            self.errors: list[str] = []

        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(trt.ILogger.ERROR):
                self.errors.append(message)

    return ErrorLog()


def logged_cause(trt: Any) -> str:
    """The first error logged since the last call; later ones are mostly its consequences."""
    errors, logger(trt).errors = logger(trt).errors, []
    return first_line(RuntimeError(errors[0])) if errors else "it logged no cause"


def start(trt: Any, factory: Any) -> Any:
    """A `trt.Builder` or `trt.Runtime`. Both raise TypeError where CUDA can't start."""
    logger(trt).errors.clear()
    try:
        return factory(logger(trt))
    except TypeError as error:
        raise SceneError(
            f"TensorRT can't start CUDA ({logged_cause(trt)}); check the driver, and with one "
            'before 580 on a PC install ".[tensorrt-cu12]" instead.'
        ) from error


def require(trt: Any, result: Any, doing: str) -> Any:
    """The result of a TensorRT call, or RuntimeError if it stands for a failure."""
    if result is None or result is False:
        raise RuntimeError(f"could not {doing}: {logged_cause(trt)}")
    return result
