"""Quick training: the encoder stays as it is, and only the OpenSceneVLAD head learns."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.progress import tracked
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.dataset import Example
from scene_categorizer.sources.pictures import read_picture
from scene_categorizer.training import augment
from scene_categorizer.training.calibrate import HeldOut, calibrate, prototypes
from scene_categorizer.training.device import single_threaded
from scene_categorizer.training.export import Trained
from scene_categorizer.training.network import TRANSFORM, Encoded, Heads, Neck, Network
from scene_categorizer.training.plan import Plan
from scene_categorizer.training.targets import Labels, Targets, balanced, head_loss, make_targets

_BATCH = 64
_PROTOTYPES = 256
_MEMORY = 1024
_REHEARSAL = 10.0


def remember(hidden: Tensor, targets: Targets) -> Tensor:
    """The hidden vectors that the file keeps, with scarce classes favoured."""
    return hidden[torch.multinomial(balanced(targets) + 1e-6, min(_MEMORY, len(hidden)))]


class Views:
    """Each picture through the frozen encoder: plain first, then as other cameras might see it."""

    def __init__(self, network: Network, examples: Sequence[Example], seed: int) -> None:
        self.count = int(np.clip(3000 // len(examples), 2, 12))

        @torch.no_grad()
        def encode(row: int) -> list[Tensor]:
            path, random = examples[row].path, np.random.default_rng([seed, row])
            large = augment.load(path, TRANSFORM)
            framed = (augment.reframe(large, TRANSFORM, random)[0] for _ in range(self.count - 1))
            pictures = [
                read_picture(path, TRANSFORM),
                *(augment.restyle(p, random) for p in framed),
            ]
            return [part.half() for part in network.encode(torch.from_numpy(np.stack(pictures)))]

        encoded = tracked(in_order(encode, range(len(examples))), "Encoding", len(examples))
        self._parts = [torch.stack(column) for column in zip(*encoded, strict=True)]

    def take(self, rows: Tensor, views: Tensor | int = 0) -> Encoded:
        """These pictures, each in the given view."""
        return Encoded(*(part[rows, views].float() for part in self._parts))

    def pooled(self, rows: Tensor) -> Tensor:
        """The scene features of every view: pictures x views x channels."""
        return self._parts[1][rows].float()


@single_threaded()
def train_heads(plan: Plan, start: Trained, seed: int) -> tuple[Trained, HeldOut]:
    """Fit once for each fold to calibrate, then on everything unless a val split was given."""
    torch.manual_seed(seed)
    views = Views(start.network, plan.examples, seed)
    scores = []
    for learn, held in tracked(plan.folds, "Training"):
        network, memory = _fit(plan, start, views, learn)
        with torch.no_grad():
            batches = (views.take(rows) for rows in torch.from_numpy(held).split(256))
            scores += [network.score(batch.pooled, network.fusing(*batch)) for batch in batches]
    if len(plan.folds) > 1:
        network, memory = _fit(plan, start, views, np.arange(len(plan.examples)))
    asked = [plan.examples[row] for _, held in plan.folds for row in held]
    held_out = HeldOut.of(scores, asked, plan)
    if plan.keeps:  # The user's pictures cover too few of the classes to calibrate them all.
        old = start.calibration
        category_bias = _widened(torch.tensor(old.category_bias), len(plan.categories), 0).tolist()
        landmark_bias = _widened(torch.tensor(old.landmark_bias), len(plan.landmarks), 1).tolist()
        calibration = replace(old, category_bias=category_bias, landmark_bias=landmark_bias)
    else:
        calibration = calibrate(held_out)
    return Trained(
        network, plan.categories, plan.landmarks, calibration, start.decoder, memory
    ), held_out


def _fit(plan: Plan, start: Trained, views: Views, learn: Array) -> tuple[Network, Tensor]:
    rows = torch.from_numpy(learn)
    pooled = views.pooled(rows)
    labels = Labels.of([plan.examples[row] for row in learn])
    targets = make_targets(labels, pooled[:, 0].numpy(), plan.categories, plan.landmarks, trust=0)
    network = copy.deepcopy(start.network)
    network.heads = Heads(len(plan.categories), len(plan.landmarks))
    familiar = pooled[targets.stranger[:, 0] > 0]
    if plan.keeps:
        rehearsed = _inherit(network.heads, start)
        added = prototypes(network.direction(familiar[:, 0]), _PROTOTYPES // 8)
        network.prototypes = torch.cat([network.prototypes, added], 1)
    else:
        network.fusing = Neck()
        network.centre = familiar.mean((0, 1))
        network.prototypes = prototypes(network.direction(familiar.mean(1)), _PROTOTYPES)
    learning = nn.ModuleList([network.heads] if plan.keeps else [network.heads, network.fusing])
    network.requires_grad_(False)
    steps = int(np.clip(len(rows), 200, 2000))
    optimiser = torch.optim.AdamW(learning.requires_grad_().train().parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3 if plan.keeps else 1e-3, steps)
    for batch in _batches(balanced(targets), steps):
        hidden = network.fusing(*views.take(rows[batch], torch.randint(views.count, batch.shape)))
        loss = head_loss(network.heads(hidden), targets.take(batch))
        if plan.keeps:
            loss = loss + _REHEARSAL * head_loss(network.heads(start.memory), rehearsed)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    network.eval().requires_grad_(False)
    memory = remember(
        torch.cat([network.fusing(*views.take(part)) for part in rows.split(256)]), targets
    )
    return network, torch.cat([start.memory, memory[: _MEMORY // 8]]) if plan.keeps else memory


def _batches(weights: Tensor, steps: int) -> Tensor:
    return torch.multinomial(weights + 1e-6, steps * _BATCH, replacement=True).view(steps, _BATCH)


@torch.no_grad()
def _inherit(heads: Heads, start: Trained) -> Targets:
    """Copy the old heads into wider ones, and give what they said of the remembered pictures."""
    old = start.network.heads
    *logits, stranger = old(start.memory)
    said = [x.softmax(1) for x in logits] + [torch.cat([-stranger, stranger], 1).sigmoid()]
    targets = []
    # Every head but the first ends with `none` or the rejected class, which stays last.
    for before, after, shares, tail in zip(
        old.children(), heads.children(), said, (0, 1, 1, 1, 1), strict=True
    ):
        assert isinstance(before, nn.Linear) and isinstance(after, nn.Linear)
        after.weight.copy_(_widened(before.weight, after.out_features, tail))
        after.bias.copy_(_widened(before.bias, after.out_features, tail))
        targets.append(_widened(shares.T, max(after.out_features, shares.shape[1]), tail).T)
    return Targets(*targets)


def _widened(rows: Tensor, count: int, tail: int) -> Tensor:
    """Rows of zeros put in before the last `tail` rows, to make `count` in all."""
    cut = len(rows) - tail
    return torch.cat([rows[:cut], rows.new_zeros(count - len(rows), *rows.shape[1:]), rows[cut:]])
