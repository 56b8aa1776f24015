"""A model's figures on labelled pictures. A picture flagged unknown or unusable counts as wrong."""

from collections.abc import Callable, Sequence

import numpy as np

from scene_categorizer.base.names import known_class, respell
from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN, Observation
from scene_categorizer.inference.metadata import CATEGORY, LANDMARK, Head, ModelMetadata
from scene_categorizer.reporting import metrics
from scene_categorizer.reporting.metrics import Array, Metrics, confusion, indices, macro_f1, share
from scene_categorizer.sources.dataset import Example


def true_classes(examples: Sequence[Example], head: Head) -> Array:
    """Each picture's place among the head's classes, or -1 if it has no label.

    `unknown` comes after the categories, and a landmark that the head lacks counts as `none`.
    """
    names = [*head.classes, UNKNOWN] if head.name == CATEGORY else head.classes

    def spelt(example: Example) -> str:
        label = example.label(head.name)
        if label and head.name == LANDMARK and respell(label, names) not in names:
            return NO_LANDMARK
        return label and known_class(label, names, f"The {head.name} of {example.path}")

    return indices(map(spelt, examples), names)


def _condition_figures(
    examples: Sequence[Example], answers: Sequence[Observation], head: Head
) -> Metrics:
    truth = true_classes(examples, head)
    given = indices((a.conditions.get(head.name, ("",))[0] for a in answers), head.classes)
    labelled = truth >= 0
    counts = confusion(truth[labelled], given[labelled], len(head.classes))
    return {
        "pictures": int(labelled.sum()),
        "accuracy": share((truth == given)[labelled]),
        "macro_f1": macro_f1(counts),
        "f1": metrics.named_f1(head.classes, counts),
    }


def evaluate(
    examples: Sequence[Example], answers: Sequence[Observation], metadata: ModelMetadata
) -> Metrics:
    """Each headline figure, with its 95% interval under `intervals`."""
    names = [*metadata.categories, UNKNOWN]
    truth, given = (
        true_classes(examples, metadata.head(CATEGORY)),
        indices((a.category for a in answers), names),
    )
    strange, right = truth == len(metadata.categories), truth == given
    known = np.flatnonzero((truth >= 0) & ~strange)
    refused = np.array([a.unknown or not a.usable for a in answers])
    confidence, score = (
        np.array([getattr(a, name) for a in answers]) for name in ("confidence", "unknown_score")
    )
    true_mark = true_classes(examples, metadata.head(LANDMARK))
    given_mark = indices((a.landmark for a in answers), metadata.landmarks)
    marked = np.flatnonzero((true_mark >= 0) & ~strange & (len(metadata.landmarks) > 1))
    measures: dict[str, tuple[Callable[[Array], float | None], Array]] = {
        "accuracy": (lambda r: share(right[r]), known),
        "macro_f1": (lambda r: macro_f1(confusion(truth[r], given[r], len(names))), known),
        "calibration_error": (lambda r: metrics.calibration_error(confidence[r], right[r]), known),
        "refused": (lambda r: share(refused[r]), known),
        "unknown_auroc": (
            lambda r: metrics.auroc(score[r], strange[r]),
            np.flatnonzero(truth >= 0),
        ),
        "unknown_flagged": (lambda r: share(right[r]), np.flatnonzero(strange)),
        "landmark_f1": (
            lambda r: macro_f1(confusion(true_mark[r], given_mark[r], len(metadata.landmarks))),
            marked,
        ),
    }

    def breakdown(keys: list[str]) -> Metrics:
        groups = {key: known[np.array(keys)[known] == key] for key in sorted(set(keys) - {""})}
        return {
            key: {
                "pictures": len(rows),
                "accuracy": share(right[rows]),
                "interval": metrics.interval(measures["accuracy"][0], rows),
                "refused": share(refused[rows]),
            }
            for key, rows in groups.items()
            if len(rows)
        }

    marks = confusion(true_mark[marked], given_mark[marked], len(metadata.landmarks))
    return {
        **{name: measure(rows) for name, (measure, rows) in measures.items()},
        "intervals": {name: metrics.interval(*pair) for name, pair in measures.items()},
        "pictures": {"known": len(known), "unknown": int(strange.sum())},
        "f1": metrics.named_f1(
            metadata.categories, confusion(truth[known], given[known], len(names))
        ),
        "landmarks": metrics.named_f1(metadata.landmarks, marks),
        "conditions": {
            h.name: _condition_figures(examples, answers, h) for h in metadata.conditions
        },
        "class_names": names,
        "confusion": confusion(truth[truth >= 0], given[truth >= 0], len(names)).tolist(),
        "calibration": metrics.calibration_bins(confidence[known], right[known]),
        "by_source": breakdown([e.source for e in examples]),
        "by_light": breakdown([{None: "", True: "night", False: "day"}[e.night] for e in examples]),
    }
