import numpy as np
import pytest

import lightfield as lf

RAMP = np.tile(np.linspace(-1, 1, 201, dtype=np.float32), (10, 1))


def test_the_picture_runs_from_dark_far_to_yellow_near_despite_strays():
    disparity = RAMP.copy()
    disparity[4, 100] = 50
    depth = lf.DisparityMap(disparity, np.ones_like(RAMP))
    assert depth.limits == pytest.approx((-1, 1), abs=0.03)
    assert depth.picture()[0, [0, -1]].tolist() == [[68, 1, 84], [253, 231, 37]]
    assert depth._repr_png_().startswith(b"\x89PNG")
    assert depth.at(100, 4) == pytest.approx(0, abs=0.011)


def test_a_point_outside_is_refused():
    with pytest.raises(lf.InputError, match="outside the 201 x 10"):
        lf.DisparityMap(RAMP, RAMP).at(5, 10)


def test_distances_grow_less_certain_towards_infinity():
    optics = lf.Optics(0.05, 1e-5, 0.001, -1, uncertainty=0.2)
    metres, error = lf.DisparityMap(RAMP, RAMP, optics).distance()
    np.testing.assert_allclose(metres[0, [0, 1, 200]], [np.inf, 500, 2.5], rtol=1e-4)
    np.testing.assert_allclose(error[0, [0, 1, 200]], [np.inf, 1005, 0.5], rtol=2e-3)


def test_distances_need_the_camera():
    with pytest.raises(lf.InputError, match="geometry"):
        lf.DisparityMap(RAMP, RAMP).distance()
