"""Files that are either whole or absent, and the place where derived files are kept."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.scratch import locked_folder

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again. It may not exist yet."""
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root) / "scene_categorizer" / name


def keep_cache_private(folder: Path) -> None:
    """If the folder is in the cache, close it and the cache's folders above it to other users."""
    root, folder = cache_folder("").resolve(), folder.resolve()
    for path in (folder, *folder.parents):
        if path.is_relative_to(root):
            with suppress(OSError):
                path.chmod(0o700)


def flush(path: Path) -> None:
    """Put a file on the disk, so that a rename can't outrun its content when power fails."""
    with path.open("rb") as written:
        os.fsync(written.fileno())


def refuse_special(path: Path) -> None:
    """Raises SceneError if something other than a plain file is there."""
    if path.exists() and not path.is_file():
        raise SceneError(f"{path} is a folder or a device; name a file to write.")


@contextmanager
def replacing(
    path: Path, drafts: Callable[[Path], AbstractContextManager[Path]] = locked_folder
) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` only if the block succeeds.

    This replaces any file. A path that a user gave goes through `Outputs` instead.
    """
    refuse_special(path)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    keep_cache_private(path.parent)
    with drafts(path.parent) as folder:
        draft = folder / path.name
        yield draft
        flush(draft)
        draft.replace(path)


def write(path: Path, content: str | bytes) -> None:
    """Replace a file in one step."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def read(path: Path, what: str, limit_mb: float) -> bytes:
    """The bytes of a user's file, refusing one past its size limit before reading it."""
    if not path.is_file():
        raise SceneError(f"There is no {what} at {path}; check the path.")
    if path.stat().st_size > limit_mb * 1e6:
        raise SceneError(
            f"The {what} {path} is over the limit of {limit_mb:g} MB; use a smaller one."
        )
    return path.read_bytes()


def read_text(path: Path, what: str, limit_mb: float) -> str:
    """The text of a user's file in UTF-8, in UTF-16 with a byte-order mark, or in Windows-1252."""
    from charset_normalizer import from_bytes

    # A short table is too little for the library's statistics, which would take a few accents or
    # symbols for noise. So every encoding that decodes the file counts, and Unicode comes first.
    matches = from_bytes(read(path, what, limit_mb), cp_isolation=_ENCODINGS, threshold=math.inf)
    best = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if best is None or "\0" in str(best):
        raise SceneError(f"The {what} {path} is not text that we can read; save it as UTF-8.")
    return str(best)


def signature(path: Path | None) -> tuple[object, ...]:
    """Changes when the file does, without reading it."""
    if path is None or not path.exists():
        return ()
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
