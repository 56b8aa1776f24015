import cv2
import numpy as np
import pytest

from scene_categorizer import SceneError
from scene_categorizer.perception.decode import decode
from scene_categorizer.perception.depth import BitDepth
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.sources.pictures import read_picture
from support.bags import town
from support.cameras import encode

NOISE = np.random.default_rng(0).normal(0, 5, (360, 640, 3))


def test_the_answer_is_the_same_however_the_array_is_laid_out(categorizer):
    observation = categorizer(town())
    assert (
        observation.category,
        observation.usable,
        observation.unknown,
        observation.descriptor.shape,
    ) == (
        "urban",
        True,
        False,
        (128,),
    )
    assert sum(observation.probabilities) == pytest.approx(1)
    rgba = cv2.cvtColor(town(), cv2.COLOR_RGB2RGBA)
    for layout in (town()[..., ::-1].copy()[..., ::-1], np.asfortranarray(town()), rgba[..., :3]):
        assert categorizer(layout).confidence == observation.confidence


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (2160, 3840)])
def test_any_size_is_taken(categorizer, shape):
    assert not categorizer(np.zeros((*shape, 3), np.uint8)).usable


@pytest.mark.parametrize(
    "wrong", [np.zeros((4, 4), np.uint8), np.zeros((4, 4, 3)), np.zeros((0, 4, 3), np.uint8), None]
)
def test_other_arrays_are_refused(categorizer, wrong):
    with pytest.raises(SceneError, match="The picture is"):
        categorizer(wrong)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda p: NOISE + 8,
        lambda p: p * 4.0 + 220,
        lambda p: cv2.GaussianBlur(p, (0, 0), 40) * [0.6, 0.3, 0.2] + NOISE,
    ],
    ids=["black", "blinded", "covered"],
)
def test_a_picture_that_says_nothing_is_unusable_and_not_unknown(categorizer, spoil):
    observation = categorizer(spoil(town()).clip(0, 255).astype(np.uint8))
    assert (
        observation.usable,
        observation.unknown,
        observation.category,
        observation.unknown_score,
    ) == (False, False, "", 0)


def test_encodings_give_the_answer_that_rgb_gives(categorizer, stills):
    pictures = [
        read_picture(e.path, ResizeTransform(640, 360)) for e in stills if e.split == "val"
    ][::9]
    expected = [categorizer(picture).category for picture in pictures]
    for encoding in ("bayer_rggb8", "bayer_gbrg16", "yuyv", "nv12", "nv24", "bgra16"):
        frames = (encode(picture, encoding, bits=12) for picture in pictures)
        answers = [
            categorizer(BitDepth(12).to_bytes(decode(f, categorizer.transform))).category
            for f in frames
        ]
        assert np.mean(np.equal(answers, expected)) >= 0.93, encoding
