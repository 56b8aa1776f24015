"""Loading published weights, which are downloaded on first use."""

from collections.abc import Iterator
from contextlib import contextmanager

from scene_categorizer.base.errors import SceneError, first_line


@contextmanager
def downloading(name: str) -> Iterator[None]:
    """Turn a failed download of the model `name` into a sentence."""
    try:
        yield
    except OSError as error:
        raise SceneError(
            f"{name} can't be loaded ({first_line(error)}); connect to the internet once."
        ) from error
