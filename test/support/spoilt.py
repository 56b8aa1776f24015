"""Spoilt views, made in other ways than those of training."""

import cv2
import numpy as np


def _painted(rows, columns, colour):
    def spoil(picture, _random):
        picture, (height, width) = picture.copy(), picture.shape[:2]
        top, bottom, left, right = (np.r_[rows, columns] * [height, height, width, width]).astype(
            int
        )
        picture[top:bottom, left:right] = colour
        return picture

    return spoil


def _mud(picture, random):
    picture, (height, width) = picture.copy(), picture.shape[:2]
    for x, y, size in random.random((25, 3)):
        centre = int(x * width), int(y * height)
        cv2.circle(picture, centre, int(height * (0.05 + 0.13 * size)), (84, 66, 45), -1)
    return picture


SPOILERS = {
    "nothing": lambda picture, _: picture,
    "top half white": _painted((0, 0.5), (0, 1), 255),
    "left half black": _painted((0, 1), (0, 0.5), 0),
    "mud": _mud,
    "defocus": lambda picture, _: cv2.blur(picture, (len(picture) // 12,) * 2),
}


def outcomes(categorizer, pictures, labels, spoil):
    """The shares that are right, refused, and wrong with a confidence of 0.8 or more."""
    random = np.random.default_rng(0)
    answers = [categorizer(spoil(picture, random)) for picture in pictures]
    right = np.array([answer.category for answer in answers]) == labels
    refused = np.array([answer.unknown or not answer.usable for answer in answers])
    sure = np.array([answer.confidence >= 0.8 for answer in answers])
    return right.mean(), refused.mean(), (sure & ~right & ~refused).mean()
