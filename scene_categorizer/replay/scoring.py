"""How a drive's answers compare with its labels."""

import itertools
from collections.abc import Sequence

import numpy as np

from scene_categorizer.base.names import respell
from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN, Step
from scene_categorizer.replay.gaps import Spans
from scene_categorizer.replay.store import About
from scene_categorizer.reporting.metrics import (
    Array,
    Metrics,
    calibration_bins,
    indices,
    macro_f1,
    named_f1,
    runs,
)
from scene_categorizer.sources.labels import Stretch, condition_at

_LANDMARK_SLACK_S = 1.0


def periods_held(times: Array) -> Array:
    """How long each answer holds, in the usual time between frames. The last holds for one."""
    steps = np.diff(times).round(6)
    period = np.median(steps[steps > 0]) if steps.any() else 1.0
    held: Array = np.r_[steps / period, 1.0]
    return held


def time_share(flagged: Array, held: Array) -> float | None:
    """The share of the time for which a flag is set."""
    return float(held[flagged].sum() / held.sum()) if held.any() else None


def flags(steps: Sequence[Step], times: Array) -> Metrics:
    """The figures that need no labels, given one step for each span."""
    unknown, held = np.array([step.scene.unknown for step in steps]), periods_held(times)
    return {
        "frames": sum(step.observation is not None for step in steps),
        "duration_s": float(times[-1]),
        "switches": len(switches(np.array([step.scene.category_id for step in steps]))),
        "unknown_share": time_share(unknown, held),
        "unknown_s": float(np.diff(times) @ unknown[:-1]),
        "unusable_share": time_share(np.array([not step.scene.usable for step in steps]), held),
        "valid_share": time_share(np.array([step.scene.valid for step in steps]), held),
        "uncertain_share": time_share(np.array([step.scene.uncertain for step in steps]), held),
        "stale_share": time_share(np.array([step.scene.stale for step in steps]), held),
    }


def switches(answers: Array) -> Array:
    """The frames at which the answer differs from the last one given. -1 is no answer."""
    given = np.flatnonzero(answers >= 0)
    changed: Array = given[1:][answers[given[1:]] != answers[given[:-1]]]
    return changed


def category_figures(answers: Array, truth: Array, times: Array, names: Sequence[str]) -> Metrics:
    """Over the labelled time. No answer is wrong; a false switch is one to a wrong class."""
    labelled = truth >= 0
    held = periods_held(times)[labelled]
    counts = np.zeros((len(names), len(names) + 1))  # An answer of -1 goes to the last column.
    np.add.at(counts, (truth[labelled], answers[labelled]), held)
    changed = switches(answers)
    changes = []
    edges = [*switches(truth).tolist(), len(truth)]
    for start, end in itertools.pairwise(edges):
        right = np.flatnonzero(answers[start:end] == truth[start])
        delay = float(times[start + right[0]] - times[start]) if len(right) else None
        changes.append({"time_s": float(times[start]), "to": names[truth[start]], "delay_s": delay})
    return {
        "accuracy": time_share(answers[labelled] == truth[labelled], held),
        "macro_f1": macro_f1(counts),
        "f1": named_f1(names, counts),
        "false_switches": int((labelled & (answers != truth))[changed].sum()),
        "changes": changes,
        "labelled_frames": int(labelled.sum()),
        "labelled_s": float(np.diff(times) @ labelled[:-1]),
        "confusion": counts.round().astype(int).tolist(),
    }


def validity_figures(steps: Sequence[Step], truth: Array, times: Array) -> Metrics:
    """How often a valid answer is wrong, and how often answers of each confidence are right."""
    scenes, held = [step.scene for step in steps], periods_held(times)
    right = np.array([scene.category_id for scene in scenes]) == truth
    valid = np.array([scene.valid for scene in scenes]) & (truth >= 0)
    answered = np.array([not scene.stale for scene in scenes]) & (truth >= 0)
    confidence = np.array([scene.confidence for scene in scenes])
    return {
        "wrong_when_valid": time_share(~right[valid], held[valid]),
        "reliability": calibration_bins(confidence[answered], right[answered]),
    }


def condition_accuracy(
    steps: Sequence[Step], labels: Array, times: Array, name: str
) -> float | None:
    """The share of its labelled time for which a condition is right."""
    shown = np.array([step.scene.conditions.get(name, ("",))[0] for step in steps], object)
    return time_share((shown == labels)[labels != ""], periods_held(times)[labels != ""])


def landmark_figures(shown: Array, truth: Array, times: Array) -> Metrics:
    """An event is found if it shows during its stretch or within a second of it."""

    def events(one: Array, other: Array) -> list[Metrics]:
        listed = []
        for start, end in runs(one):
            if one[start] not in ("", NO_LANDMARK):
                low = np.searchsorted(times, times[start] - _LANDMARK_SLACK_S)
                high = np.searchsorted(times, times[end - 1] + _LANDMARK_SLACK_S, "right")
                matched = bool((other[low:high] == one[start]).any())
                if matched or (other[start:end] != "").any():
                    listed.append(
                        {"time_s": float(times[start]), "landmark": one[start], "found": matched}
                    )
        return listed

    labelled = events(truth, shown)
    found = sum(event["found"] for event in labelled)
    false = sum(not event["found"] for event in events(shown, truth))
    return {"found": found, "missed": len(labelled) - found, "false": false, "events": labelled}


def score(
    steps: Sequence[Step], spans: Spans, stretches: Sequence[Stretch], about: About
) -> tuple[Metrics, Array]:
    """The fused figures with the raw ones inside, and each span's labelled category."""
    names, times = [*about.categories, UNKNOWN], spans.times
    category, landmark = spans.labels(
        [s._replace(landmark=respell(s.landmark, about.landmarks)) for s in stretches]
    )
    truth = indices(category, names)
    figures = category_figures(
        np.array([step.scene.category_id for step in steps]), truth, times, names
    )
    figures["class_names"] = names
    figures |= validity_figures(steps, truth, times)
    figures["conditions"] = {
        name: condition_accuracy(steps, condition_at(stretches, spans.moments, name), times, name)
        for name in about.conditions
    }
    figures["raw"] = category_figures(
        indices((step.raw_category for step in steps), names), truth, times, names
    )
    for each in (figures, figures["raw"]):
        each["labelled_frames"] = int((truth[spans.frames >= 0] >= 0).sum())
    figures["landmarks"] = landmark_figures(
        np.array([step.scene.landmark for step in steps], object), landmark, times
    )
    return figures, truth
