"""Folders for work in progress, which do not outlive the process that made them."""

import fcntl
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".scene_categorizer-"
_LOCK = "owner.lock"


@contextmanager
def locked_folder(parent: Path) -> Iterator[Path]:
    """An empty, private folder inside `parent`. If this process is killed, `sweep` removes it."""
    outer = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent.absolute()))
    try:
        with (outer / "starting").open("wb") as lock:
            # The lock file gets its name only once it is held. On a file system without locks
            # it never does, and so the folder is never swept.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
                (outer / "starting").rename(outer / _LOCK)
            (outer / "work").mkdir()
            try:
                yield outer / "work"
            finally:
                shutil.rmtree(outer / "work", ignore_errors=True)
    finally:
        shutil.rmtree(outer, ignore_errors=True)


def sweep(parent: Path | None = None) -> None:
    """Remove the folders of processes that have died, from `parent` or else from TMPDIR."""
    with suppress(OSError):
        for path in (parent or Path(tempfile.gettempdir())).glob(f"{_PREFIX}*"):
            with suppress(OSError), (path / _LOCK).open("r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(path)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty, private folder inside `parent` or TMPDIR, for large or personal data.

    It goes at once even if this process is killed: a shell waits for our end of a pipe to close,
    and then removes it. After a power cut, the next call for the same parent does that.
    """
    sweep(parent)
    with locked_folder(parent or Path(tempfile.gettempdir())) as folder:
        command = ["/bin/sh", "-c", 'read -r line; rm -rf -- "$0"', str(folder.parent)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
        ) as cleaner:
            try:
                yield folder
            finally:
                cleaner.kill()
