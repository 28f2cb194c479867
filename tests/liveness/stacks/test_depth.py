import numpy as np
import pytest

import lightfield as lf
from liveness.stacks import measure_depth, nose_slice
from liveness.stacks.sweep import EYE_DISTANCE
from tests.liveness.stacks.scenes import PLANE, compressed, cut_out, slices

FINE = np.linspace(-0.8, 0.8, 21)


def test_planes_are_the_blur_that_the_aperture_makes():
    field, face = cut_out("flat")
    blur = (FINE - PLANE) * np.arange(7).std() * EYE_DISTANCE / face.eye_distance

    planes = measure_depth(lf.FocalStack(slices(field, FINE)), face).sweep.planes

    np.testing.assert_allclose(planes, blur, rtol=0.1, atol=0.02)


@pytest.mark.parametrize("order", [1, -1])
def test_the_wall_tells_near_from_far(order):
    field, face = cut_out("head")

    assert measure_depth(lf.FocalStack(slices(field, FINE[::order])), face).nearer == order


def test_the_nose_slice_is_not_the_middle_one_that_bilinear_shifts_spare():
    field, face = cut_out("flat")
    planes = FINE * 1.25
    views = lf.shear(field, PLANE - planes[11]).views
    images = slices(lf.LightField(views), planes, bilinear=True)
    detail = np.diff(images[:, 80:180, 90:190], 2).std(axis=(1, 2))
    assert detail.argmax() == 10

    assert nose_slice(lf.FocalStack(compressed(images)), face) == 11


def test_the_nose_slice_counts_in_the_order_given():
    field, face = cut_out("head")
    planes = np.array([0.9, -0.5, 0.25, 0.55, -0.1])

    assert nose_slice(lf.FocalStack(slices(field, planes), planes), face) == 2


def test_a_sweep_that_turns_back_is_followed_one_way():
    field, face = cut_out("head")
    planes = np.r_[FINE[::2], FINE[-2::-2]]

    followed = planes[measure_depth(lf.FocalStack(slices(field, planes)), face).sweep.slices]

    assert np.ptp(followed) > 1.4
    assert len(followed) < 15
