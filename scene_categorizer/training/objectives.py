"""The terms that a VAE's objective is made of."""

import torch
from torch import Tensor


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
