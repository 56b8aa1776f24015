"""The few CUDA driver calls that running an engine takes."""

import ctypes
import importlib
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from scene_categorizer.base.errors import SceneError, first_line


class NoGpuError(SceneError):
    """There is no GPU that CUDA can use."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"TensorRT needs an NVIDIA GPU and none was found ({cause}); "
            "use the backend auto or onnxruntime."
        )


def load_driver() -> Any:
    """NVIDIA's bindings. Looking for the driver first spares their import where there is none."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise NoGpuError("no driver") from None
    try:
        return importlib.import_module("cuda.bindings.driver")
    except ImportError as error:
        raise SceneError(
            f"The CUDA bindings can't be imported ({first_line(error)}); "
            "install the extra that docs/vehicle.md names for this GPU."
        ) from error


class Gpu:
    """The first visible device, one stream on it, and the memory taken for that stream."""

    def __init__(self) -> None:
        self._driver = load_driver()
        self._call("cuInit", 0)
        device = self._call("cuDeviceGet", 0)
        self.name: str = self._call("cuDeviceGetName", 128, device).split(b"\0")[0].decode()
        self._context = self._call("cuDevicePrimaryCtxRetain", device)
        self._taken = ExitStack()
        weakref.finalize(self, _release, self._driver, self._context, self._taken).atexit = False
        self.enter()
        flags = self._driver.CUstream_flags.CU_STREAM_NON_BLOCKING
        self.stream = self._take("cuStreamDestroy", "cuStreamCreate", int(flags))

    def _call(self, name: str, *arguments: object) -> Any:
        status, *results = getattr(self._driver, name)(*arguments)
        if status.name == "CUDA_ERROR_NO_DEVICE":
            raise NoGpuError(f"{name} gave {status.name}")
        if int(status):
            raise RuntimeError(f"{name} gave {status.name}")
        return results[0] if results else None

    def _take(self, undo: str, name: str, *arguments: object) -> Any:
        handle = self._call(name, *arguments)
        self._taken.callback(getattr(self._driver, undo), handle)
        return handle

    def enter(self) -> None:
        """Make the device current on the calling thread."""
        self._call("cuCtxSetCurrent", self._context)

    def buffers(self, shape: tuple[int, ...], dtype: DTypeLike) -> tuple[NDArray[Any], int]:
        """A pinned array, and the address of as much device memory."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        pinned = int(self._take("cuMemFreeHost", "cuMemHostAlloc", size, 0))
        array = np.ndarray(shape, dtype, memoryview((ctypes.c_char * size).from_address(pinned)))
        return array, int(self._take("cuMemFree", "cuMemAlloc", size))

    def upload(self, pinned: NDArray[Any], address: int) -> None:
        """Queue a copy to the device."""
        self._call("cuMemcpyHtoDAsync", address, pinned.ctypes.data, pinned.nbytes, self.stream)

    def download(self, pinned: NDArray[Any], address: int) -> None:
        """Queue a copy from the device."""
        self._call("cuMemcpyDtoHAsync", pinned.ctypes.data, address, pinned.nbytes, self.stream)

    def wait(self) -> None:
        """Return when the stream is empty."""
        self._call("cuStreamSynchronize", self.stream)

    def record(self, enqueue: Callable[[], None]) -> Any:
        """What `enqueue` puts on the stream as one CUDA graph, or None if it can't be captured."""
        mode = self._driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        try:
            self._call("cuStreamBeginCapture", self.stream, mode)
            try:
                enqueue()
            finally:
                graph = self._take("cuGraphDestroy", "cuStreamEndCapture", self.stream)
            return self._take("cuGraphExecDestroy", "cuGraphInstantiate", graph, 0)
        except RuntimeError:
            return None

    def launch(self, graph: Any) -> None:
        """Queue a recorded graph."""
        self._call("cuGraphLaunch", graph, self.stream)


def _release(driver: Any, context: Any, taken: ExitStack) -> None:
    driver.cuCtxSetCurrent(context)
    taken.close()
