"""The filter against simpler smoothing, on the labelled drives."""

import numpy as np

from benchmarks import common
from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import UNKNOWN, Observation
from scene_categorizer.replay.drive import Drive
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.observe import observe
from scene_categorizer.replay.scoring import category_figures
from scene_categorizer.reporting.metrics import indices
from scene_categorizer.sources.labels import labels_at, read_labels

VOTE_S, MEMORY_S = 3.0, 2.0


def majority(raw, times):
    starts = np.searchsorted(times, times - VOTE_S)
    return np.array(
        [np.bincount(raw[start : end + 1] + 1).argmax() - 1 for end, start in enumerate(starts)]
    )


def exponential(frames, times):
    score = frames["unknown_score"][:, None]
    shares = np.hstack([frames["probabilities"] * (1 - score), score])
    for index, kept in enumerate(np.exp(-np.diff(times) / MEMORY_S), 1):
        shares[index] += kept * (shares[index - 1] - shares[index])
    return shares.argmax(1)


def answers(observed):
    drive = Drive.of(observed, None)
    blind = Drive(
        [event for event in drive.events if isinstance(event[1], Observation)], drive.times, []
    )

    def fused(chosen, **settings):
        return np.array([step.scene.category_id for step in chosen.fuse(Fusion(**settings), None)])

    return {
        "raw": observed.frames["category"],
        "majority": majority(observed.frames["category"], drive.times),
        "exponential": exponential(observed.frames, drive.times),
        "filter, no class weights": fused(blind, class_weights=""),
        "filter": fused(blind),
        "filter and GPS": fused(drive),
    }


def main():
    rows, totals = [], 0
    for path in common.drives(common.arguments(__doc__).data):
        observed = observe(Job(path))
        names, given = [*observed.about.categories, UNKNOWN], answers(observed)
        truth = indices(labels_at(read_labels(Job(path).labels_path()), observed.times)[0], names)
        scores = [category_figures(each, truth, observed.times, names) for each in given.values()]
        rows.append(
            (path.stem, *(f"{1 - s['accuracy']:.0%} ({s['false_switches']})" for s in scores))
        )
        totals += np.array(
            [
                (s["labelled_s"], (1 - s["accuracy"]) * s["labelled_s"], s["false_switches"])
                for s in scores
            ]
        )
    rows.append(
        (
            f"all, {totals[0, 0]:.0f} s",
            *(f"{wrong / length:.1%} ({false:.0f})" for length, wrong, false in totals),
        )
    )
    common.publish("fusion.md", "smoothing", ("drive", *given), rows)


if __name__ == "__main__":
    main()
