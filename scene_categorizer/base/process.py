"""Settings for a process that is ours alone. Called before NumPy and OpenCV are imported."""

import ctypes
import gc
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Keep large buffers for reuse, and keep libraries from starting thread pools of their own."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        # By default glibc hands back every frame's buffer, and faults it in again page by page.
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
    gc.set_threshold(50_000)  # Importing makes many objects and next to no garbage.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # We report damaged pictures ourselves.


def release_memory() -> None:
    """Hand back what loading left over, which `tune_process` would otherwise keep for ever."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
