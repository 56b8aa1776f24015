import numpy as np
import pytest

from scene_categorizer.replay.scoring import category_figures, landmark_figures
from scene_categorizer.reporting import metrics


def test_f1_counts_no_answer_as_a_miss_and_leaves_out_unlabelled_classes():
    counts = metrics.confusion(np.array([0, 0, 0, 1]), np.array([0, 1, -1, 1]), 3)
    assert metrics.f1_scores(counts) == pytest.approx([1 / 2, 2 / 3, None])
    assert metrics.macro_f1(counts) == pytest.approx(7 / 12)


def test_auroc_counts_ties_as_half():
    assert (
        metrics.auroc(np.array([0.1, 0.5, 0.5, 0.9]), np.array([False, False, True, True])) == 0.875
    )
    assert metrics.auroc(np.array([0.1]), np.array([False])) is None


def test_calibration_error_weighs_each_bin_by_its_count():
    confidence, right = np.array([0.95, 0.95, 1.0, 0.55]), np.array([True, False, True, True])
    assert metrics.calibration_error(confidence, right) == pytest.approx((0.9 + 0.45) / 4)


def test_the_interval_is_near_the_binomial_one():
    right = np.arange(1000) < 800
    assert metrics.interval(
        lambda rows: metrics.share(right[rows]), np.arange(1000)
    ) == pytest.approx([0.775, 0.825], abs=0.005)


def test_drive_figures():
    truth = np.array([0, 0, 0, 0, -1, 1, 1, 1, 2, 2])
    given = np.array([0, 2, 0, -1, 2, 2, 2, 1, 1, 1])
    figures = category_figures(given, truth, np.arange(10.0), "abc")
    assert (figures["accuracy"], figures["false_switches"]) == (3 / 9, 1)
    assert [(change["to"], change["delay_s"]) for change in figures["changes"]] == [
        ("b", 2),
        ("c", None),
    ]


def test_landmark_events():
    def named(text):
        return np.array([{".": "none", "?": ""}.get(letter, letter) for letter in text], object)

    figures = landmark_figures(named("..a.......b..b"), named("aa...b......??"), np.arange(14.0))
    assert (figures["found"], figures["missed"], figures["false"]) == (1, 1, 1)
