"""The parts of the DIP-VAE that only training and `explain` use: its decoder and its loss."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.training.network import LATENT

REDRAWN = ResizeTransform(56, 32)
"""The size at which the decoder draws."""
_RECONSTRUCTION, _DIVERGENCE, _DIP_DIAGONAL, _DIP_OFF_DIAGONAL = 15, 5e-4, 5e-4, 1e-4
"""The loss's weights, which are small beside those of the labels and the teachers."""


class Decoder(nn.Module):
    """A latent to a picture of values from 0 to 1, doubling the size at each step of `widths`."""

    def __init__(
        self, latent: int, grid: tuple[int, int], widths: tuple[int, ...], normalised: bool = False
    ) -> None:
        super().__init__()
        self._shape = (widths[0], *grid)
        self.spread = nn.Linear(latent, widths[0] * grid[0] * grid[1])
        layers: list[nn.Module] = []
        for before, after in pairwise((*widths, 3)):
            layers += [nn.BatchNorm2d(before)] if normalised else []
            layers += [nn.LeakyReLU(), nn.ConvTranspose2d(before, after, 4, 2, 1)]
        self.grow = nn.Sequential(*layers, nn.Sigmoid())

    def forward(self, latent: Tensor) -> Tensor:
        picture: Tensor = self.grow(self.spread(latent).reshape(-1, *self._shape))
        return picture


class DipVae(nn.Module):
    """The posterior's variance and the decoder, for a latent mean that the classifier computes."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.log_variance = nn.Linear(channels, LATENT)
        self.decoder = Decoder(LATENT, (REDRAWN.height // 8, REDRAWN.width // 8), (48, 32, 16))

    def forward(self, pooled: Tensor, mean: Tensor, plain: Tensor) -> Tensor:
        """The loss for redrawing `plain`, which is uint8 with channels last."""
        with torch.autocast(mean.device.type, enabled=False):
            mean, log_variance = mean.float(), (self.log_variance(pooled.float()) - 2).clamp(-8, 2)
            redrawn = self.decoder(sample(mean, log_variance))
            return (
                _RECONSTRUCTION * functional.mse_loss(redrawn, plain.permute(0, 3, 1, 2) / 255)
                + _DIVERGENCE * divergence(mean, log_variance).mean()
                + dip_penalty(mean, log_variance, _DIP_DIAGONAL, _DIP_OFF_DIAGONAL)
            )


def sample(mean: Tensor, log_variance: Tensor) -> Tensor:
    """A draw from the posterior that gradients pass through."""
    return mean + torch.randn_like(mean) * (log_variance / 2).exp()


def divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """The posterior's KL divergence from the standard normal prior, for each picture."""
    return (mean.square() + log_variance.exp() - 1 - log_variance).sum(1) / 2


def dip_penalty(mean: Tensor, log_variance: Tensor, diagonal: float, off_diagonal: float) -> Tensor:
    """DIP-VAE-II: how far the covariance of the latent over the batch is from the identity."""
    covariance = mean.T.cov(correction=0) + log_variance.exp().mean(0).diag()
    variances = covariance.diagonal()
    across = covariance.square().sum() - variances.square().sum()
    return off_diagonal * across + diagonal * (variances - 1).square().sum()
