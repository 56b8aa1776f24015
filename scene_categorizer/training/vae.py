"""The decoder, and the VAE paper's own encoder."""

from itertools import pairwise

from torch import Tensor, nn

PAPER_WIDTHS = (32, 64, 128, 256, 512)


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
