import io

import numpy as np
import pytest
from PIL import Image

import lightfield as lf


@pytest.mark.parametrize(("dtype", "full"), [("u1", 255), ("u2", 65535), (">u2", 65535), ("f8", 1)])
def test_samples_become_float32_with_a_channel_axis(dtype, full):
    field = lf.LightField(np.full((2, 3, 4, 10), full, dtype)[..., ::2])
    assert (field.shape, field.views.dtype) == ((2, 3, 4, 5, 1), np.float32)
    assert field.views.flags.c_contiguous
    assert (np.asarray(field) == 1).all()


def test_float32_is_not_copied():
    views = np.zeros((2, 2, 4, 4, 3), np.float32)
    assert np.shares_memory(lf.LightField(views).views, views)


@pytest.mark.parametrize(
    ("views", "weights", "cause"),
    [
        (np.zeros((4, 4, 3)), None, "shape"),
        (np.zeros((2, 2, 4, 4, 2)), None, "1 or 3 channels"),
        (np.zeros((2, 0, 4, 4)), None, "shape"),
        (np.zeros((2, 2, 4, 4), complex), None, "real numbers"),
        (np.full((2, 2, 4, 4), np.nan), None, "NaN"),
        (np.zeros((2, 2, 4, 4)), np.ones((3, 2)), "weights have shape"),
        (np.zeros((2, 2, 4, 4)), np.zeros((2, 2)), "not all zero"),
        (np.zeros((2, 2, 4, 4)), [[1, 1], [1, -1]], "not negative"),
    ],
)
def test_bad_arrays_are_refused(views, weights, cause):
    with pytest.raises(lf.InputError, match=cause):
        lf.LightField(views, weights)


def test_the_centre_of_an_even_grid_lies_between_views():
    field = lf.LightField(np.arange(12.0).reshape(3, 4, 1, 1))
    assert field.center_view.item() == 5.5
    assert [list(axis) for axis in field.view_offsets] == [[-1, 0, 1], [-1.5, -0.5, 0.5, 1.5]]


def test_weights_are_kept_by_view_or_by_pixel():
    views, by_pixel = np.zeros((1, 2, 2, 2)), np.reshape([1, 1, 1, 1, 1, 0, 0, 0], (1, 2, 2, 2))
    plain, detailed = lf.LightField(views, [[1, 0.25]]), lf.LightField(views, by_pixel)
    assert plain.view_weights.tolist() == detailed.view_weights.tolist() == [[1, 0.25]]
    assert plain.weights.shape == views.shape
    assert plain.pixel_weights is None
    np.testing.assert_array_equal(detailed.pixel_weights, by_pixel)


def test_distance_follows_the_stereo_formula():
    optics = lf.Optics(focal_length=0.05, pixel_size=1e-5, baseline=0.001, infinity_disparity=-1)
    np.testing.assert_allclose(optics.distance([4, 0, -1, -2]), [1, 5, np.inf, np.inf])


def test_a_stack_needs_one_disparity_for_each_slice():
    with pytest.raises(lf.InputError, match="3 slices"):
        lf.FocalStack(np.zeros((3, 4, 4)), [0, 1])


@pytest.mark.parametrize(
    ("thing", "size"),
    [
        (lf.LightField(np.full((3, 3, 4, 6), 0.216)), (6, 4)),
        (lf.FocalStack(np.full((5, 4, 6, 3), 0.216)), (18, 4)),
    ],
)
def test_notebooks_show_srgb_pictures(thing, size):
    picture = Image.open(io.BytesIO(thing._repr_png_()))
    assert (picture.size, picture.getpixel((0, 0))) == (size, (128, 128, 128))
