"""What a model file says about itself: its trunk, its input size and its heads."""

import json
import math
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.names import value_pairs

FORMAT_VERSION = 2
METADATA_KEY = "scene_categorizer"
DECODER_KEY = "decoder"
INPUT = "picture"
OOD_SCORES = "cues"
DESCRIPTOR = "descriptor"
CATEGORY, LANDMARK = "category", "landmark"
_MAX_SIDE = 2048

# ONNX names a tensor's external file under this key, and no encoding of the message can split
# the word. So a file without it can't make a runtime open another file.
EXTERNAL_KEY = "location"

Smoothing = Literal["filter", "debounce", "average"]


class OodScores(NamedTuple):
    """The graph's out-of-distribution scores, in the order of its output `cues`."""

    category_rejected: float
    """The log-probability of the open-set category head's rejected class."""
    ood_logit: float
    """From the head that was trained on pictures of no known category."""
    prototype_distance: float
    landmark_rejected: float


@dataclass(frozen=True)
class Head:
    """One question that a model answers. Its probabilities are softmax(scale x logits + bias)."""

    name: str
    classes: list[str]
    smoothing: Smoothing
    """The category is filtered, the landmark debounced, and each condition averaged."""
    output: str
    """The name of the tensor that holds its logits."""
    bias: list[float]
    scale: float = 1.0
    rejection_weight: float = 0.0
    """For the landmark: how much its open-set head's rejected class counts towards `none`."""


@dataclass(frozen=True)
class OpenSet:
    """The unknown score is a logistic function of the first three `OodScores`."""

    weights: list[float]
    bias: float
    threshold: float = 0.5


@dataclass(frozen=True)
class ModelMetadata:
    """The first two heads are the category and the landmark, whose last class is `none`."""

    architecture: str
    width: int
    height: int
    features: str
    """The name of the trunk's output tensor."""
    heads: list[Head]
    open_set: OpenSet
    descends_from: list[str]
    """The published weights and the earlier models that it has learnt from."""
    clean: bool
    """Whether it comes from `train --clean`, and so holds nothing from the shipped models' data."""

    def head(self, name: str) -> Head:
        """The head of this name."""
        return next(head for head in self.heads if head.name == name)

    @property
    def categories(self) -> list[str]:
        """The category head's classes."""
        return self.head(CATEGORY).classes

    @property
    def landmarks(self) -> list[str]:
        """The landmark head's classes. A model without landmarks has only `none`."""
        return self.head(LANDMARK).classes

    @property
    def conditions(self) -> list[Head]:
        """The heads for light, weather and the like."""
        return [head for head in self.heads if head.smoothing == "average"]

    @cached_property
    def condition_values(self) -> tuple[str, ...]:
        """Every value of the conditions, as `light=day`."""
        return value_pairs({head.name: head.classes for head in self.conditions})

    @property
    def outputs(self) -> list[str]:
        """The names of the graph's output tensors."""
        return [*(head.output for head in self.heads), OOD_SCORES, DESCRIPTOR]

    def to_json(self) -> str:
        """The metadata value. A class name may hold the word that marks external data."""
        text = json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})
        return text.replace(EXTERNAL_KEY, EXTERNAL_KEY.replace("o", r"\u006f"))

    @classmethod
    def from_json(cls, text: str, path: Path) -> "ModelMetadata":
        """Read the metadata value of the file at `path`, which may be of any released format."""
        try:
            fields = json.loads(text)
            version = fields.pop("format_version")
            if version > FORMAT_VERSION:
                raise SceneError(f"The model {path} is from a newer release; upgrade this package.")
            if version == 1:
                fields = _from_version_1(**fields)
            fields["heads"] = [Head(**head) for head in fields["heads"]]
            fields["open_set"] = OpenSet(**fields["open_set"])
            if (metadata := cls(**fields))._coherent():
                return metadata
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            pass
        raise SceneError(
            f"{path} is not a scene_categorizer model; make one with `scene-categorizer train`."
        )

    def _coherent(self) -> bool:
        numbers = [*self.open_set.weights, self.open_set.bias, self.open_set.threshold]
        texts = list(self.descends_from)
        for head in self.heads:
            numbers += [*head.bias, head.scale, head.rejection_weight]
            texts += [head.name, head.output, *head.classes]
        sides = self.width, self.height
        return (
            all(isinstance(side, int) and 32 <= side <= _MAX_SIDE for side in sides)
            and [head.name for head in self.heads[:2]] == [CATEGORY, LANDMARK]
            and all(head.smoothing in get_args(Smoothing) for head in self.heads)
            and all(len(head.classes) == len(head.bias) > 0 for head in self.heads)
            and all(isinstance(text, str) for text in texts)
            and len(self.open_set.weights) == 3
            and all(map(math.isfinite, numbers))
        )


def _from_version_1(
    categories: list[str], landmarks: list[str], calibration: dict[str, Any], **rest: Any
) -> dict[str, Any]:
    """Version 1 had exactly two heads, and one table for all calibration."""

    def head(name: str, classes: list[str], smoothing: Smoothing) -> dict[str, Any]:
        fitted = {part: calibration[f"{name}_{part}"] for part in ("scale", "bias")}
        return {"name": name, "classes": classes, "smoothing": smoothing, "output": name} | fitted

    rejection = {"rejection_weight": calibration["landmark_open_weight"]}
    return rest | {
        "heads": [
            head(CATEGORY, categories, "filter"),
            head(LANDMARK, landmarks, "debounce") | rejection,
        ],
        "open_set": {
            part: calibration[f"unknown_{part}"] for part in ("weights", "bias", "threshold")
        },
        "descends_from": [],
        "clean": False,
    }
