"""The VAE paper's own encoder, and the eight objectives that it compares."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scene_categorizer.training.vae import dip_penalty, divergence, sample

PAPER_WIDTHS = (32, 64, 128, 256, 512)
_PIXEL_VARIANCE = 0.02


class PaperEncoder(nn.Module):
    """Five strided blocks from a square picture of values from 0 to 1 to a posterior."""

    def __init__(self, side: int, latent: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in pairwise((3, *PAPER_WIDTHS)):
            layers += [nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.LeakyReLU()]
        self.shrink = nn.Sequential(*layers, nn.Flatten())
        self.mean = nn.Linear(PAPER_WIDTHS[-1] * (side // 32) ** 2, latent)
        self.log_variance = nn.Linear(self.mean.in_features, latent)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        features = self.shrink(pictures)
        return self.mean(features).float(), self.log_variance(features).float().clamp(-10, 4)


def discrepancy(one: Tensor, other: Tensor) -> Tensor:
    """The maximum mean discrepancy between two sets of latents, by an inverse quadric kernel."""

    def kernel(a: Tensor, b: Tensor) -> Tensor:
        width = 2 * a.shape[1]
        return (width / (width + (a[:, None] - b).square().sum(2))).mean()

    return kernel(one, one) + kernel(other, other) - 2 * kernel(one, other)


class Batch(NamedTuple):
    """Pictures, the encoder's two outputs for them, and the decoder."""

    pictures: Tensor
    mean: Tensor
    log_variance: Tensor
    decode: Callable[[Tensor], Tensor]
    perceive: Callable[[Tensor], Tensor]
    """A fixed network's features, for the deep-feature-consistent loss."""

    def redrawn(self) -> Tensor:
        """The pictures through a draw from the posterior."""
        return self.decode(sample(self.mean, self.log_variance))

    def misfit(self, redrawn: Tensor) -> Tensor:
        """The negative log-likelihood of each picture, up to a constant."""
        return (redrawn - self.pictures).square().sum((1, 2, 3)) / (2 * _PIXEL_VARIANCE)

    def cost(self) -> Tensor:
        """The mean divergence from the prior."""
        return divergence(self.mean, self.log_variance).mean()


def vanilla(batch: Batch) -> Tensor:
    """The negative evidence lower bound (Kingma and Welling)."""
    return batch.misfit(batch.redrawn()).mean() + batch.cost()


def beta(batch: Batch) -> Tensor:
    """The prior counts four times (Higgins et al.)."""
    return vanilla(batch) + 3 * batch.cost()


def choices(mean: Tensor) -> Tensor:
    """The latent read as logits of choices among eight, as log-probabilities."""
    return mean.view(len(mean), -1, 8).log_softmax(2)


def categorical(batch: Batch) -> Tensor:
    """Discrete latents through the Gumbel softmax (Jang et al.)."""
    chances = choices(batch.mean)
    drawn = torch.nn.functional.gumbel_softmax(chances, tau=0.5).flatten(1)
    cost = (chances.exp() * (chances + math.log(chances.shape[2]))).sum((1, 2))
    return torch.mean(batch.misfit(batch.decode(drawn)) + cost)


def dfc(batch: Batch) -> Tensor:
    """The reconstruction must also have the picture's deep features (Hou et al.)."""
    redrawn, wanted = batch.redrawn(), batch.perceive(batch.pictures).detach()
    unlike = (batch.perceive(redrawn) - wanted).square().mean() / wanted.var()
    return batch.misfit(redrawn).mean() + 0.1 * redrawn[0].numel() * unlike + batch.cost()


def dip(batch: Batch) -> Tensor:
    """The latent's dimensions are kept uncorrelated (Kumar et al.)."""
    return vanilla(batch) + dip_penalty(batch.mean, batch.log_variance, 1.0, 0.5)


def info(batch: Batch) -> Tensor:
    """The latents as a whole, more than each posterior, must match the prior (Zhao et al.)."""
    latent = sample(batch.mean, batch.log_variance)
    apart = discrepancy(latent, torch.randn_like(latent))
    return batch.misfit(batch.decode(latent)).mean() + 0.2 * batch.cost() + 2000 * apart


def log_cosh(batch: Batch) -> Tensor:
    """Squared error for small differences, absolute error for large ones (Chen et al.)."""
    error = 10 * (batch.redrawn() - batch.pictures)
    misfit = (torch.logaddexp(error, -error) - math.log(2)).sum((1, 2, 3)) / (100 * _PIXEL_VARIANCE)
    return misfit.mean() + batch.cost()


def miwae(batch: Batch, estimates: int = 2, draws: int = 2) -> Tensor:
    """The mean of several importance-weighted bounds (Rainforth et al.)."""

    def log_weight() -> Tensor:
        latent = sample(batch.mean, batch.log_variance)
        surprise = (latent - batch.mean).square() / batch.log_variance.exp() + batch.log_variance
        return (surprise - latent.square()).sum(1) / 2 - batch.misfit(batch.decode(latent))

    weights = torch.stack([log_weight() for _ in range(estimates * draws)])
    return math.log(draws) - weights.view(estimates, draws, -1).logsumexp(1).mean()


OBJECTIVES: dict[str, Callable[[Batch], Tensor]] = {
    objective.__name__: objective
    for objective in (vanilla, beta, categorical, dfc, dip, info, log_cosh, miwae)
}
