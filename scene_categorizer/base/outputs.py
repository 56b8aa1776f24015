"""The writing of a command's outputs, which replaces no input and no file of another kind."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.kinds import Kind
from scene_categorizer.base.scratch import scratch_folder


class Outputs:
    """A command names all its inputs here, and claims each output before its slow work."""

    def __init__(self, inputs: Iterable[Path | None]) -> None:
        self._inputs = {_identity(path) for path in inputs if path} - {None}

    def is_input(self, path: Path) -> bool:
        """Whether the command reads this file, under this name or through a link."""
        return _identity(path) in self._inputs

    def refuse_input(self, path: Path) -> None:
        """Raises SceneError if the command reads this file."""
        if self.is_input(path):
            raise SceneError(f"{path} is one of the inputs; give another --out.")

    def claim(self, path: Path, kind: Kind | None) -> "Output":
        """A file to write, in place of an earlier one of this kind. None replaces nothing."""
        output = Output(path, kind, self)
        output.check()
        return output


@dataclass(frozen=True)
class Output:
    """One file that a command may write."""

    path: Path
    kind: Kind | None
    outputs: Outputs

    def check(self) -> None:
        """Raises SceneError if writing would fail, or would destroy something."""
        path = self.path
        self.outputs.refuse_input(path)
        files.refuse_special(path)
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not folder.is_dir():
            raise SceneError(f"{folder} is a file, not a folder; give another --out.")
        if not os.access(folder, os.W_OK):
            raise SceneError(f"The folder {folder} is not writable; give another --out.")
        if not path.exists():
            return
        if self.kind is None:
            cause = "is never overwritten"
        elif path.stat().st_size and not self.kind.recognises(path):
            cause = f"is not {self.kind.name}"
        else:
            return
        raise SceneError(f"{path} exists and {cause}; move it, or give another --out.")

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield a draft to write; it becomes the output only if the block succeeds."""
        with files.replacing(self.path, scratch_folder) as draft:
            yield draft
            self.check()  # A file may have come there since the claim.

    def write(self, content: str | bytes) -> None:
        """Write the whole file in one step."""
        with self.replacing() as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep other replays out of a folder. A new one is removed again if it stays empty."""
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some file systems have no locks.
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                new = []
                raise SceneError(
                    f"Another replay is writing into {folder}; wait for it, or give another --out."
                ) from None
        yield
    finally:
        with suppress(OSError):
            for path in new:
                path.rmdir()
        os.close(descriptor)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
