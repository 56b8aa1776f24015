"""Many recordings at once, on this machine or on a Dask cluster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from urllib.parse import quote

from scene_categorizer.base import kinds
from scene_categorizer.base.errors import SceneError, first_line, need, sentence
from scene_categorizer.base.outputs import Outputs, sole_writer
from scene_categorizer.base.parallel import cores
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.results import KINDS
from scene_categorizer.replay.run import finished, replay
from scene_categorizer.reporting import page
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.sources.opening import recording_name

_COLUMNS = (
    "recording",
    "status",
    "error_rate",
    "unknown_s",
    "false_switches",
    "frames",
    "duration_s",
    "message",
)


def replay_all(jobs: Sequence[Job], out: Path, scheduler: str | None) -> list[Metrics]:
    """A folder for each recording and a summary. Gives the summary's rows, worst first."""
    outputs, names = Outputs(path for job in jobs for path in job.inputs()), _names(jobs)
    table = outputs.claim(out / "summary.csv", kinds.SUMMARY)
    summary = outputs.claim(out / "summary.html", kinds.SUMMARY_PAGE)
    for name, file in product(names, KINDS):  # Each replay knows only its own inputs.
        outputs.refuse_input(out / name / file)
    with sole_writer(out):
        rows = _replay_each(jobs, names, out, scheduler)
        table.write(csv_bytes(_COLUMNS, ([row[name] for name in _COLUMNS] for row in rows)))
        summary.write(_summary(rows))
    return rows


def _replay_each(
    jobs: Sequence[Job], names: list[str], out: Path, scheduler: str | None
) -> list[Metrics]:
    workers = min(cores(), len(jobs))
    rows: list[Metrics] = []
    with _executor(scheduler, workers) as executor:
        running = {
            executor.submit(
                _one,
                replace(job, threads=1 if scheduler else cores() // workers),
                out.absolute() / name,
            ): name
            for job, name in zip(jobs, names, strict=True)
        }
        for future in tracked(as_completed(running), "Replaying", len(running)):
            error = future.exception()
            row = (
                future.result()
                if error is None
                else {"status": "failed", "message": sentence(error)}
            )
            rows.append(dict.fromkeys(_COLUMNS) | row | {"recording": running[future]})
    rows.sort(
        key=lambda r: (
            r["status"] != "failed",
            -(r["error_rate"] or 0),
            -(r["unknown_s"] or 0),
            r["recording"],
        )
    )
    return rows


@contextmanager
def _executor(scheduler: str | None, workers: int) -> Iterator[Executor]:
    if not scheduler:
        pool = ThreadPoolExecutor(workers)  # Decoding and inference release the interpreter's lock.
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        client = need("distributed", "fleet").Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise SceneError(
            f"No Dask scheduler answers at {scheduler} ({first_line(error)}); check the address."
        ) from error
    with client:
        yield client.get_executor(pure=False)


def _names(jobs: Sequence[Job]) -> list[str]:
    """Recordings of one name are told apart by their folder, and then by number."""
    plain = [recording_name(job.path) for job in jobs]
    counts, names = Counter(plain), []
    taken = {"summary.csv", "summary.html", *(name for name in plain if counts[name] == 1)}
    for job, name in zip(jobs, plain, strict=True):
        if counts[name] > 1:
            name = stem = f"{job.path.absolute().parent.name}_{name}"
            number = 1
            while name in taken:
                name = f"{stem}_{(number := number + 1)}"
            taken.add(name)
        names.append(name)
    return names


def _one(job: Job, out: Path) -> Metrics:
    earlier = finished(job, out)
    result = earlier or replay(job, out)
    accuracy = result.get("accuracy")
    return {
        "status": "partial" if result["partial"] else "done",
        "skipped": earlier is not None,
        "error_rate": None if accuracy is None else round(1 - accuracy, 4),
        "false_switches": result.get("false_switches"),
        "message": "; ".join(why.rstrip(".") for why in result["damage"] + result["warnings"]),
        **{name: round(result[name], 1) for name in ("unknown_s", "frames", "duration_s")},
    }


def _summary(rows: list[Metrics]) -> str:
    def ranked(heading: str, column: str) -> page.Html:
        listed = sorted(
            (row for row in rows if row[column] is not None), key=lambda row: -row[column]
        )
        cells = (
            (
                page.tag(
                    "a",
                    row["recording"],
                    href=f"./{quote(row['recording'], errors='replace')}/report.html",
                ),
                *(
                    page.percent(row["error_rate"]),
                    row["unknown_s"],
                    row["duration_s"],
                    row["message"],
                ),
            )
            for row in listed
        )
        return page.section(
            heading,
            page.table(("recording", "error", "unknown (s)", "length (s)", "warnings"), cells),
        )

    failed = [
        page.tag("div", f"{r['recording']}: {r['message']}", class_="warning")
        for r in rows
        if r["status"] == "failed"
    ]
    return page.page(
        f"{len(rows)} recordings",
        *failed,
        ranked("By error", "error_rate"),
        ranked("By time spent unknown", "unknown_s"),
    )
