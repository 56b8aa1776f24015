"""How a drive's answers compare with its labels."""

import itertools
from collections.abc import Sequence

import numpy as np

from scene_categorizer.base.names import respell
from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN
from scene_categorizer.replay.drive import Step
from scene_categorizer.reporting.metrics import (
    Array,
    Metrics,
    confusion,
    indices,
    macro_f1,
    named_f1,
    runs,
    share,
)
from scene_categorizer.sources.labels import Stretch, labels_at

_LANDMARK_SLACK_S = 1.0


def flags(steps: Sequence[Step], times: Array) -> Metrics:
    """The figures that need no labels."""
    unknown = np.array([step.scene.unknown for step in steps])
    return {
        "frames": len(steps),
        "duration_s": float(times[-1]),
        "switches": len(switches(np.array([step.scene.category_id for step in steps]))),
        "unknown_share": share(unknown),
        "unknown_s": float(np.diff(times) @ unknown[:-1]),
        "unusable_share": share(np.array([not step.scene.usable for step in steps])),
        "stale_share": share(np.array([step.scene.stale for step in steps])),
    }


def switches(answers: Array) -> Array:
    """The frames at which the answer differs from the last one given. -1 is no answer."""
    given = np.flatnonzero(answers >= 0)
    changed: Array = given[1:][answers[given[1:]] != answers[given[:-1]]]
    return changed


def category_figures(answers: Array, truth: Array, times: Array, names: Sequence[str]) -> Metrics:
    """Over labelled frames. No answer is wrong; a false switch is one to a wrong class."""
    labelled = truth >= 0
    counts = confusion(truth[labelled], answers[labelled], len(names))
    changed = switches(answers)
    changes = []
    edges = [*switches(truth).tolist(), len(truth)]
    for start, end in itertools.pairwise(edges):
        right = np.flatnonzero(answers[start:end] == truth[start])
        delay = float(times[start + right[0]] - times[start]) if len(right) else None
        changes.append({"time_s": float(times[start]), "to": names[truth[start]], "delay_s": delay})
    return {
        "accuracy": share(answers[labelled] == truth[labelled]),
        "macro_f1": macro_f1(counts),
        "f1": named_f1(names, counts),
        "false_switches": int((labelled & (answers != truth))[changed].sum()),
        "changes": changes,
        "labelled_frames": int(labelled.sum()),
        "labelled_s": float(np.diff(times) @ labelled[:-1]),
        "confusion": counts.tolist(),
    }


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
    steps: Sequence[Step], times: Array, stretches: Sequence[Stretch], landmarks: Sequence[str]
) -> tuple[Metrics, Array]:
    """The fused figures with the raw ones inside, and each frame's labelled category."""
    names = [*steps[0].observation.class_names, UNKNOWN]
    category, landmark = labels_at(
        [s._replace(landmark=respell(s.landmark, landmarks)) for s in stretches], times
    )
    truth = indices(category, names)
    figures = category_figures(
        np.array([step.scene.category_id for step in steps]), truth, times, names
    )
    figures["class_names"] = names
    figures["raw"] = category_figures(
        indices((step.observation.category for step in steps), names), truth, times, names
    )
    figures["landmarks"] = landmark_figures(
        np.array([step.scene.landmark for step in steps], object), landmark, times
    )
    return figures, truth
