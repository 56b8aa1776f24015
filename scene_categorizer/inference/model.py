"""The model file: one ONNX graph that describes itself."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError

SHIPPED = Path(__file__).parent / "default.onnx"
LIMIT_MB = 256
FORMAT_VERSION = 1
METADATA_KEY = "scene_categorizer"
DECODER_KEY = "decoder"
INPUT = "picture"
OUTPUTS = ("category", "landmark", "cues", "descriptor")
_MAX_SIDE = 2048

# ONNX names a tensor's external file under this key, and no encoding of the message can split
# the word. So a file without it can't make a runtime open another file.
_EXTERNAL_KEY = "location"


@dataclass(frozen=True)
class Calibration:
    """How the graph's raw outputs become probabilities and flags."""

    category_scale: float
    category_bias: list[float]
    landmark_scale: float
    landmark_bias: list[float]
    landmark_open_weight: float
    """How far the landmarks' rejected class counts towards `none`."""
    unknown_weights: list[float]
    """For the first three cues: the rejected class, the stranger head, the prototype distance."""
    unknown_bias: float
    unknown_threshold: float = 0.5


@dataclass(frozen=True)
class ModelMetadata:
    """What the file's metadata says about the graph."""

    architecture: str
    width: int
    height: int
    categories: list[str]
    landmarks: list[str]
    """Ends with `none`, which is all that a model without landmarks has."""
    features: str
    """The name of the trunk's output tensor."""
    calibration: Calibration

    def to_json(self) -> str:
        """The metadata value. A class name may hold the word that marks external data."""
        text = json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})
        return text.replace(_EXTERNAL_KEY, _EXTERNAL_KEY.replace("o", r"\u006f"))

    @classmethod
    def from_json(cls, text: str, path: Path) -> "ModelMetadata":
        """Read the metadata value of the file at `path`."""
        try:
            fields = json.loads(text)
            if fields.pop("format_version") > FORMAT_VERSION:
                raise SceneError(f"The model {path} is from a newer release; upgrade this package.")
            metadata = cls(**{**fields, "calibration": Calibration(**fields["calibration"])})
            if metadata._coherent():
                return metadata
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            pass
        raise SceneError(
            f"{path} is not a scene_categorizer model; make one with `scene-categorizer train`."
        )

    def _coherent(self) -> bool:
        fitted = self.calibration
        numbers = [v for x in asdict(fitted).values() for v in (x if isinstance(x, list) else [x])]
        return (
            all(
                isinstance(side, int) and 32 <= side <= _MAX_SIDE
                for side in (self.width, self.height)
            )
            and all(isinstance(name, str) for name in self.categories + self.landmarks)
            and len(self.categories) == len(fitted.category_bias) > 0
            and len(self.landmarks) == len(fitted.landmark_bias) > 0
            and len(fitted.unknown_weights) == 3
            and all(map(math.isfinite, numbers))
        )


class ModelFile:
    """A model's bytes, read once, so that replacing the file can't change a running program."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path).expanduser() if path else SHIPPED
        self.content = files.read(self.path, "model", LIMIT_MB)
        refuse_external_data(self.content, self.path)

    @cached_property
    def id(self) -> str:
        """The start of the file's SHA-256."""
        return hashlib.sha256(self.content).hexdigest()[:16]


def refuse_external_data(graph: bytes, path: Path) -> None:
    """Stop before any runtime sees a graph that points at other files."""
    if _EXTERNAL_KEY.encode() in graph:
        raise SceneError(
            f"{path} is no self-contained model (it may refer to external data); "
            "make one with `scene-categorizer train`."
        )
