"""`find`: the stretches in which a rule holds, as a table, as a page and as clips."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from scene_categorizer.base import kinds
from scene_categorizer.base.errors import SceneError, sentence
from scene_categorizer.base.outputs import Outputs, sole_writer
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.rules import Rule
from scene_categorizer.base.scratch import scratch_folder
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.replay.archive import Replayed, results_below
from scene_categorizer.replay.clip_folder import ClipFolder, clip_name
from scene_categorizer.replay.clips import cut_clips, source_of
from scene_categorizer.replay.discovery import recordings_among
from scene_categorizer.replay.hits import Hit, fitted, hits_in
from scene_categorizer.replay.hits_page import hits_page
from scene_categorizer.replay.results import CLIPS, HITS, SCENES

PAGE = "hits.html"
_COLUMNS = (
    *("recording", "start_s", "end_s", "duration_s", "category", "latitude", "longitude"),
    *("clip", "results"),
)


@dataclass
class Found:
    """What one search came to."""

    results: list[Replayed]
    hits: list[Hit] = field(default_factory=list)
    clips: dict[int, str] = field(default_factory=dict)
    """Paths inside the output folder, by place in `hits`."""
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """A sentence for each recording that could not be searched or cut."""

    def remarks(self) -> list[str]:
        """The warnings and the failures."""
        return [*self.warnings, *(f"{name}: {why}" for name, why in self.failures.items())]


def find(
    folders: Sequence[Path],
    where: str,
    out: Path,
    margin: float,
    clips: bool,
    recordings: Sequence[Path] = (),
) -> Found:
    """Search the results below `folders`. `recordings` is where moved ones are looked for."""
    rule, found = Rule.parse(where, "--where"), Found(_results(folders))
    rule = fitted(rule, found.results, found.warnings.append)
    elsewhere = recordings_among(recordings, found.warnings.append)
    # A clip may have been replayed, and then it is a recording that must stay.
    recorded = _recorded_files(found.results, elsewhere) if clips else []
    outputs = Outputs([*(each.folder / SCENES for each in found.results), *recorded])
    table = outputs.claim(out / HITS, kinds.FOUND)
    page = outputs.claim(out / PAGE, kinds.FOUND_PAGE)
    with sole_writer(out), scratch_folder(out) as drafts:
        _search(found, rule, margin)
        folder = ClipFolder(out)
        if clips:
            names = [clip_name(number, hit) for number, hit in enumerate(found.hits, 1)]
            folder.check(names, outputs)
            _cut(found, [drafts / name for name in names], elsewhere, margin)
        # Where a recording has gone, its earlier clips may be all that is left of it.
        keep_earlier = bool(found.failures) or not clips
        if keep_earlier and folder.earlier:
            found.warnings.append(f"{out / CLIPS} still has the clips of an earlier search.")
        with table.replacing() as table_draft, page.replacing() as page_draft:
            table_draft.write_bytes(_table(found))
            text = hits_page(where, found.hits, found.results, found.clips, found.remarks(), out)
            page_draft.write_bytes(text.encode())
            finished = [drafts / Path(clip).name for clip in found.clips.values()]
            folder.commit(finished, outputs, keep_earlier)
    return found


def _results(folders: Sequence[Path]) -> list[Replayed]:
    results = results_below(folders)
    # `FOLDER/*` also names the summary's files, which do no harm.
    absent = [folder for folder in folders if not folder.exists()]
    if absent or not results:
        where = ", ".join(map(str, absent or folders))
        raise SceneError(f"There are no replay results in {where}; run `replay --out` there first.")
    return results


def _search(found: Found, rule: Rule, margin: float) -> None:
    def search_one(replayed: Replayed) -> list[Hit]:
        try:
            return hits_in(replayed, rule, margin)
        except (SceneError, OSError) as error:
            found.failures[replayed.name] = sentence(error)
            return []

    found.hits = [hit for hits in in_order(search_one, found.results) for hit in hits]


def _recorded_files(results: Sequence[Replayed], elsewhere: Sequence[Path]) -> list[Path]:
    recorded = []
    for replayed in results:
        with suppress(SceneError):  # That matters only if it has hits, and cutting then says so.
            recorded += source_of(replayed, elsewhere).files()
    return recorded


def _cut(found: Found, paths: Sequence[Path], elsewhere: Sequence[Path], margin: float) -> None:
    """One pass over each recording. One that fails does not stop the others."""
    groups = groupby(range(len(paths)), lambda number: found.hits[number].replayed.name)
    for numbers in tracked([list(group) for _, group in groups], "Cutting clips"):
        hits = [found.hits[number] for number in numbers]
        try:
            source = source_of(hits[0].replayed, elsewhere)
            cut_clips(source, hits, [paths[number] for number in numbers], margin)
        except SceneError as error:
            found.failures[hits[0].replayed.name] = str(error)
            continue
        written = {path.stem: path.name for path in paths[0].parent.iterdir()}
        for number in numbers:
            if name := written.get(paths[number].name):
                found.clips[number] = f"{CLIPS}/{name}"
            else:
                found.failures[hits[0].replayed.name] = (
                    f"{source.path} ends before {found.hits[number].start:.1f} s; replay it again."
                )


def _table(found: Found) -> bytes:
    rows = (
        (
            *(hit.replayed.name, hit.start, hit.end, round(hit.end - hit.start, 4)),
            *(hit.category, hit.latitude, hit.longitude),
            *(found.clips.get(number), str(hit.replayed.folder)),
        )
        for number, hit in enumerate(found.hits)
    )
    return csv_bytes(_COLUMNS, rows)
