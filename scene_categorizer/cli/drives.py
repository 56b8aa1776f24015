"""The commands for whole drives."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from scene_categorizer.base import kinds
from scene_categorizer.base.errors import SceneError, need
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.cli import options as o
from scene_categorizer.cli.output import print_table, warn

if TYPE_CHECKING:
    from scene_categorizer.replay.job import Job


def demo(
    out: Annotated[Path, Option(help="The folder for the drive and its results.")] = Path(
        "out/demo"
    ),
    model: o.Model = None,
    backend: o.Backend = None,
) -> None:
    """Render a short synthetic drive, and replay it into a report."""
    from scene_categorizer.base.parameter_file import read_parameters
    from scene_categorizer.replay.job import Job
    from scene_categorizer.replay.results import Results
    from scene_categorizer.sources.demo import NOTICE, write_demo

    parameters = read_parameters(None, model=model, backend=backend)
    outputs = Outputs([Job(out, parameters).model().path])
    Results(out, outputs, metrics=True, mcap=False)  # A refusal should not wait for the rendering.
    print(NOTICE)
    _replay_one(Job(write_demo(out, outputs), parameters), out, NOTICE)


def replay(
    recordings: o.Recordings,
    out: Annotated[Path, Option(help="The folder for the results.")],
    params: o.Params = None,
    labels: o.Labels = None,
    image_topic: o.ImageTopic = "",
    gps_topic: o.GpsTopic = "",
    speed_topic: o.SpeedTopic = "",
    gps: o.Gps = None,
    gps_offset: o.GpsOffset = None,
    map_file: o.Map = None,
    fps: o.Fps = None,
    mcap: Annotated[bool, Option("--mcap", help="Also write the answers as scenes.mcap.")] = False,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    model: o.Model = None,
    backend: o.Backend = None,
) -> None:
    """Run recordings, or a folder of them, through the same core as the nodes, and report."""
    from scene_categorizer.replay.discovery import recordings_among
    from scene_categorizer.replay.fleet import holds_fleet

    given = {"model": model, "backend": backend, "map_file": map_file}
    found = recordings_among(recordings, warn)
    jobs = _jobs(
        found,
        params,
        given,
        (image_topic, gps_topic, speed_topic),
        fps=fps,
        labels=labels,
        gps=gps,
        gps_offset=gps_offset,
        mcap=mcap,
    )
    if len(found) == 1 and found == recordings and not scheduler and not holds_fleet(out):
        _replay_one(jobs[0], out)
    else:
        _replay_fleet(jobs, out, scheduler)


def tune(
    recordings: Annotated[
        list[Path], Argument(help="Results of `replay`, or labelled recordings.")
    ],
    out: Annotated[Path, Option(help="The parameter file to write.")],
    params: o.Params = None,
    labels: o.Labels = None,
    image_topic: o.ImageTopic = "",
    gps_topic: o.GpsTopic = "",
    speed_topic: o.SpeedTopic = "",
    gps: o.Gps = None,
    gps_offset: o.GpsOffset = None,
    map_file: o.Map = None,
    fps: o.Fps = None,
    trials: Annotated[int, Option(min=1, help="How many settings to try.")] = 60,
    seed: o.Seed = 0,
    model: o.Model = None,
    backend: o.Backend = None,
) -> None:
    """Fit the fusion parameters to labelled drives."""
    from statistics import median

    from scene_categorizer.base.parameter_text import tuned_yaml
    from scene_categorizer.replay import tuning
    from scene_categorizer.replay.labelled import labelled_jobs
    from scene_categorizer.replay.results import KINDS
    from scene_categorizer.reporting.page import percent

    given = {"model": model, "backend": backend, "map_file": map_file}
    jobs = _jobs(
        recordings,
        params,
        given,
        (image_topic, gps_topic, speed_topic),
        fps=fps,
        labels=labels,
        gps=gps,
        gps_offset=gps_offset,
    )
    need("optuna", "tune")
    jobs = labelled_jobs(jobs, warn)
    inputs = [path for job in jobs for path in (*job.inputs(), *(job.path / n for n in KINDS))]
    output = Outputs(inputs).claim(out, kinds.PARAMETERS)
    tuned = tuning.tune(jobs, trials, seed, warn)
    rows = (
        (
            *(name, *map(percent, (score.error, score.valid, score.wrong_when_valid))),
            *(round(score.false_switches), f"{median(delays):.1f} s" if delays else "-"),
        )
        for name, (score, delays) in (("before", tuned.before), ("after", tuned.after))
    )
    header = "", "error", "valid", "wrong when valid", "false switches", "median delay"
    print_table(f"On what was left out ({tuned.left_out}):", header, rows)
    if not tuned.improved:
        print("Nothing was better there, so the starting values are kept.")
    output.write(tuned_yaml(tuned.parameters, params))
    print(f"Parameters: {out}")


def _jobs(
    recordings: list[Path],
    params: Path | None,
    given: dict[str, Any],
    topics: tuple[str, str, str],
    **rest: Any,
) -> list["Job"]:
    from scene_categorizer.base.parameter_file import read_parameters
    from scene_categorizer.replay.job import Job
    from scene_categorizer.sources.recording import Topics

    for name in ("labels", "gps"):
        if rest[name] and len(recordings) > 1:
            raise SceneError(
                f"--{name} fits one recording; put each one's file beside it, "
                "as NAME.labels.csv, NAME.gpx or NAME.gps.csv."
            )
        rest[name] = rest[name] and rest[name].absolute()
    parameters = read_parameters(params, **given)
    rest["parameter_file"] = params and params.absolute()
    return [Job(path.absolute(), parameters, Topics(*topics), **rest) for path in recordings]


def _replay_one(job: "Job", out: Path, notice: str = "") -> None:
    from scene_categorizer.replay import run
    from scene_categorizer.replay.report import headline

    result = run.replay(job, out, notice)
    print(
        *result["notes"],
        ", ".join(f"{name} {value}" for name, value in headline(result).items()),
        sep="\n",
    )
    for why in result["damage"]:
        warn(f"Partial result: {why}.")
    print(f"Report: {out / 'report.html'}")


def _replay_fleet(jobs: list["Job"], out: Path, scheduler: str | None) -> None:
    from scene_categorizer.replay.fleet import replay_all
    from scene_categorizer.replay.summary import PAGE
    from scene_categorizer.reporting.page import percent

    rows = replay_all(jobs, out, scheduler)
    table = (
        (
            *(row["recording"], row["status"]),
            *(percent(row["accuracy"]), percent(row.get("unknown_share"))),
            "already done" if row["skipped"] else "",
        )
        for row in rows
    )
    print_table(f"Summary: {out / PAGE}", ("recording", "status", "accuracy", "unknown", ""), table)
    for row in filter(lambda row: row["message"], rows):
        warn(f"{row['recording']}: {row['message']}")
    if failed := [row["recording"] for row in rows if row["status"] == "failed"]:
        raise SceneError(
            f"{', '.join(failed)} failed; mend that and run again, which skips the rest."
        )
