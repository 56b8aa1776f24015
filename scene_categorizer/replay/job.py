"""One recording, with everything that the user said about it."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from scene_categorizer import __version__
from scene_categorizer.base.defaults import FOLDER_FPS
from scene_categorizer.base.files import signature
from scene_categorizer.base.parameters import Parameters, Perception
from scene_categorizer.sources import labels
from scene_categorizer.sources.opening import Source
from scene_categorizer.sources.recording import Recording, Topics


@dataclass(frozen=True)
class Job:
    """Labels and a GPS track that are not named are looked for beside the recording."""

    path: Path
    parameters: Parameters = field(default_factory=Parameters)
    topics: Topics = field(default_factory=Topics)
    fps: float = FOLDER_FPS
    labels: Path | None = None
    gps: Path | None = None
    mcap: bool = False
    threads: int = 0
    """0 is one for each core."""

    def labels_path(self) -> Path | None:
        """The labels file, if there is one."""
        return self.labels or Source.at(self.path).beside(labels.ENDING)

    def gps_path(self) -> Path | None:
        """The GPS file, if there is one."""
        return self.gps or Source.at(self.path).beside(".gpx", ".gps.csv")

    def open(self) -> Recording:
        """The recording, with the vehicle's own topics preferred."""
        return Source.at(self.path).open(self._topics(), self.fps)

    def observation_key(self, model_id: str) -> str:
        """Differs if the frames' own answers could."""
        settings = self.parameters.model_dump(
            include=set(Perception.model_fields) - {"model", "threads"}
        )
        parts = list(map(signature, Source.at(self.path).files()))
        return digest(parts, model_id, settings, self._topics(), self.fps)

    def _topics(self) -> Topics:
        given = self.parameters
        return self.topics._replace(
            preferred=(given.image_topic, given.gps_topic, given.speed_topic)
        )


def digest(*parts: object) -> str:
    """A name for these values in this release."""
    return hashlib.sha256(ascii((__version__, parts)).encode()).hexdigest()[:32]
