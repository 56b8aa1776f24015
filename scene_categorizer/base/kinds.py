"""The kinds of file that the commands write, told by their content.

A command replaces only a file that it could have written itself. Each pattern must also go on
matching what earlier releases wrote.
"""

import mmap
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scene_categorizer.base.errors import SceneError


class Kind(NamedTuple):
    """`name` completes the sentence "The file is not ...". `recognises` is given no empty file."""

    name: str
    recognises: Callable[[Path], bool]


def _starting(name: str, pattern: bytes) -> Kind:
    def recognises(path: Path) -> bool:
        with (
            path.open("rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return bool(re.match(pattern, content, re.DOTALL))

    return Kind(name, recognises)


def _page(name: str, mark: bytes) -> Kind:
    head = rb'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    return _starting(name, head + rb'<meta http-equiv="Content-Security-Policy".*' + mark)


def _sets_our_parameters(path: Path) -> bool:
    from scene_categorizer.base.parameter_file import read_values

    try:
        read_values(path)
    except SceneError:
        return False
    return True


_MCAP = rb"\x89MCAP0\r\n\x01.{20}scene_categorizer.*"

PARAMETERS = Kind("a parameter file for our nodes", _sets_our_parameters)
MODEL = _starting("a scene_categorizer model", rb"\x08.*\n\x11scene_categorizer\x12")
MAP = _starting("a map from `map`", rb'\{"type":"FeatureCollection","attribution":"Map data')
MAP_PAGE = _page("a page from `map`", rb'<svg id="roads"')
CLASSIFICATION = _starting("a table from `classify`", rb"file,category,confidence,unknown,")
EVALUATION = _starting("the figures from `evaluate`", rb'\{\n "model_id": "\w+",\n "split": ')
EVALUATION_PAGE = _page("a page from `evaluate`", rb"<h1>Evaluation of model ")
EXPLANATION_PAGE = _page("a page from `explain`", rb"<h2>Latent traversals</h2>")
HITS_PAGE = _page("a page from `search`", rb"<figcaption>The picture</figcaption>")
DEMO_BAG = _starting("the demo's drive", _MCAP + rb"/camera/image_raw/compressed")
DEMO_LABELS = _starting("the demo's labels", rb"start_s,end_s,category\n0\.0,")
SCENES = _starting("a table from `replay`", rb"time_s,raw_category,category,confidence,")
EVENTS = _starting("the events from `replay`", rb"field,value,start_s,end_s,")
SCENES_BAG = _starting("a bag from `replay --mcap`", _MCAP + rb"/scene/state")
SEGMENTS = _starting(
    "the segments from `replay`",
    rb'\{"type": "FeatureCollection", "features": \[\{"type": "Feature", '
    rb'"properties": \{"category": "[^"]*", "start_s": ',
)
FIGURES = _starting("the figures from `replay`", rb'\{\n "(accuracy|name)": .*\n "skipped_frames"')
REPORT_PAGE = _page("a report from `replay`", rb'<canvas id="timeline">')
OBSERVATIONS = _starting("the observations from `replay`", rb"PK\x03\x04.{26}about\.npy")
SUMMARY = _starting("a summary from `replay`", rb"recording,status,error_rate,unknown_s,")
SUMMARY_PAGE = _page("a summary from `replay`", rb"<h2>(By error|Words on this page)</h2>")
COVERAGE = _starting("the coverage from `replay`", rb"category,light,weather,seconds,km\n")
FOUND = _starting("a table from `find`", rb"recording,start_s,end_s,duration_s,category,latitude,")
FOUND_PAGE = _page("a page from `find`", rb'<div class="gallery hits">')

CLIP_MARK = "A clip from scene-categorizer find"
"""A clip's video, MCAP file, `metadata.yaml` and `times.txt` each have this near one end."""


def _is_clip(path: Path) -> bool:
    """A copied picture has no mark, so its number and the list beside it stand in."""
    if re.fullmatch(r"\d{6,}\.[a-z]+", path.name):
        listed = path.with_name("times.txt")
        return listed.is_file() and _is_clip(listed)
    with path.open("rb") as stream:
        start = stream.read(4096)
        stream.seek(max(0, path.stat().st_size - 4096))
        return CLIP_MARK.encode() in start + stream.read()


CLIP = Kind("a clip from `find`", _is_clip)
