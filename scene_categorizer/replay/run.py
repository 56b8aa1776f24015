"""`replay` for one recording."""

import json
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.files import signature
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.base.parameters import parsed_rules
from scene_categorizer.base.rules import Rule, Vocabulary, vocabulary
from scene_categorizer.fusion.evidence import foreign_classes
from scene_categorizer.fusion.gnss import foreign_zones, open_map
from scene_categorizer.replay import exports, store
from scene_categorizer.replay.drive import Drive, mismatches, through_gaps
from scene_categorizer.replay.gaps import Spans, find_gaps, gap_warnings
from scene_categorizer.replay.job import Job, digest
from scene_categorizer.replay.observe import observe
from scene_categorizer.replay.report import report
from scene_categorizer.replay.results import (
    EVENTS,
    METRICS,
    REPORT,
    SCENES,
    SCENES_BAG,
    Results,
    earlier_result,
)
from scene_categorizer.replay.scoring import flags, score
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.sources.labels import read_labels
from scene_categorizer.sources.opening import Source, recording_name
from scene_categorizer.sources.track import read_track, unread_tracks


def replay(job: Job, out: Path, notice: str = "") -> Metrics:
    """Write the results into `out`, and give `result.json`. `notice` is shown atop the report."""
    key, labels, gps = _key(job), job.labels_path(), job.gps_path()
    results = Results(out, Outputs(job.inputs()), metrics=bool(labels), mcap=job.mcap)
    if job.mcap and out.exists() and out.samefile(Source.at(job.path).path):
        raise SceneError(
            f"{out / SCENES_BAG} would become a part of the recording; give another --out."
        )
    if labels:  # A mistake in a small file should not wait for the network.
        read_labels(labels)
    if gps:
        read_track(gps)
    open_map(job.parameters.map_file)
    if job.parameters.rules:
        from scene_categorizer.inference.cpu import CpuEngine

        model = CpuEngine(job.model()).metadata
        _rules(
            job, model.categories, model.landmarks, {h.name: h.classes for h in model.conditions}
        )
    with results.drafts() as drafts:
        result = _write(job, observe(job, out), drafts, notice)
        source = Source.at(job.path)
        origin = {"path": str(source.path.resolve()), "bytes": source.size(), "fps": job.fps}
        results.commit(drafts, result | {"key": key, "recording": origin})
    return result


def finished(job: Job, out: Path) -> Metrics | None:
    """The result in `out`, if it is whole and this very job's."""
    result = earlier_result(out)
    same = result.get("key") == _key(job) and "recording" in result
    if same and all((out / name).is_file() for name in result["files"]):
        return result
    return None


def _write(job: Job, observed: store.Observed, drafts: Path, notice: str) -> Metrics:
    about, labels = observed.about, job.labels_path()
    stretches = (
        read_labels(labels, about.categories, observed.length(), about.conditions) if labels else []
    )
    rules = _rules(job, about.categories, about.landmarks, about.conditions)
    zones = open_map(job.parameters.map_file)
    drive = Drive.of(observed, job.gps_path(), descriptors=job.mcap, gps_offset=job.gps_offset)
    judged = drive.fuse(job.parameters, zones)
    gaps = find_gaps(drive.times, observed.extent(), job.parameters)
    spans = Spans.of(drive.times, gaps, stretches)
    steps = through_gaps(judged, drive.times, spans)
    warnings = gap_warnings(gaps) + mismatches(judged, job.gps_path(), job.parameters.map_file)
    if not job.gps_path() and not any(step.position for step in judged):
        warnings += unread_tracks(job.path)
    warnings += foreign_classes(job.parameters, about.categories, list(about.conditions))
    result = {
        "name": recording_name(job.path),
        "model_id": about.model_id,
        "model": about.model,
        "partial": bool(about.damage),
        "damage": about.damage,
        "skipped_frames": about.skipped,
        "notes": about.notes + drive.notes + foreign_zones(zones, about.categories) + warnings,
        **flags(steps, spans.times),
        "warnings": warnings,
        "gaps": [{"start_s": round(gap.start, 3), "end_s": round(gap.end, 3)} for gap in gaps],
    }
    truth = None
    if labels:
        figures, truth = score(steps, spans, stretches, about)
        shares = figures["accuracy"], *figures["conditions"].values()
        if set(shares) == {None} and not figures["landmarks"]["events"]:
            raise SceneError(
                f"No frame falls inside the labels in {labels}; "
                f"give seconds from the first frame, 0 to {drive.times[-1]:.1f}."
            )
        result = figures | result
        (drafts / METRICS).write_text(json.dumps(result, indent=1, allow_nan=False))
    exports.write_table(drafts / SCENES, judged, drive.times, about.conditions, rules)
    exports.write_events(drafts / EVENTS, steps, spans.times)
    exports.write_segments(drafts / "segments.geojson", steps, spans.times)
    if job.mcap:
        exports.write_bag(drafts / SCENES_BAG, steps)
    (drafts / REPORT).write_bytes(
        report(result, steps, spans.times, truth, observed, notice).encode()
    )
    observed.save(drafts / store.FILE_NAME, drive.track)
    return result | {
        "labels": [s._asdict() | {"conditions": dict(s.conditions)} for s in stretches]
    }


def _rules(
    job: Job, categories: list[str], landmarks: list[str], conditions: Vocabulary
) -> dict[str, Rule]:
    names = vocabulary(categories, landmarks, conditions)
    return {
        name: rule.for_model(names) for name, rule in parsed_rules(job.parameters.rules).items()
    }


def _key(job: Job) -> str:
    given = job.parameters
    inputs = map(
        signature,
        (job.labels_path(), job.gps_path(), Path(given.map_file) if given.map_file else None),
    )
    return digest(
        job.observation_key(job.model().id),
        given,
        list(inputs),
        job.mcap,
        job.gps_offset,
    )
