"""Both shipped models on the two test splits, on spoilt views and on the drives."""

import numpy as np

from benchmarks import common
from scene_categorizer import Categorizer
from scene_categorizer.base.defaults import SHIPPED_MODELS
from scene_categorizer.replay.cases import Score
from scene_categorizer.reporting.page import decimal, percent
from scene_categorizer.sources.dataset import read_dataset
from support import drives
from support.spoilt import SPOILERS, outcomes


def picture_figures(figures):
    conditions = figures["conditions"]
    low, high = figures["intervals"]["accuracy"]
    return {
        "Category accuracy": percent(figures["accuracy"]),
        "Its 95% interval": f"{100 * low:.1f} to {100 * high:.1f}",
        "Macro-F1": decimal(figures["macro_f1"]),
        "Calibration error": decimal(figures["calibration_error"], 3),
        "Road pictures refused": percent(figures["refused"]),
        "Non-road pictures flagged": percent(figures["unknown_flagged"]),
        "Landmarks, mean F1 with `none`": decimal(figures["landmark_f1"]),
        "Light, accuracy": percent(conditions["light"]["accuracy"]),
        "Weather, macro-F1": decimal(conditions["weather"]["macro_f1"]),
        "Unpaved, F1": decimal(conditions["surface"]["f1"]["unpaved"]),
    }


def class_figures(figures):
    scores = figures["f1"] | figures["landmarks"] | figures["conditions"]["weather"]["f1"]
    return {f"`{name}`": decimal(f1) for name, f1 in scores.items()}


def drive_figures(data, model):
    judged = drives.judged(data, model)
    raw = [
        case.score(drives.raw(judged[name]), 0) for name, case in drives.cases(data, model).items()
    ]
    return {
        "Frames whose own category is wrong": percent(Score.total(raw, alike=True).error),
        "Light right, after smoothing": percent(drives.condition_right(judged, "light")),
        "Weather right, after smoothing": percent(drives.condition_right(judged, "weather")),
        "Landmark events on `udacity_hills`": drives.landmark_events(judged["udacity_hills"]),
    }


def spoilt_figures(categorizer, examples):
    roads = [example for example in examples if example.category not in ("", "unknown")][::3]
    pictures, labels = (
        common.load(roads, categorizer.transform),
        np.array([e.category for e in roads]),
    )
    return {
        name.capitalize(): " / ".join(map(percent, outcomes(categorizer, pictures, labels, spoil)))
        for name, spoil in SPOILERS.items()
    }


def main():
    given = common.arguments(__doc__, split="test")
    sets = {
        name: [
            e
            for e in read_dataset(given.data / name, ["light", "weather", "surface"])
            if e.split == given.split
        ]
        for name in common.STILLS
    }
    both = [example for listed in sets.values() for example in listed]
    models = {f"`{name}`": Categorizer(name, "onnxruntime") for name in SHIPPED_MODELS}
    measured = {
        f"{name}, {title}": common.measured(model, listed)
        for name, model in models.items()
        for title, listed in zip(
            ("first set", "world set", "both"), (*sets.values(), both), strict=True
        )
    }
    common.publish_columns(
        "model-card.md",
        "pictures",
        "",
        {name: picture_figures(each) for name, each in measured.items()},
    )
    common.publish_columns(
        "model-card.md",
        "classes",
        "F1",
        {name: class_figures(measured[f"{name}, both"]) for name in models},
    )
    common.publish_columns(
        "model-card.md",
        "spoilt",
        "spoilt by",
        {name: spoilt_figures(m, both) for name, m in models.items()},
    )
    common.publish_columns(
        "model-card.md",
        "drives",
        "",
        {name: drive_figures(given.data, m.model.name) for name, m in models.items()},
    )


if __name__ == "__main__":
    main()
