"""Clearing the cache of what does not belong there."""

from contextlib import suppress

from scene_categorizer.base import files
from scene_categorizer.base.scratch import sweep


def tidy_cache() -> None:
    """Make the cache private, and remove the drafts of killed commands and 0.1.0's leavings.

    That release kept each drive's thumbnails and positions in `observations`, and features that
    name no teacher directly in `teacher`.
    """
    observations = files.cache_folder("observations")
    outdated = (*observations.glob("*.npz"), *files.cache_folder("teacher").glob("*.npy"))
    for path in outdated:
        with suppress(OSError):
            path.unlink()
    with suppress(OSError):
        observations.rmdir()
    for folder in filter(lambda path: path.is_dir(), observations.parent.glob("*")):
        files.keep_cache_private(folder)
        sweep(folder)
    files.keep_cache_private(observations.parent)
