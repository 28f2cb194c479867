import numpy as np
import pytest

import lightfield as lf
from lightfield.rendering import Aperture


@pytest.mark.parametrize(
    ("shape", "area"), [("square", 1), ("circle", np.pi / 4), ("diamond", 0.5), ("ring", 0.42)]
)
def test_shapes_have_their_area(shape, area):
    field = lf.LightField(np.zeros((41, 41, 1, 1)))
    passed = Aperture(0.8, shape).transmission(field)
    assert passed.mean() == pytest.approx(0.64 * area, rel=0.06)


def test_a_pinhole_blends_the_views_around_it():
    field = lf.LightField(np.arange(9.0).reshape(3, 3, 1, 1))
    pinhole = Aperture(0, center=(0.25, -1))
    assert lf.refocus(field, 0, aperture=pinhole).item() == pytest.approx(1.25)


@pytest.mark.parametrize("aperture", [-1, np.nan, np.ones((2, 2)), np.zeros((3, 3))])
def test_bad_apertures_are_refused(aperture):
    with pytest.raises(lf.InputError, match="aperture"):
        lf.refocus(lf.LightField(np.zeros((3, 3, 4, 4))), 0, aperture=aperture)
