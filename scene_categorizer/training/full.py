"""How the shipped models are made: the whole network, then its prototypes and calibration."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from scene_categorizer.base.parallel import in_order
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.sources.dataset import Example
from scene_categorizer.sources.pictures import read_picture
from scene_categorizer.training import teacher
from scene_categorizer.training.augment import sample
from scene_categorizer.training.calibrate import HeldOut, calibrated, prototypes
from scene_categorizer.training.device import single_threaded
from scene_categorizer.training.distil import Run, distil
from scene_categorizer.training.export import FrozenTrunk, Trained, decoder_graph
from scene_categorizer.training.heads import remember
from scene_categorizer.training.plan import Plan, untrained_metadata
from scene_categorizer.training.targets import is_familiar, take
from scene_categorizer.training.trunks import TrunkDescription

_PROTOTYPES = 128
_SAMPLED = 4000
"""The prototypes and the replay buffer are drawn from at most this many training pictures."""


def train_whole(
    plan: Plan,
    description: TrunkDescription,
    epochs: int,
    seed: int,
    model_teacher: ModelFile | None,
    say: Callable[[str], None],
) -> tuple[Trained, HeldOut]:
    """Learn from the first fold's training side, and calibrate on its other side."""
    learn, held = ([plan.examples[row] for row in rows] for rows in plan.folds[0])
    student, targets = distil(Run(learn, plan.heads, description, epochs, seed, model_teacher), say)
    trunk = FrozenTrunk.of(student.trunk, sample(learn, description.transform))
    classifier = student.classifier
    rows = torch.randperm(len(learn), generator=torch.Generator().manual_seed(seed))[:_SAMPLED]
    targets = take(targets, rows)
    with torch.no_grad(), single_threaded():
        encoded = map(classifier.encode, _features(trunk, [learn[row] for row in rows]))
        parts = [(batch.pooled, classifier.neck(*batch)) for batch in encoded]
        pooled, hidden = (torch.cat(column) for column in zip(*parts, strict=True))
        classifier.centre = pooled.mean(0)
        directions = classifier.direction(pooled[is_familiar(targets)])
        classifier.prototypes = prototypes(directions, _PROTOTYPES)
        held_out = HeldOut.of(list(map(classifier, _features(trunk, held))), held)
    teachers = [teacher.NAME, *([f"model {model_teacher.id}"] if model_teacher else [])]
    metadata = untrained_metadata(plan, description, trunk.output, teachers)
    metadata = calibrated(metadata, held_out, plan.heads, open_set=True)
    decoder = decoder_graph(student.vae.decoder)
    return Trained(trunk, classifier, metadata, decoder, remember(hidden, targets)), held_out


def _features(trunk: FrozenTrunk, examples: Sequence[Example]) -> Iterator[Tensor]:
    return in_order(lambda example: trunk([read_picture(example.path, trunk.transform)]), examples)
