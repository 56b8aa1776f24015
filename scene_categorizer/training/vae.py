"""The decoder, and the VAE paper's own encoder."""

from itertools import pairwise

from torch import Tensor, nn


class Decoder(nn.Module):
    """A latent to a picture of values from 0 to 1, doubling the size at each step of `widths`."""

    def __init__(self, latent: int, grid: tuple[int, int], widths: tuple[int, ...]) -> None:
        super().__init__()
        self._shape = (widths[0], *grid)
        self.spread = nn.Linear(latent, widths[0] * grid[0] * grid[1])
        layers: list[nn.Module] = []
        for before, after in pairwise((*widths, 3)):
            layers += [nn.LeakyReLU(), nn.ConvTranspose2d(before, after, 4, 2, 1)]
        self.grow = nn.Sequential(*layers, nn.Sigmoid())

    def forward(self, latent: Tensor) -> Tensor:
        picture: Tensor = self.grow(self.spread(latent).reshape(-1, *self._shape))
        return picture
