import cv2
import numpy as np
import pytest
from scipy import ndimage

import lightfield as lf
from liveness.presentation import Presentation
from liveness.variation import slices_vary, views_vary
from tests.liveness.sculpted import SHEETS, photograph
from tests.liveness.stacks.scenes import compressed

COPIES = {
    "noise": lambda image, rng: rng.normal(image, rng.uniform(0.002, 0.02)),
    "gain": lambda image, rng: rng.normal(image, 0.003) * rng.uniform(0.7, 1.3),
    "offset": lambda image, rng: image + rng.uniform(0, 0.03),
    "whole pixels": lambda image, rng: np.roll(image, rng.integers(-4, 5, 2), (0, 1)),
    "bilinear": lambda image, rng: ndimage.shift(image, rng.uniform(-3, 3, 2), order=1),
    "spline": lambda image, rng: ndimage.shift(image, rng.uniform(-3, 3, 2), mode="nearest"),
}


@pytest.fixture(scope="module")
def portrait():
    field, face = photograph(views=(1, 1), noise=0)
    return field.center_view[..., 0], face.box


@pytest.mark.parametrize("copy", COPIES)
def test_copies_of_one_picture_do_not_vary(portrait, copy):
    (image, box), rng = portrait, np.random.default_rng(0)
    copies = np.array([COPIES[copy](image, rng) for _ in range(9)], np.float32)[..., None]

    assert not slices_vary(copies, box)
    assert not slices_vary(copies[:2], box)
    assert not views_vary(lf.LightField(copies.reshape(3, 3, *copies.shape[1:])), box)


def test_one_pixel_of_defocus_shows_through_jpeg_and_changing_brightness(portrait):
    image, box = portrait
    slices = [cv2.GaussianBlur(image, (0, 0), 0.01 + abs(step)) for step in np.linspace(-1, 1, 9)]

    assert slices_vary(compressed(np.array(slices))[..., None], box)


def test_a_heads_views_vary_and_a_tilted_prints_do_not():
    (head, face), (sheet, _) = photograph(noise=0.02), photograph(SHEETS["tilted"], noise=0.02)

    assert views_vary(head, face.box)
    assert not views_vary(sheet, face.box)


@pytest.mark.parametrize("images", [np.zeros((3, 90, 90, 1)), np.ones((3, 4, 4, 1))])
def test_blank_and_tiny_pictures_do_not_vary(images):
    assert not slices_vary(images.astype(np.float32), (0, 0, 90, 90))


def test_the_pair_of_a_small_head_varies():
    shown = Presentation(*photograph(width=90)).as_pair()

    assert slices_vary(shown.images, shown.face.box)
