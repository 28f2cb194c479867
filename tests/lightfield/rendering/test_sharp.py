import numpy as np
import pytest

import lightfield as lf
from tests.lightfield.depth.scenes import card_before_wall
from tests.scenes import textured_plane


def test_a_field_gives_the_centre_view_with_less_noise_and_no_halo():
    clean, _ = card_before_wall()
    noise = np.random.default_rng(0).normal(0, 0.02, clean.shape)
    errors = lf.all_in_focus(lf.LightField(clean.views + noise)) - clean.center_view
    assert errors.std() < 0.008
    assert abs(errors).max() < 0.08


def test_an_even_grid_is_sharper_than_its_centre_view():
    image = lf.all_in_focus(textured_plane(2, views=(4, 4)), disparity=np.full((48, 64), 2))
    np.testing.assert_allclose(image, textured_plane(0).center_view, atol=1e-4)


def test_a_stack_gives_something_sharper_than_any_slice():
    field, _ = card_before_wall()
    images = lf.focal_stack(field, [-1, 0, 1]).images
    error = abs(lf.all_in_focus(lf.FocalStack(images)) - field.center_view).mean()
    assert error < abs(images - field.center_view).mean(axis=(1, 2, 3)).min() / 2


@pytest.mark.parametrize(
    "source",
    [
        lf.LightField(np.zeros((3, 3, 8, 8))),
        lf.LightField(np.zeros((1, 1, 8, 8))),
        lf.FocalStack(np.zeros((2, 8, 8))),
    ],
)
def test_black_stays_black(source):
    np.testing.assert_array_equal(lf.all_in_focus(source), np.zeros((8, 8, 1)))
