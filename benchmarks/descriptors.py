"""The descriptors that the VAE paper compares with."""

import cv2
import numpy as np
import timm
import torch
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from scene_categorizer.training.network import NetVlad


def to_tensor(pictures):
    return torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255


def phog(pictures):
    """Histograms of 60 orientations along edges, over 1 + 4 + 16 cells: 1,260 numbers."""
    rows = []
    for picture in pictures:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        dx, dy = cv2.spatialGradient(grey)
        y, x = np.nonzero(cv2.Canny(dx, dy, 60, 150))
        slope = dx[y, x] + 1j * dy[y, x]
        cell = 4 * (4 * y // len(grey)) + 4 * x // grey.shape[1]
        orientation = (np.angle(slope) * 30 / np.pi % 60).astype(int) % 60
        fine = np.bincount(60 * cell + orientation, np.abs(slope), 960)
        levels = fine.reshape(16, 60).sum(0), fine.reshape(2, 2, 2, 2, 60).sum((1, 3)).ravel(), fine
        rows.append(np.concatenate(levels) / (fine.sum() + 1e-9))
    return np.array(rows)


class ImageNetVlad:
    """NetVLAD with k-means centres on ResNet-18's third stage: 16 x 256 numbers."""

    def __init__(self, pictures):
        self._trunk = timm.create_model(
            "resnet18.a1_in1k", pretrained=True, features_only=True, out_indices=[3]
        ).eval()
        local = self._local(pictures[:: len(pictures) // 200 + 1]).permute(0, 2, 3, 1).flatten(0, 2)
        centres = torch.from_numpy(
            KMeans(16, random_state=0).fit(normalize(local)).cluster_centers_
        ).float()
        self._vlad = NetVlad(256, 16).requires_grad_(False)
        self._vlad.centres.copy_(centres)
        self._vlad.assign.copy_(30 * torch.nn.functional.normalize(centres))
        self._principal = PCA(128, whiten=True, random_state=0).fit(self(pictures[::2]))

    @torch.no_grad()
    def _local(self, pictures):
        return self._trunk((to_tensor(pictures) - 0.45) / 0.225)[0]

    def __call__(self, pictures):
        return np.vstack(
            [self._vlad(self._local(pictures[at : at + 32])) for at in range(0, len(pictures), 32)]
        )

    def cropped(self, pictures):
        """The paper's NetVLAD is whitened, so its first 128 numbers are the principal ones."""
        return normalize(self._principal.transform(self(pictures)))
