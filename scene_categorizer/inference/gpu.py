"""The TensorRT back end: pinned buffers, and copy, run and copy back as one CUDA graph."""

import threading
from contextlib import suppress

from scene_categorizer.base.types import Pixels
from scene_categorizer.inference.compiler import Compiler, keep, kept
from scene_categorizer.inference.cuda import Gpu
from scene_categorizer.inference.engine import Outputs
from scene_categorizer.inference.library import require, start
from scene_categorizer.inference.metadata import INPUT


class GpuEngine:
    """A serialised engine, loaded and warmed up. Raises RuntimeError where TensorRT refuses."""

    def __init__(self, plan: bytes, compiler: Compiler, gpu: Gpu) -> None:
        self._trt = trt = compiler.trt
        gpu.enter()
        self._gpu, self._outputs = gpu, compiler.metadata.outputs
        self._lock = threading.Lock()
        self._runtime = start(trt, trt.Runtime)
        self._engine = require(trt, self._runtime.deserialize_cuda_engine(plan), "load the engine")
        kernels_path = compiler.path.with_suffix(".kernels")
        if compiler.is_rtx:  # It compiles its kernels now, not in the builder.
            self._config = self._engine.create_runtime_config()
            self._kernels = self._config.create_runtime_cache()
            if stored := kept(kernels_path):
                self._kernels.deserialize(stored)
            self._config.set_runtime_cache(self._kernels)
            self._context = self._engine.create_execution_context(self._config)
        else:
            self._context = self._engine.create_execution_context()
        require(trt, self._context, "make an execution context")
        self._buffers = {
            name: gpu.buffers(
                tuple(self._engine.get_tensor_shape(name)), "uint8" if name == INPUT else "float32"
            )
            for name in (INPUT, *self._outputs)
        }
        for name, (_, address) in self._buffers.items():
            require(trt, self._context.set_tensor_address(name, address), f"bind {name}")
        self._enqueue()  # TensorRT's first run does set-up that a capture would reject.
        gpu.wait()
        capturable = not compiler.is_rtx or self._context.is_stream_capturable(int(gpu.stream))
        self._graph = gpu.record(self._enqueue) if capturable else None
        if compiler.is_rtx:
            with suppress(OSError):
                keep(kernels_path, bytes(self._kernels.serialize()))
        launch = "plain enqueue" if self._graph is None else "CUDA graph"
        self.description = f"{compiler.version} on {gpu.name} (float16, {launch})"

    def __del__(self) -> None:
        """Release the newest first: a context must go before its runtime cache and its engine."""
        while vars(self):
            vars(self).popitem()

    def _enqueue(self) -> None:
        self._gpu.upload(*self._buffers[INPUT])
        require(self._trt, self._context.execute_async_v3(int(self._gpu.stream)), "run the engine")
        for name in self._outputs:
            self._gpu.download(*self._buffers[name])

    def run(self, picture: Pixels) -> Outputs:
        """See `Engine`."""
        with self._lock:
            self._gpu.enter()
            self._buffers[INPUT][0][0] = picture
            if self._graph is None:
                self._enqueue()
            else:
                self._gpu.launch(self._graph)
            self._gpu.wait()
            return {name: self._buffers[name][0][0].copy() for name in self._outputs}
