"""The errors that a user can act on."""

import errno
import importlib
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from types import ModuleType


class SceneError(Exception):
    """A mistake in the input or the set-up. The message is one sentence: cause, then fix."""


class FrameError(SceneError, ValueError):
    """One picture can't be read. A stream counts it and goes on with the next."""


def nearest(name: str, known: Iterable[str], cutoff: float = 0.0) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    return next(iter(get_close_matches(name.lower(), list(known), 1, cutoff)), None)


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote inside a sentence."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")[:200]


def sentence(error: BaseException) -> str:
    """Any error as the one line that a user sees."""
    if isinstance(error, SceneError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full ({error.strerror}); free some space, or write elsewhere."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} can't be used ({error.strerror}); check path and permissions."
    return f"{type(error).__name__}: {first_line(error)}."


def need(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SceneError(
            f"This needs {error.name or module}, which {sys.executable} can't import; "
            f'run pip install ".[{extra}]" in a clone of scene_categorizer.'
        ) from error
