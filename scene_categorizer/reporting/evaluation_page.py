"""`evaluate`'s figures for people: as tables, and as a page with the worst mistakes."""

from collections.abc import Sequence

import numpy as np

from scene_categorizer.base.types import Observation
from scene_categorizer.inference.metadata import CATEGORY, ModelMetadata
from scene_categorizer.perception.drawing import to_jpeg
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.reporting import page
from scene_categorizer.reporting.evaluation import true_classes
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.reporting.page import decimal, percent, section
from scene_categorizer.sources.dataset import Example
from scene_categorizer.sources.pictures import read_picture

_MISTAKES = 60
Table = tuple[Sequence[str], list[Sequence[object]]]


def tables(figures: Metrics) -> dict[str, Table]:
    """Each table's header and rows, by title. Tables with nothing in them are left out."""

    def span(interval: list[float] | None) -> str:
        return " to ".join(decimal(edge, 3) for edge in interval or ())

    def breakdown(key: str) -> Table:
        return ("", "pictures", "accuracy", "95% interval", "refused"), [
            (
                name,
                part["pictures"],
                percent(part["accuracy"]),
                span(part["interval"]),
                percent(part["refused"]),
            )
            for name, part in figures[key].items()
        ]

    counts = figures["pictures"]
    listed: dict[str, Table] = {
        f"{counts['known']} pictures of known classes, {counts['unknown']} unknown": (
            ("figure", "value", "95% interval"),
            [
                (name, decimal(figures[name], 3), span(i))
                for name, i in figures["intervals"].items()
                if i
            ],
        ),
        "Categories": (
            ("class", "F1"),
            [(name, decimal(f1)) for name, f1 in figures["f1"].items()],
        ),
        "Landmarks": (
            ("class", "F1"),
            [(name, decimal(f1)) for name, f1 in figures["landmarks"].items()],
        ),
        "Conditions": (
            ("condition", "pictures", "accuracy", "macro-F1", "F1 of each value"),
            [
                (
                    *(name, part["pictures"], percent(part["accuracy"]), decimal(part["macro_f1"])),
                    ", ".join(f"{value} {f1:.2f}" for value, f1 in part["f1"].items()),
                )
                for name, part in figures["conditions"].items()
                if part["pictures"]
            ],
        ),
        "Calibration": (
            ("confidence", "accuracy", "pictures"),
            [
                (percent(b["confidence"]), percent(b["accuracy"]), b["count"])
                for b in figures["calibration"]
            ],
        ),
        "By source": breakdown("by_source"),
        "By light": breakdown("by_light"),
    }
    return {title: table for title, table in listed.items() if table[1]}


def evaluation_page(
    figures: Metrics,
    examples: Sequence[Example],
    answers: Sequence[Observation],
    metadata: ModelMetadata,
) -> str:
    """The tables, the confusion matrix, and the mistakes made with the most confidence."""
    names = figures["class_names"]
    cases = zip(examples, answers, true_classes(examples, metadata.head(CATEGORY)), strict=True)
    wrong = [
        (example, observation)
        for example, observation, truth in cases
        if truth >= 0 and names[truth] != observation.category
    ]
    worst = (
        page.figure(
            to_jpeg(read_picture(example.path, ResizeTransform(metadata.width, metadata.height))),
            f"{observation.category or 'unusable'} {observation.confidence:.2f}, ",
            f"labelled {example.category}: {example.path.name}",
        )
        for example, observation in sorted(wrong, key=lambda case: -case[1].confidence)[:_MISTAKES]
    )
    return page.page(
        f"Evaluation of model {answers[0].model_id}",
        page.tag(
            "div",
            *(section(title, page.table(*table)) for title, table in tables(figures).items()),
            class_="side",
        ),
        section(
            "Confusion", page.confusion_table(np.array(figures["confusion"]), names, "unusable")
        ),
        section(f"Worst mistakes (of {len(wrong)})", page.gallery(worst)),
    )
