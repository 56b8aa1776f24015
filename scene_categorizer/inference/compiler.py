"""Building TensorRT engines, and keeping them."""

import hashlib
import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, need
from scene_categorizer.inference.half import half_precision
from scene_categorizer.inference.model import ModelFile, ModelMetadata

_CHECKSUM = hashlib.sha256().digest_size


def load_tensorrt() -> Any:
    """TensorRT where it is installed, else TensorRT for RTX."""
    found = (name for name in ("tensorrt", "tensorrt_rtx") if importlib.util.find_spec(name))
    trt = need(next(found, "tensorrt"), "tensorrt")
    if trt.__name__ == "tensorrt" and int(trt.__version__.split(".")[0]) < 10:
        raise SceneError(
            f"TensorRT {trt.__version__} is too old; install 10 or later (JetPack 6.1 or later)."
        )
    return trt


@cache
def logger(trt: Any) -> Any:
    """TensorRT keeps the first logger that it is given, for as long as the process lives."""
    return trt.Logger(trt.Logger.ERROR)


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
        self._model, self._metadata, self._gpu_name = model, metadata, gpu_name
        key = f"{model.id} {self.version} {gpu_name or 'no gpu'} fp16"
        name = "".join(c if c.isalnum() else "-" for c in key)
        self.path = files.cache_folder("engines") / f"{name}.engine"

    def build(self) -> bytes:
        """The serialised engine. On a Jetson this can take minutes."""
        trt = self.trt
        builder = trt.Builder(logger(trt))
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = trt.OnnxParser(network, logger(trt))
        if not parser.parse(half_precision(self._model.content, self._metadata.features)):
            raise SceneError(
                f"{self.version} refuses {self._model.path} ({parser.get_error(0).desc()}); "
                "use the backend onnxruntime."
            )
        config = builder.create_builder_config()
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, 256 << 20)
        if self.is_rtx and self._gpu_name:
            config.num_compute_capabilities = 1
            config.set_compute_capability(trt.ComputeCapability.CURRENT, 0)
        plan = builder.build_serialized_network(network, config)
        if plan is None:
            raise SceneError(
                f"{self.version} could not build {self._model.path}; see its log above, "
                "or use the backend onnxruntime."
            )
        return bytes(plan)
