import numpy as np
import pytest

import lightfield as lf
from tests.lightfield.depth.scenes import card_before_wall
from tests.scenes import textured_plane

render_view = lf.rendering.render_view


@pytest.mark.parametrize(("x", "y"), [(3, 0), (-2, 3), (0, -4)])
def test_a_viewpoint_beyond_the_grid_matches_the_true_view(x, y):
    wide, disparity = card_before_wall(views=(9, 9))
    field = lf.LightField(wide.views[2:7, 2:7])

    picture = render_view(field, (x, y), disparity=disparity)

    error = np.abs(picture - wide.views[4 + y, 4 + x]).max(axis=2)[6:-6, 6:-6]
    # What remains is beside the card, where no real view saw the wall.
    assert np.mean(error > 0.02) < 0.12
    assert np.median(error) < 1e-3


def test_a_pinhole_keeps_the_card_out_of_the_wall_beside_it():
    field, disparity = card_before_wall()
    picture = render_view(field, disparity=disparity)
    assert np.abs(picture - field.center_view)[20:44, 54:60].max() < 0.01


@pytest.mark.parametrize("aperture", [0.3, 0.6, 1, 2])
def test_a_point_blurs_to_a_smooth_disc_of_the_right_size(aperture):
    y, x = np.indices((81, 81)) - 40
    views = np.ones((9, 9, 1, 1)) * np.exp(-(x**2 + y**2) / 2) / (2 * np.pi)

    blur = render_view(lf.LightField(views), focus=1.5, aperture=aperture, disparity=0 * x)[..., 0]

    radius = 1.5 * 4.5 * aperture
    assert blur.sum() == pytest.approx(1, abs=0.01)
    # A disc's variance along one axis is a quarter of its radius squared.
    assert (blur * x**2).sum() - 1 == pytest.approx(radius**2 / 4, rel=0.2)
    if aperture >= 1:
        inside = blur[np.hypot(x, y) < 0.5 * radius]
        assert np.ptp(inside) < 0.05 * inside.mean()


def test_a_range_of_focus_keeps_both_its_ends_sharp():
    field, disparity = card_before_wall()
    picture = render_view(field, focus=(-1, 1), aperture=2, disparity=disparity)
    error = np.abs(picture - field.center_view)
    assert max(error[24:40, 26:46].max(), error[2:10, 62:78].max()) < 0.01


@pytest.mark.parametrize(
    "options",
    [{"aperture": -1}, {"focus": (1, 0)}, {"focus": np.nan}, {"viewpoint": (99, 0)}],
)
def test_impossible_cameras_are_refused(options):
    with pytest.raises(lf.InputError):
        render_view(textured_plane(0), disparity=np.zeros((48, 64)), **options)
