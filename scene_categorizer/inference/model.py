"""The model file: one ONNX graph that describes itself."""

import hashlib
from functools import cached_property
from pathlib import Path

from scene_categorizer.base import files
from scene_categorizer.base.defaults import FAST, SHIPPED_MODELS
from scene_categorizer.base.errors import SceneError
from scene_categorizer.inference.metadata import EXTERNAL_KEY

SHIPPED = {name: Path(__file__).with_name(f"{name}.onnx") for name in SHIPPED_MODELS}
LIMIT_MB = 256


class ModelFile:
    """A model's bytes, read once, so that replacing the file can't change a running program."""

    def __init__(self, model: str | Path = FAST) -> None:
        """`model` is a shipped model's name, or else a path."""
        self.name = str(model)
        self.path = model_path(model)
        self.content = files.read(self.path, "model", LIMIT_MB)
        refuse_external_data(self.content, self.path)

    @cached_property
    def id(self) -> str:
        """The start of the file's SHA-256."""
        return hashlib.sha256(self.content).hexdigest()[:16]


def model_path(model: str | Path) -> Path:
    """The file that a model's name or path stands for. A `Path` is never taken as a name."""
    return SHIPPED[model] if model in SHIPPED else Path(model).expanduser()


def refuse_external_data(graph: bytes, path: Path) -> None:
    """Stop before any runtime sees a graph that points at other files."""
    if EXTERNAL_KEY.encode() in graph:
        raise SceneError(
            f"{path} is no self-contained model (it may refer to external data); "
            "make one with `scene-categorizer train`."
        )
