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


@pytest.mark.parametrize(
    "optics", ["50 mm lens", None, {"lens": "50 mm"}, {"focal_length": 1}, [1]]
)
def test_a_users_own_optics_entry_is_no_geometry(optics):
    assert lf.LightField(np.zeros((1, 1, 2, 2)), metadata={"optics": optics}).optics is None


def test_given_optics_put_zero_disparity_at_the_plane_of_focus():
    field = lf.LightField(np.zeros((1, 1, 2, 2)))

    focused, parallel = (field.with_optics(f"50,10,1,{focus}").optics for focus in (2.5, "inf"))

    np.testing.assert_allclose(focused.distance([0, 3]), [2.5, 1])
    np.testing.assert_allclose(parallel.distance([0, 5]), [np.inf, 1])
    assert field.optics is None


@pytest.mark.parametrize("text", ["50 mm lens", "50,10,1", "50,0,1,2", "50,10,1,nan"])
def test_impossible_optics_are_refused(text):
    with pytest.raises(lf.InputError, match=r"four numbers|above zero"):
        lf.Optics.parse(text)


def test_a_crop_is_a_copy_that_remembers_its_place():
    views = np.random.default_rng(0).random((5, 3, 8, 10, 1), np.float32)
    field = lf.LightField(views, views[..., 0, 0, 0])

    part = field.crop(views=3, region=(2, 1, 6, 5)).crop(region=(1, 2, 4, 3))

    np.testing.assert_array_equal(part.views, views[1:4, :, 3:6, 3:7])
    np.testing.assert_array_equal(part.view_weights, field.view_weights[1:4])
    assert part.pixel_weights is None
    assert part.metadata == {"crop": {"x": 3, "y": 3, "width": 10, "height": 8}}
    assert not np.shares_memory(field.crop().views, views)


@pytest.mark.parametrize(
    "region", [(-1, 0, 2, 2), (0, 0, 0, 2), (0, 3, 2, 2), (0.5, 0, 2, 2), (1, 2)]
)
def test_a_region_must_be_a_box_in_the_picture(region):
    with pytest.raises(lf.InputError, match="region"):
        lf.LightField(np.zeros((1, 1, 4, 6))).crop(region=region)
