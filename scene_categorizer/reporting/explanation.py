"""Why a picture got its answer: regions, reconstruction and latent traversals."""

import math
from pathlib import Path

import cv2
import numpy as np

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.types import Floats, Observation, Pixels
from scene_categorizer.inference.cpu import open_session
from scene_categorizer.inference.metadata import DECODER_KEY
from scene_categorizer.inference.model import refuse_external_data
from scene_categorizer.perception.answer import answer
from scene_categorizer.perception.categorizer import Categorizer
from scene_categorizer.perception.drawing import captioned, highlighted, to_jpeg
from scene_categorizer.reporting import page
from scene_categorizer.reporting.page import figure, section, tag

_CELL = 16
_DIMENSIONS = 6
_STEPS = (-6, -3, 0, 3, 6)


def explain(categorizer: Categorizer, picture: Pixels, name: Path) -> str:
    """The page for a picture at the network's size."""
    observation = categorizer(picture)
    if not observation.usable:
        raise SceneError(f"{name} is black, blinded or covered, so it has no answer; give another.")
    graph = categorizer.backend.cpu.attachment(DECODER_KEY)
    refuse_external_data(graph, categorizer.model.path)
    decoder = open_session(graph, categorizer.model.path)

    def drawn(latent: Floats) -> bytes:
        small = decoder.run(None, {"latent": latent[None]})[0][0].transpose(1, 2, 0)
        large = cv2.resize(255 * small, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        return to_jpeg(large.clip(0, 255).astype(np.uint8), 85)

    losses, shifts = _occlusions(categorizer, picture, observation)
    strips = []
    for dimension in np.argsort(-np.abs(losses.ravel() @ shifts))[:_DIMENSIONS]:
        axis = np.eye(len(observation.descriptor), dtype=np.float32)[dimension]
        steps = (
            figure(drawn(observation.descriptor + step * axis), f"z{dimension} {step:+d}")
            for step in _STEPS
        )
        strips.append(tag("div", *steps, class_="strip"))
    overview = (
        figure(to_jpeg(captioned(picture, observation), 90), "What the network saw"),
        figure(
            to_jpeg(highlighted(picture, losses), 90),
            "Regions that drove the answer: hiding them weakens it most",
        ),
        figure(drawn(observation.descriptor), "Reconstruction from the descriptor"),
    )
    how = "The dimensions that move most with the answer as regions are hidden."
    return page.page(
        f"{name.name}: {observation.category}",
        tag("div", *overview, class_="strip"),
        section("Latent traversals", tag("p", how), *strips),
    )


def _occlusions(
    categorizer: Categorizer, picture: Pixels, observation: Observation
) -> tuple[Floats, Floats]:
    """For each cell, what hiding it and its surround takes from the answer, and from the latent."""

    def log_odds(other: Observation) -> float:
        share = (
            other.unknown_score
            if observation.unknown
            else other.probabilities[observation.class_names.index(observation.category)]
        )
        return math.log(share + 1e-9) - math.log(1 - share + 1e-9)

    rows, columns = (side // _CELL for side in picture.shape[:2])
    losses, shifts = [], []
    for row, column in np.ndindex(rows, columns):
        hidden = picture.copy()
        down, across = (slice(max(0, at - 1) * _CELL, (at + 2) * _CELL) for at in (row, column))
        hidden[down, across] = picture.mean((0, 1))
        other = answer(
            categorizer.backend.engine.run(hidden), categorizer.metadata, observation.model_id
        )
        losses.append(log_odds(observation) - log_odds(other))
        shifts.append(observation.descriptor - other.descriptor)
    return np.array(losses, np.float32).reshape(rows, columns), np.array(shifts)
