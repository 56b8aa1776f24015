"""The shipped models and the filter's defaults, held to the figures in the manual.

Each bound is the measured figure, less a margin for other processors' arithmetic.
"""

import numpy as np
import pytest

from scene_categorizer import Categorizer
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.parameters import Fusion
from scene_categorizer.replay.cases import Score
from scene_categorizer.replay.splices import splices
from scene_categorizer.reporting.evaluation import evaluate
from scene_categorizer.sources.dataset import read_dataset
from scene_categorizer.sources.pictures import read_picture
from support import drives
from support.spoilt import SPOILERS, outcomes

# On single pictures, `fast` also runs on the oldest supported runtime.
pytestmark = pytest.mark.parametrize(
    "model", ["fast", pytest.param("accurate", marks=pytest.mark.full_install)]
)
FLOORS = {
    "first set": (0.885, 0.92),
    "world set": (0.86, 0.915),
    "macro_f1": (0.77, 0.85),
    "unknown_flagged": (0.96, 0.97),
    "landmark_f1": (0.75, 0.81),
    "light": (0.99, 0.99),
    "weather": (0.81, 0.81),
    "unpaved": (0.93, 0.94),
    "valid": (0.73, 0.75),
    "light on drives": (0.98, 0.98),
    "weather on drives": (0.98, 0.98),
}
CEILINGS = {
    "calibration_error": (0.02, 0.03),
    "refused": (0.018, 0.015),
    "error": (0.155, 0.115),
    "wrong when valid": (0.036, 0.028),
    "false switches in 2 min": (2.3, 1.5),
    "drives made worse": (1, 2),
    "landmark events": (7, 1),
}


def out_of_bounds(model, measured):
    column = ["fast", "accurate"].index(model)
    return {
        name: value
        for name, value in measured.items()
        if (value < FLOORS[name][column] if name in FLOORS else value > CEILINGS[name][column])
    }


def split(data, name):
    listed = read_dataset(data / name, ["light", "weather", "surface"])
    return [example for example in listed if example.split == "test"]


def test_on_both_test_splits(data, model):
    categorizer, first = Categorizer(model), split(data, "stills")
    both = first + split(data, "stills_world")
    answers = list(
        in_order(lambda e: categorizer(read_picture(e.path, categorizer.transform)), both)
    )
    whole, one, other = (
        evaluate(both[part], answers[part], categorizer.metadata)
        for part in (slice(None), slice(len(first)), slice(len(first), None))
    )
    assert whole["pictures"] == {"known": 1599, "unknown": 175}
    measured = {name: whole[name] for name in (FLOORS | CEILINGS).keys() & whole.keys()} | {
        "first set": one["accuracy"],
        "world set": other["accuracy"],
        "light": whole["conditions"]["light"]["accuracy"],
        "weather": whole["conditions"]["weather"]["macro_f1"],
        "unpaved": whole["conditions"]["surface"]["f1"]["unpaved"],
    }
    assert len(measured) == 10
    assert not out_of_bounds(model, measured)


def test_a_spoilt_view_is_hardly_ever_sure_and_wrong(data, model):
    categorizer = Categorizer(model)
    roads = [e for e in split(data, "stills") if e.category not in ("", "unknown")][::14]
    pictures = [read_picture(example.path, categorizer.transform) for example in roads]
    for name, spoil in list(SPOILERS.items())[1:]:
        right, _, wrong = outcomes(
            categorizer, pictures, np.array([e.category for e in roads]), spoil
        )
        assert (right > 0.6, wrong < 0.025) == (True, True), name


@pytest.mark.full_install
def test_on_the_drives(data, model):
    """Not on the oldest runtime, whose rounding takes one short drive over `min_confidence`."""
    judged, cases, usual = drives.judged(data, model), drives.cases(data, model), Fusion()
    raw = [case.score(drives.raw(judged[name]), 0) for name, case in cases.items()]
    scores = {n: case.score(case.fused(usual), usual.min_confidence) for n, case in cases.items()}
    total = Score.total(list(scores.values()), alike=True)
    measured = {
        "error": total.error,
        "valid": total.valid,
        "wrong when valid": total.wrong_when_valid,
        "false switches in 2 min": 120 * total.false_switches / total.seconds,
        "drives made worse": drives.worsened(raw, scores.values()),
        "landmark events": drives.landmark_events(judged["udacity_hills"]),
        "light on drives": drives.condition_right(judged, "light"),
        "weather on drives": drives.condition_right(judged, "weather"),
    }
    assert len(scores) == 28
    assert not out_of_bounds(model, measured)
    assert scores["us_rain_motorway"].error == 0
    assert (
        np.mean([splice.delay(usual) <= 3 for splice in splices(list(cases.values()), 100)]) > 0.88
    )


@pytest.mark.full_install
def test_with_its_map_a_drive_is_right_or_else_not_valid(data, model, tmp_path):
    cases = drives.cases(data, model)
    for name, path in drives.map_files(data, tmp_path).items():
        settings = Fusion(map_file=path)
        score = cases[name].score(cases[name].fused(settings), settings.min_confidence)
        assert score.wrong_valid_s == 0, name
        assert name != "kitti_city" or (score.error, score.valid) == (0, 1)
