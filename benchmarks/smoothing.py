"""The filter against simpler smoothing on the labelled drives, and the fit of its defaults."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import common
from scene_categorizer.base.defaults import SHIPPED_MODELS
from scene_categorizer.base.parameters import Fusion
from scene_categorizer.replay.cases import Answers, Score
from scene_categorizer.replay.splices import splices
from scene_categorizer.replay.tuning import THRESHOLDS, Showing
from scene_categorizer.reporting.metrics import calibration_bins
from scene_categorizer.reporting.page import percent
from support import drives

WINDOW_S, CUT = 3.0, 0.8
CANDIDATES = [Fusion(confidence_memory_s=memory) for memory in (1.5, 3.0, 6.0)]


def moving_average(drive):
    frames, times = drive.observed.frames, drive.drive.times
    unknown = (frames["category"] == frames["probabilities"].shape[1])[:, None]
    sums = np.cumsum(np.hstack([frames["probabilities"] * ~unknown, unknown]), 0)
    first = np.searchsorted(times, times - WINDOW_S, "right")
    counts = (np.arange(len(times)) - first + 1)[:, None]
    means = (sums - np.vstack([0 * sums[:1], sums])[first]) / counts
    return Answers(means.argmax(1), means[:, :-1].max(1))


def fitted(scores, names):
    """The candidate and threshold with the lowest cost on these drives, over both models."""

    def cost(choice):
        totals = (
            Score.total([by_drive[n] for n in names], alike=True)
            for by_drive in scores[choice].values()
        )
        return sum(Showing(total, []).cost for total in totals)

    return min(scores, key=cost)


def left_out(data, cases):
    """Each drive's score with the settings that are best on all other cameras."""
    scores = {}
    for number, candidate in enumerate(CANDIDATES):
        answers = {m: {n: case.fused(candidate) for n, case in cases[m].items()} for m in cases}
        for threshold in THRESHOLDS:
            scores[number, threshold] = {
                m: {n: case.score(answers[m][n], threshold) for n, case in cases[m].items()}
                for m in cases
            }
    cameras = {name: drives.camera_of(data, name) for name in cases["fast"]}
    number, threshold = fitted(scores, cameras)
    print("Best on all cameras:", CANDIDATES[number].model_dump(exclude_defaults=True), threshold)
    choices = {
        own: fitted(scores, [n for n in cameras if cameras[n] != own])
        for own in set(cameras.values())
    }
    print(len(choices), "cameras:", sorted(choices.values()))
    return {m: [scores[choices[cameras[name]]][m][name] for name in cameras] for m in cases}


def row(model, method, scores, raw):
    total = Score.total(scores, alike=True)
    shares = total.error, total.valid, total.wrong_when_valid
    switching = f"{120 * total.false_switches / total.seconds:.1f}"
    return f"`{model}`", method, *map(percent, shares), switching, drives.worsened(raw, scores)


def delay_row(data, model, cases):
    joined = splices(list(cases.values()), 1000)
    tunnel = drives.judged(data, model)["au_tunnel"].observed.about.categories.index("tunnel")
    delays, tunnels = np.array([(s.delay(Fusion()), s.category == tunnel) for s in joined]).T
    cells = [
        f"{np.median(some):.1f} s; {np.mean(some <= limit + 1e-6):.0%} of {len(some)}"
        if len(some)
        else "-"
        for some, limit in ((delays[tunnels == 0], 3), (delays[tunnels == 1], 1))
    ]
    return f"`{model}`", *cells


def reliability(cases):
    answers = [(case, case.fused(Fusion())) for case in cases.values()]
    confidence = np.concatenate([a.confidence[c.scored] for c, a in answers]).clip(0.45)
    right = np.concatenate([(a.classes == c.truth)[c.scored] for c, a in answers])
    bins = {int(10 * each["confidence"]): each for each in calibration_bins(confidence, right)}
    return [
        f"{bins[n]['accuracy']:.0%} of {bins[n]['count']}" if n in bins else "-"
        for n in range(4, 10)
    ]


def main():
    data, usual = common.arguments(__doc__).data, Fusion()
    cases = {model: drives.cases(data, model) for model in SHIPPED_MODELS}
    unseen, rows, mapped_rows = left_out(data, cases), [], []
    with tempfile.TemporaryDirectory() as scratch:
        maps = drives.map_files(data, Path(scratch))
        for model, own in cases.items():
            judged = drives.judged(data, model)
            raw = [case.score(drives.raw(judged[name]), CUT) for name, case in own.items()]
            averaged = [case.score(moving_average(judged[name]), CUT) for name, case in own.items()]
            plain, mapped = (
                {
                    n: c.score(c.fused(Fusion(map_file=files.get(n, ""))), usual.min_confidence)
                    for n, c in own.items()
                }
                for files in ({}, maps)
            )
            methods = {
                "Raw frames": raw,
                "Moving average": averaged,
                "**Filter, camera left out**": unseen[model],
                "Filter, defaults": list(plain.values()),
                "Filter, defaults and maps": list(mapped.values()),
            }
            rows += [row(model, method, scores, raw) for method, scores in methods.items()]
            mapped_rows += [
                (
                    f"`{model}`",
                    f"`{n}`",
                    *(f"{1 - s.error:.0%} / {s.valid:.0%}" for s in (plain[n], mapped[n])),
                )
                for n in maps
            ]
            print(
                {
                    n: f"{s.error:.0%} {s.valid:.0%} {s.wrong_when_valid:.0%}"
                    for n, s in plain.items()
                    if s.error or s.valid < 0.9
                }
            )
    header = "error", "valid", "wrong when valid", "false switches in 2 min", "drives made worse"
    common.publish("fusion.md", "smoothing", ("model", "method", *header), rows)
    common.publish("fusion.md", "mapped", ("model", "drive", "no map", "with its map"), mapped_rows)
    header = "model", "a change, within 3 s", "a tunnel, within 1 s"
    common.publish(
        "fusion.md", "delays", header, [delay_row(data, *pair) for pair in cases.items()]
    )
    header = "confidence", "under 0.5", *(f"from 0.{n}" for n in range(5, 10))
    common.publish(
        "fusion.md", "reliability", header, [(f"`{m}`", *reliability(c)) for m, c in cases.items()]
    )


if __name__ == "__main__":
    main()
