"""Quick training: the trunk stays as it is, and only what follows it learns."""

import copy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from scene_categorizer.base.progress import tracked
from scene_categorizer.inference.metadata import CATEGORY
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.training import augment
from scene_categorizer.training.calibrate import HeldOut, calibrated, prototypes
from scene_categorizer.training.device import single_threaded
from scene_categorizer.training.export import Trained
from scene_categorizer.training.network import OOD, Classifier, Heads, Neck
from scene_categorizer.training.plan import Plan
from scene_categorizer.training.targets import (
    Targets,
    balanced,
    head_loss,
    is_familiar,
    make_targets,
    take,
)
from scene_categorizer.training.views import Views

_BATCH = 64
_PROTOTYPES = 256
_REPLAY_BUFFER = 512
_ADDED_SHARE = 8
"""Adapting adds one in this many prototypes and remembered pictures from the user's data."""
_REHEARSAL = 30.0
"""How much more the replay buffer counts than the user's pictures when a model is adapted."""


def remember(hidden: Tensor, targets: Targets) -> Tensor:
    """The replay buffer that the file keeps, with scarce classes favoured."""
    return hidden[torch.multinomial(balanced(targets) + 1e-6, min(_REPLAY_BUFFER, len(hidden)))]


@single_threaded()
def train_heads(plan: Plan, start: Trained, views: Views, seed: int) -> tuple[Trained, HeldOut]:
    """Fit once for each fold to calibrate, then on everything unless a val split was given."""
    torch.manual_seed(seed)
    outputs = []
    for learn, held in tracked(plan.folds, "Training"):
        classifier, buffer = _fit(plan, start, views, learn)
        outputs += [classifier(views.features(rows)) for rows in torch.from_numpy(held).split(256)]
    if len(plan.folds) > 1:
        classifier, buffer = _fit(plan, start, views, np.arange(len(plan.examples)))
    held_out = HeldOut.of(outputs, [plan.examples[row] for _, held in plan.folds for row in held])
    # Heads that are kept keep their calibration: the user's pictures cover too few of the classes.
    metadata = replace(start.metadata, heads=plan.heads)
    metadata = calibrated(metadata, held_out, plan.new_heads, open_set=not plan.keeps)
    return Trained(start.trunk, classifier, metadata, start.decoder, buffer), held_out


def _fit(plan: Plan, start: Trained, views: Views, learn: Array) -> tuple[Classifier, Tensor]:
    rows = torch.from_numpy(learn)
    pooled = views.pooled[rows]
    heads = [*plan.heads[:2], *(head for head in plan.heads[2:] if head in plan.new_heads)]
    targets = make_targets([plan.examples[row] for row in learn], heads, pooled[:, 0].numpy())
    classifier = copy.deepcopy(start.classifier)
    classifier.new_heads(plan.heads)
    kept = [head.output for head in plan.heads[2:] if head not in plan.new_heads]
    classifier.heads.update({name: start.classifier.heads[name] for name in kept})
    familiar = pooled[is_familiar(targets)]
    if plan.keeps:
        rehearsed = _inherit(classifier.heads, start)
        added = prototypes(classifier.direction(familiar[:, 0]), _PROTOTYPES // _ADDED_SHARE)
        classifier.prototypes = torch.cat([classifier.prototypes, added], 1)
    else:
        classifier.neck = Neck(classifier.shape[0])
        classifier.centre = familiar.mean((0, 1))
        classifier.prototypes = prototypes(classifier.direction(familiar.mean(1)), _PROTOTYPES)
    learning = nn.ModuleList(classifier.heads[name] for name in targets)
    learning.extend([] if plan.keeps else [classifier.neck])
    classifier.requires_grad_(False)
    steps = int(np.clip(len(rows), 200, 2000))
    optimiser = torch.optim.AdamW(learning.requires_grad_().train().parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3 if plan.keeps else 1e-3, steps)
    for batch in _batches(balanced(targets), steps):
        chosen = torch.randint(views.count, batch.shape)
        encoded = classifier.encode(views.features(rows[batch], chosen))
        wanted = augment.adjusted(take(targets, batch), views.effects(rows[batch], chosen), heads)
        loss = head_loss(classifier.heads(classifier.neck(*encoded), encoded.pooled), wanted)
        if plan.keeps:
            loss = loss + _REHEARSAL * head_loss(classifier.heads(start.replay_buffer), rehearsed)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    classifier.eval().requires_grad_(False)
    hidden = [classifier.neck(*classifier.encode(views.features(part))) for part in rows.split(256)]
    buffer = remember(torch.cat(hidden), targets)
    if plan.keeps:
        buffer = torch.cat([start.replay_buffer, buffer[: _REPLAY_BUFFER // _ADDED_SHARE]])
    return classifier, buffer


def _batches(weights: Tensor, steps: int) -> Tensor:
    return torch.multinomial(weights + 1e-6, steps * _BATCH, replacement=True).view(steps, _BATCH)


@torch.no_grad()
def _inherit(heads: Heads, start: Trained) -> Targets:
    """Copy the old heads into wider ones, and give what they said of the remembered pictures."""
    old, targets = start.classifier.heads, {}
    for name, logits in old(start.replay_buffer).items():
        before, after = old[name], heads[name]
        assert isinstance(before, nn.Linear) and isinstance(after, nn.Linear)
        # Every layer but the category's ends with `none` or the rejected class, which stays last.
        tail, size = int(name != CATEGORY), after.out_features
        after.weight.copy_(_widened(before.weight, size, tail))
        after.bias.copy_(_widened(before.bias, size, tail))
        if name == OOD:
            targets[name] = torch.cat([-logits, logits], 1).sigmoid()
        else:
            targets[name] = _widened(logits.softmax(1).T, size, tail).T
    return targets


def _widened(rows: Tensor, count: int, tail: int) -> Tensor:
    """Rows of zeros put in before the last `tail` rows, to make `count` in all."""
    cut = len(rows) - tail
    return torch.cat([rows[:cut], rows.new_zeros(count - len(rows), *rows.shape[1:]), rows[cut:]])
