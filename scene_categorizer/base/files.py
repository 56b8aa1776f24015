"""Files that are either whole or absent, and the place where derived files are kept."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scene_categorizer.base.errors import SceneError


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again. It may not exist yet."""
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root) / "scene_categorizer" / name


def flush(path: Path) -> None:
    """Put a file on the disk, so that a rename can't outrun its content when power fails."""
    with path.open("rb") as written:
        os.fsync(written.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` only if the block succeeds."""
    if path.exists() and not path.is_file():
        raise SceneError(f"{path} is a folder or a device; name a file to write.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield draft
        flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    """Replace a file in one step."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def refuse_input(out: Path | None, inputs: Iterable[Path]) -> None:
    """A slip of the keyboard must not replace an input with a result."""
    if out and out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise SceneError(f"{out} is one of the inputs; give another --out.")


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
    """The text of a user's file, with or without a byte-order mark."""
    try:
        return read(path, what, limit_mb).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SceneError(f"The {what} {path} is not UTF-8 text; save it as UTF-8.") from None


def signature(path: Path | None) -> tuple[object, ...]:
    """Changes when the file does, without reading it."""
    if path is None or not path.exists():
        return ()
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
