"""`replay` for one recording."""

import json
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.files import signature
from scene_categorizer.fusion.gnss import foreign_zones, open_map
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.replay import exports, store
from scene_categorizer.replay.drive import Drive
from scene_categorizer.replay.job import Job, digest
from scene_categorizer.replay.observe import observe
from scene_categorizer.replay.report import report
from scene_categorizer.replay.results import Results, earlier_result
from scene_categorizer.replay.scoring import flags, score
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.sources.labels import read_labels
from scene_categorizer.sources.opening import recording_name
from scene_categorizer.sources.track import read_track


def replay(job: Job, out: Path, notice: str = "") -> Metrics:
    """Write the results into `out`, and give `result.json`. `notice` is shown atop the report."""
    key, labels, gps = _key(job), job.labels_path(), job.gps_path()
    if labels:  # A mistake in a small file should not wait for the network.
        read_labels(labels)
    if gps:
        read_track(gps)
    zones = open_map(job.parameters.map_file)
    observed = observe(job, out)
    about = observed.about
    drive = Drive.of(observed, gps, descriptors=job.mcap)
    steps = drive.fuse(job.parameters, zones)
    result = {
        "name": recording_name(job.path),
        "model_id": about.model_id,
        "partial": bool(about.damage),
        "damage": about.damage,
        "skipped_frames": about.skipped,
        "notes": about.notes + drive.notes + foreign_zones(zones, about.categories),
        **flags(steps, drive.times),
    }
    truth = None
    if labels:
        figures, truth = score(
            steps, drive.times, read_labels(labels, about.categories), about.landmarks
        )
        if figures["accuracy"] is None and not figures["landmarks"]["events"]:
            raise SceneError(
                f"No frame falls inside the labels in {labels}; "
                f"give seconds from the first frame, 0 to {drive.times[-1]:.1f}."
            )
        result = figures | result
    with Results(out) as results:
        exports.write_table(results.draft("scenes.csv"), steps, drive.times)
        exports.write_segments(results.draft("segments.geojson"), steps, drive.times)
        if job.mcap:
            exports.write_bag(results.draft("scenes.mcap"), steps)
        if labels:
            results.draft("metrics.json").write_text(json.dumps(result, indent=1, allow_nan=False))
        results.draft("report.html").write_bytes(
            report(result, steps, drive.times, truth, observed, notice).encode()
        )
        observed.save(results.draft(store.FILE_NAME))
        results.commit(result | {"key": key})
    return result


def finished(job: Job, out: Path) -> Metrics | None:
    """The result in `out`, if it is whole and this very job's."""
    result = earlier_result(out)
    if result.get("key") == _key(job) and all((out / name).is_file() for name in result["files"]):
        return result
    return None


def _key(job: Job) -> str:
    given = job.parameters
    inputs = map(
        signature,
        (job.labels_path(), job.gps_path(), Path(given.map_file) if given.map_file else None),
    )
    return digest(job.observation_key(ModelFile(given.model).id), given, list(inputs), job.mcap)
