"""Cutting hits out of the recordings behind their results."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from scene_categorizer.base.errors import SceneError
from scene_categorizer.replay import store
from scene_categorizer.replay.archive import Replayed
from scene_categorizer.replay.hits import Hit
from scene_categorizer.sources.clip import Cut
from scene_categorizer.sources.opening import Source, is_bag_file, recording_name
from scene_categorizer.sources.pictures import is_picture
from scene_categorizer.sources.recording import Topics

_ROUNDING_S = 1e-3
"""A clip reaches this much further, so that rounding never drops its first or last frame."""


def source_of(replayed: Replayed, elsewhere: Sequence[Path]) -> Source:
    """The recording where it was replayed, or the one of its name and size among `elsewhere`."""
    origin = replayed.result.get("recording", {})
    paths = [path for path in elsewhere if recording_name(path) == replayed.result["name"]]
    fitting = []
    for path in [Path(origin["path"]), *paths] if origin else paths:
        with suppress(SceneError):
            source = Source.at(path)
            fitting += [source] * (not origin or source.size() == origin["bytes"])
    if len(fitting) == 1 or (fitting and origin):
        return fitting[0]
    if fitting:
        raise SceneError(f"Several recordings are named {paths[0].name}; give --recordings one.")
    cause = (
        f"The recording {origin['path']} has moved or changed since its replay"
        if origin
        else f"The results in {replayed.folder} are too old to say where their recording is"
    )
    raise SceneError(f"{cause}; name its folder with --recordings, or replay it again.")


def cut_clips(source: Source, hits: Sequence[Hit], paths: Sequence[Path], margin: float) -> None:
    """Write a clip for each of one recording's hits. A video adds an ending to its path."""
    replayed = hits[0].replayed
    about, (frames, times) = store.read_parts(replayed.folder / store.FILE_NAME, "frames", "times")
    # Results count time by the camera's stamps, and a recording by its recorder's clock.
    starts, ends = np.interp(
        [[h.start for h in hits], [h.end for h in hits]], times, frames["arrival"]
    )
    reach = margin + _ROUNDING_S
    cuts = list(map(Cut, (starts - reach).tolist(), (ends + reach).tolist(), paths))
    fps = replayed.result.get("recording", {}).get("fps")
    if is_bag_file(source.parts[0]):
        from scene_categorizer.sources.bag import Bag
        from scene_categorizer.sources.clip_bag import cut_bag

        cut_bag(Bag(source.path, source.parts, Topics()), cuts, about.clock_steps)
    elif is_picture(source.parts[0]):
        from scene_categorizer.sources.clip_pictures import cut_pictures

        cut_pictures(source.open(Topics(), fps), cuts)
    else:
        from scene_categorizer.sources.clip_video import VideoCutter

        VideoCutter(source.path, fps).cut(cuts, float(frames["arrival"][0]))
