"""Every parameter, declared once. Descriptors, checks, the YAML and the reference follow."""

import re
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from scene_categorizer.base.errors import SceneError, nearest
from scene_categorizer.base.names import class_name
from scene_categorizer.base.rules import Rule

RULE_PREFIX = "rules."


def _declare(
    default: Any, says: str, unit: str = "", within: tuple[float, float] | None = None
) -> Any:
    low, high = within or (None, None)
    return Field(default, description=says, ge=low, le=high, json_schema_extra={"unit": unit})


class Group(BaseModel):
    """Parameters that one part takes."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


class Perception(Group):
    """What decides a frame's own answer. Stored observations are keyed by these."""

    model: str = _declare(
        "", "fast, accurate or a model file; empty is accurate where TensorRT runs, else fast."
    )
    backend: Literal["auto", "tensorrt", "onnxruntime"] = _declare(
        "auto", "What runs the network; auto takes TensorRT where it works."
    )
    threads: int = _declare(1, "CPU threads for one frame.", within=(1, 64))
    max_rate_hz: float = _declare(0.0, "Judge at most this many frames; 0 is all.", "Hz", (0, 1000))
    encoding: str = _declare("", "The real encoding, for a driver that mislabels its pictures.")
    bit_depth: int = _declare(
        0, "Bits in use inside 16-bit samples; 0 works them out from the pictures.", "bit", (0, 16)
    )
    rotation: Literal[0, 90, 180, 270] = _declare(
        0, "Clockwise turn that sets the picture upright.", "deg"
    )
    crop_top: float = _declare(0.0, "Share cut from the upright picture's top.", within=(0, 0.8))
    crop_bottom: float = _declare(
        0.0, "Share cut from its bottom, such as a bonnet.", within=(0, 0.8)
    )
    crop_left: float = _declare(0.0, "Share cut from its left.", within=(0, 0.8))
    crop_right: float = _declare(0.0, "Share cut from its right.", within=(0, 0.8))

    @model_validator(mode="after")
    def _leaves_a_picture(self) -> "Perception":
        if max(self.crop_top + self.crop_bottom, self.crop_left + self.crop_right) > 0.9:
            raise ValueError("opposite crops together must be 0.9 or less")
        return self


class Fusion(Group):
    """What turns frames into the steady answer."""

    views_per_second: float = _declare(
        2.6,
        "Independent views that a second of driving gives at the cruise speed.",
        "1/s",
        (0.1, 20),
    )
    change_distance_m: float = _declare(
        5000.0, "Expected distance between changes of category; longer is steadier.", "m", (10, 1e6)
    )
    cruise_speed_mps: float = _declare(
        12.0, "The speed assumed when none is known.", "m/s", (0.1, 100)
    )
    min_pace: float = _declare(
        0.85,
        "However slow the vehicle, it counts as this share of the cruise speed.",
        within=(0.05, 1),
    )
    max_pace: float = _declare(1.25, "However fast, at most this multiple of it.", within=(1, 10))
    doubt: float = _declare(
        0.05, "Added to each of a frame's probabilities, to cap its say.", within=(1e-4, 0.5)
    )
    class_weights: str = _declare(
        "", "Factors on a frame's probabilities, such as `rural=2`, for a camera that is biased."
    )
    switch_odds: float = _declare(
        4.0, "How many times likelier another category must be to take over.", within=(1, 100)
    )
    min_confidence: float = _declare(
        0.8, "Below this confidence the category is uncertain, and not valid.", within=(0, 1)
    )
    confidence_memory_s: float = _declare(
        6.0, "The time over which the frames' probabilities are averaged.", "s", (0.1, 60)
    )
    quick_classes: str = _declare("tunnel", "Classes that begin abruptly, comma-separated.")
    quick_gain: float = _declare(4.0, "Weight of a frame that is sure of one.", within=(1, 10))
    top_speeds_mps: str = _declare(
        "urban=20, suburban=20, car_park=5", "Speeds above which a class grows unlikely.", "m/s"
    )
    speed_weight: float = _declare(
        1.0, "The most that speed counts against a class.", "nat", (0, 3)
    )
    covered_classes: str = _declare("tunnel, car_park", "Classes that losing the fix hints at.")
    lost_fix_weight: float = _declare(0.5, "How much it counts for them.", "nat", (0, 3))
    map_file: str = _declare("", "A map from `map`, or GeoJSON zones; empty is no map.")
    map_weight: float = _declare(
        1.2, "How much the map counts for its category and landmarks.", "nat", (0, 3)
    )
    gps_timeout_s: float = _declare(
        2.5, "A fix or speed older than this is not used.", "s", (0.1, 600)
    )
    frozen_after_s: float = _declare(
        1.0, "Pictures repeated this long while moving are unusable.", "s", (0.1, 3600)
    )
    max_latency_s: float = _declare(
        2.0, "Pictures that arrive later than this are not used; 0 is no limit.", "s", (0, 600)
    )
    stale_after_s: float = _declare(
        0.8, "Time with no usable picture until stale.", "s", (0.05, 600)
    )
    stale_periods: float = _declare(2.5, "Or this many frame periods, if longer.", within=(1, 100))
    landmark_on_s: float = _declare(
        0.25, "How long a landmark is seen before it shows.", "s", (0, 10)
    )
    landmark_off_s: float = _declare(0.5, "How long it is gone before it clears.", "s", (0, 10))
    landmark_cameras: str = _declare(
        "", "Topics of the cameras that give landmarks, comma-separated; empty is the first camera."
    )
    condition_memory_s: float = _declare(
        3.0, "The time over which light, weather and surface are averaged.", "s", (0.1, 600)
    )
    held_conditions: str = _declare(
        "light, weather", "Conditions that keep their last value in an enclosed class."
    )
    enclosed_classes: str = _declare("tunnel", "Classes in which the sky can't be seen.")

    @field_validator("top_speeds_mps", "class_weights")
    @classmethod
    def _readable(cls, text: str) -> str:
        class_values(text)
        return text


