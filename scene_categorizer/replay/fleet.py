"""Many recordings at once, on this machine or on a Dask cluster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, count, product
from pathlib import Path

from scene_categorizer.base import kinds
from scene_categorizer.base.errors import SceneError, first_line, need, sentence
from scene_categorizer.base.outputs import Outputs, sole_writer
from scene_categorizer.base.parallel import cores
from scene_categorizer.base.progress import tracked
from scene_categorizer.replay import summary
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.results import KINDS, SUMMARY, earlier_result
from scene_categorizer.replay.run import finished, replay
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.sources.opening import Source, recording_name


def holds_fleet(out: Path) -> bool:
    """Whether the folder has a summary, and no one recording's results of its own."""
    table = out / SUMMARY
    written = table.is_file() and table.stat().st_size > 0 and kinds.SUMMARY.recognises(table)
    return written and not earlier_result(out)


def replay_all(jobs: Sequence[Job], out: Path, scheduler: str | None) -> list[Metrics]:
    """A folder for each recording, and a summary of all in `out`. Gives the rows of these jobs."""
    outputs, names = Outputs(path for job in jobs for path in job.inputs()), _names(jobs, out)
    claimed = summary.Summary(out, outputs)
    for name, file in product(names, KINDS):  # Each replay knows only its own inputs.
        outputs.refuse_input(out / name / file)
    with sole_writer(out):
        skipped, failures = _replay_each(jobs, names, out, scheduler)
        rows = claimed.write(failures)
    return [
        row | {"skipped": row["recording"] in skipped}
        for row in rows
        if row["recording"] in names or row["status"] == "failed"
    ]


def _replay_each(
    jobs: Sequence[Job], names: list[str], out: Path, scheduler: str | None
) -> tuple[set[str], dict[str, str]]:
    """The names of those that were done already, and a sentence for each that failed."""
    workers = min(cores(), len(jobs))
    skipped, failures = set(), {}
    with _executor(scheduler, workers) as executor:
        running = {
            executor.submit(
                _replay_unless_done,
                replace(job, threads=1 if scheduler else cores() // workers),
                out.absolute() / name,
            ): name
            for job, name in zip(jobs, names, strict=True)
        }
        for future in tracked(as_completed(running), "Replaying", len(running)):
            if error := future.exception():
                failures[running[future]] = sentence(error)
            elif not future.result():
                skipped.add(running[future])
    return skipped, failures


def _replay_unless_done(job: Job, out: Path) -> bool:
    """Whether the replay had to run."""
    return not finished(job, out) and bool(replay(job, out))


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


def _names(jobs: Sequence[Job], out: Path) -> list[str]:
    """Recordings of one name are told apart by their folder, and then by number.

    A recording keeps the name that an earlier run gave it, and never takes another's results.
    """
    folders = sorted(out.iterdir()) if out.is_dir() else []
    origins = {f.name: origin for f in folders if (origin := earlier_result(f).get("recording"))}
    earlier = {origin["path"]: name for name, origin in origins.items()}
    plain = [recording_name(job.path) for job in jobs]
    counts, taken, names = Counter(plain), set(summary.KINDS), []
    for job, own in zip(jobs, plain, strict=True):
        longer = f"{job.path.absolute().parent.name}_{own}"
        others = chain([longer], (f"{longer}_{number}" for number in count(2)))
        choices = chain([own] * (counts[own] == 1), (n for n in others if counts[n] != 1))
        place = job.path.parent if job.path.name == "metadata.yaml" else job.path
        name = earlier.pop(str(place.resolve()), None) or next(
            name
            for name in choices
            if name not in taken and (name not in origins or _has_moved(origins[name], job.path))
        )
        taken.add(name)
        names.append(name)
    return names


def _has_moved(origin: Metrics, path: Path) -> bool:
    """Whether the recording behind a result has left its place, and this one has its size."""
    with suppress(SceneError):
        return not Path(origin["path"]).exists() and Source.at(path).size() == origin["bytes"]
    return False
