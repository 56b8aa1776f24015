"""Where the vehicle is: scene category, landmark and open-set flags from a camera."""

import os
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# ONNX Runtime and the Hugging Face client report usage to their makers unless these are set when
# they are imported. Every node, command and worker imports this file first.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# A checkout that shadows the colcon install must still find the generated `msg` package.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"
__all__ = ["Categorizer", "SceneError"]

if TYPE_CHECKING:
    from scene_categorizer.base.errors import SceneError
    from scene_categorizer.perception.categorizer import Categorizer

_HOMES = {"Categorizer": "perception.categorizer", "SceneError": "base.errors"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that subscribing to our messages needs none of our dependencies."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
