"""How the shipped model is made: the whole network, then its prototypes and calibration."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from scene_categorizer.base.parallel import in_order
from scene_categorizer.sources.dataset import Example
from scene_categorizer.sources.pictures import read_picture
from scene_categorizer.training.calibrate import HeldOut, calibrate, prototypes
from scene_categorizer.training.distil import distil
from scene_categorizer.training.export import Trained, decoder_graph
from scene_categorizer.training.heads import remember
from scene_categorizer.training.network import TRANSFORM, Encoded, Network
from scene_categorizer.training.plan import Plan

_PROTOTYPES = 128


def train_whole(
    plan: Plan, epochs: int, seed: int, say: Callable[[str], None]
) -> tuple[Trained, HeldOut]:
    """Learn from the first fold's training side, and calibrate on its other side."""
    learn, held = ([plan.examples[row] for row in rows] for rows in plan.folds[0])
    student, targets = distil(learn, plan.categories, plan.landmarks, epochs, seed, say)
    network = student.network
    with torch.no_grad():
        parts = [(batch.pooled, network.fusing(*batch)) for batch in _encoded(network, learn)]
        pooled, hidden = (torch.cat(column) for column in zip(*parts, strict=True))
        network.centre = pooled.mean(0)
        familiar = targets.stranger[:, 0] > 0.5
        network.prototypes = prototypes(network.direction(pooled[familiar]), _PROTOTYPES)
        scores = [network.score(b.pooled, network.fusing(*b)) for b in _encoded(network, held)]
    held_out = HeldOut.of(scores, held, plan)
    decoder, memory = decoder_graph(student.decoder), remember(hidden, targets)
    return Trained(
        network, plan.categories, plan.landmarks, calibrate(held_out), decoder, memory
    ), held_out


def _encoded(network: Network, examples: Sequence[Example]) -> Iterator[Encoded]:
    for start in range(0, len(examples), 32):
        batch = in_order(lambda e: read_picture(e.path, TRANSFORM), examples[start : start + 32])
        yield network.encode(torch.from_numpy(np.stack(list(batch))))