class Node(Group):
    """What both nodes take."""

    params_file: str = _declare("", "A parameter file to start from; other settings override it.")
    autostart: bool = _declare(True, "Configure and activate without a lifecycle manager.")


class CategorizerParameters(Perception, Node):
    """`categorizer_node`."""

    image_topic: str = _declare(
        "/camera/image_raw", "The camera: raw, compressed or video messages."
    )
    image_qos: Literal["auto", "reliable", "best_effort"] = _declare(
        "auto", "The subscription's reliability; auto matches the publisher."
    )
    build_engine: bool = _declare(True, "Build a missing TensorRT engine in the background.")
    inference_timeout_s: float = _declare(
        1.0,
        "A frame that takes longer counts as a hang, and the engine is reopened.",
        "s",
        (0.1, 600),
    )


class FusionParameters(Fusion, Node):
    """`fusion_node`."""

    gps_topic: str = _declare("/gps/fix", "NavSatFix, GPSFix or NavPVT; empty is none.")
    speed_topic: str = _declare("", "Odometry, a twist message or VelocityReport; empty is none.")
    publish_rate_hz: float = _declare(10.0, "How often an unchanged state is sent.", "Hz", (2, 100))
    rules: dict[str, str] = _declare(
        {}, "Each `rules.NAME` is a rule, whose value is sent on `scene/rules/NAME`; empty is none."
    )


class Parameters(CategorizerParameters, FusionParameters):
    """Everything, as `replay` and `tune` take it."""


NODES: dict[str, type[Group]] = {
    "categorizer_node": CategorizerParameters,
    "fusion_node": FusionParameters,
}
G = TypeVar("G", bound=Group)


def class_list(text: str) -> list[str]:
    """The names in `tunnel, car_park`."""
    return [class_name(name) for name in text.split(",") if name.strip()]


def class_values(text: str) -> dict[str, float]:
    """The pairs in `urban=20, car_park=5`."""
    pairs = [pair.partition("=") for pair in text.split(",") if pair.strip()]
    if not all(number.strip().replace(".", "", 1).isdecimal() for _, _, number in pairs):
        raise ValueError("it should be pairs such as urban=20, car_park=5")
    return {class_name(name): float(number) for name, _, number in pairs}


def parsed_rules(texts: Mapping[str, str]) -> dict[str, Rule]:
    """The rules that are not empty. Raises SceneError for one that no model could make right."""
    for name in texts:
        if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,60}", name):
            raise SceneError(
                f"{name!r} can't name a rule, as it becomes a topic; use letters, digits and _."
            )
    return {n: Rule.parse(t, f"The rule {n}") for n, t in texts.items() if t.strip()}


def flattened(group: Group) -> dict[str, object]:
    """A group's values by their ROS names, with `rules.NAME` for each rule."""
    values = group.model_dump()
    rules = values.pop("rules", {})
    return values | {RULE_PREFIX + name: text for name, text in rules.items()}


def field_of(name: str) -> str:
    """The declaration that a ROS parameter's name falls under."""
    return "rules" if name.startswith(RULE_PREFIX) else name


def misspelt(name: str, where: str) -> SceneError:
    """The error for a name that is not ours."""
    return SceneError(
        f"{where} sets {name!r}, which is no parameter; "
        f"did you mean {nearest(name, Parameters.model_fields)!r}?"
    )


def checked(group: type[G], values: Mapping[str, object], where: str = "") -> G:
    """The group with these values; names of other groups are left out."""
    rules = {n.removeprefix(RULE_PREFIX): v for n, v in values.items() if n.startswith(RULE_PREFIX)}
    try:
        valid = group.model_validate({"rules": rules, **values})
        parsed_rules(getattr(valid, "rules", {}))
        return valid
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        what = (
            f"{'.'.join(map(str, fault['loc']))} can't be {fault['input']!r:.80}"
            if fault["loc"]
            else "values clash"
        )
        raise SceneError(f"The parameter {what}{where and ' in '}{where}; {reason}.") from None
