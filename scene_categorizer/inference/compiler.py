"""Building TensorRT engines, and keeping them."""

import hashlib
from pathlib import Path

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, need
from scene_categorizer.inference.cpu import CpuEngine
from scene_categorizer.inference.library import load_tensorrt, logger, require, start
from scene_categorizer.inference.metadata import ModelMetadata
from scene_categorizer.inference.model import ModelFile

_CHECKSUM = hashlib.sha256().digest_size
_RECIPE = "fp16 3"
"""Part of the cache's key. Count it up whenever the same model would be built differently."""


def keep(path: Path, content: bytes) -> None:
    """Store a blob with its checksum at the end, since TensorRT trusts what it deserialises."""
    files.write(path, content + hashlib.sha256(content).digest())


def kept(path: Path) -> bytes | None:
    """What `keep` stored, unless it is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content, checksum = stored[:-_CHECKSUM], stored[-_CHECKSUM:]
    return content if hashlib.sha256(content).digest() == checksum else None


class Compiler:
    """One model for one TensorRT and one GPU. Only TensorRT for RTX builds with no GPU."""

    def __init__(self, model: ModelFile, metadata: ModelMetadata, gpu_name: str | None) -> None:
        self.trt = load_tensorrt()
        self.is_rtx = self.trt.__name__ == "tensorrt_rtx"
        self.version = f"{self.trt.__name__} {self.trt.__version__}"
        self.metadata, self._model, self._gpu_name = metadata, model, gpu_name
        need("onnx", "tensorrt")
        key = f"{model.id} {self.version} {gpu_name or 'no gpu'} {_RECIPE}"
        name = "".join(c if c.isalnum() else "-" for c in key)
        self.path = files.cache_folder("engines") / f"{name}.engine"

    def reference(self) -> CpuEngine:
        """The same network in float32 on the CPU, without the rounding of the file's INT8 graph."""
        from scene_categorizer.inference.graphs import float_graph

        return CpuEngine(self._model, graph=float_graph(self._model.content).SerializeToString())

    def build(self) -> bytes:
        """The serialised engine. On a Jetson this can take minutes."""
        from scene_categorizer.inference.graphs import half_graph

        trt = self.trt
        builder = start(trt, trt.Builder)
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = trt.OnnxParser(network, logger(trt))
        if not parser.parse(
            half_graph(self._model.content, self.metadata.features).SerializeToString()
        ):
            raise SceneError(
                f"{self.version} refuses {self._model.path} ({parser.get_error(0).desc()}); "
                "use the backend onnxruntime."
            )
        config = builder.create_builder_config()
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, 256 << 20)
        config.clear_flag(trt.BuilderFlag.TF32)  # It would round the float32 layers to 10 bits.
        if self.is_rtx:  # Without this its engines can't be captured as a CUDA graph.
            config.set_flag(trt.BuilderFlag.REQUIRE_USER_ALLOCATION)
        if self.is_rtx and self._gpu_name:
            config.num_compute_capabilities = 1
            config.set_compute_capability(trt.ComputeCapability.CURRENT, 0)
        plan = builder.build_serialized_network(network, config)
        return bytes(require(trt, plan, f"build {self._model.path.name}"))
