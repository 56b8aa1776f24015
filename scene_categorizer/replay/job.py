"""One recording, with everything that the user said about it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scene_categorizer import __version__
from scene_categorizer.base.defaults import FAST
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.files import signature
from scene_categorizer.base.parameters import Parameters, Perception
from scene_categorizer.inference.choice import chosen_model
from scene_categorizer.inference.model import SHIPPED, ModelFile, model_path
from scene_categorizer.sources import labels
from scene_categorizer.sources.opening import Source, beside
from scene_categorizer.sources.recording import Recording, Topics
from scene_categorizer.sources.track import track_beside

_READING = 4
"""Raised whenever a recording is read differently, so that stored observations are made again."""


@dataclass(frozen=True)
class Job:
    """Labels and a GPS track that are not named are looked for beside the recording."""

    path: Path
    parameters: Parameters = field(default_factory=Parameters)
    topics: Topics = field(default_factory=Topics)
    fps: float | None = None
    """A rate that takes the place of a video's or a folder's own times."""
    labels: Path | None = None
    gps: Path | None = None
    mcap: bool = False
    threads: int = 0
    """0 is one for each core."""
    parameter_file: Path | None = None
    """Where `parameters` came from."""
    gps_offset: float | None = None
    """The seconds of the GPS file that precede the first frame."""

    def labels_path(self) -> Path | None:
        """The labels file, if there is one."""
        return self.labels or beside(self.path, labels.ENDING)

    def gps_path(self) -> Path | None:
        """The GPS file, if there is one."""
        track = self.gps or track_beside(self.path)
        if self.gps_offset is not None and not track:
            raise SceneError(
                f"--gps-offset moves a GPS file, and {self.path} has none; give --gps."
            )
        return track

    def model(self) -> ModelFile:
        """The model that the parameters name, or else the one for this computer."""
        return chosen_model(self.parameters.model, self.parameters.backend)

    def inputs(self) -> list[Path]:
        """Every file that the job may read, present or not."""
        given = self.parameters
        named = (
            self.path,
            self.labels_path(),
            self.gps_path(),
            self.parameter_file,
            given.map_file,
        )
        found = [Path(path).expanduser() for path in named if path] + [
            model_path(given.model or FAST),
            *SHIPPED.values(),
        ]
        with suppress(SceneError):  # Opening the recording says what is wrong with it.
            found += Source.at(self.path).files()
        return found

    def open(self) -> Recording:
        """The recording, with the vehicle's own topics preferred."""
        return Source.at(self.path).open(self._topics(), self.fps)

    def observation_key(self, model_id: str) -> str:
        """Differs if the frames' own answers could."""
        settings = self.parameters.model_dump(
            include=set(Perception.model_fields) - {"model", "threads"}
        )
        parts = list(map(signature, Source.at(self.path).files()))
        return digest(_READING, parts, model_id, settings, self._topics(), self.fps)

    def _topics(self) -> Topics:
        given = self.parameters
        return self.topics._replace(
            preferred=(given.image_topic, given.gps_topic, given.speed_topic)
        )


def digest(*parts: object) -> str:
    """A name for these values in this release."""
    return hashlib.sha256(ascii((__version__, parts)).encode()).hexdigest()[:32]
