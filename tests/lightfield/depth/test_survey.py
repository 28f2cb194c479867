import numpy as np
import pytest

import lightfield as lf
from lightfield.depth.aperture import lit_aperture
from lightfield.depth.network import shears_between
from lightfield.depth.star import make_star
from lightfield.depth.survey import survey, with_thin_things
from tests.scenes import textured_plane

from .scenes import card_before_wall


def test_the_range_holds_the_scene_and_little_more():
    field, _ = card_before_wall(2, -1)
    aperture, (far, near) = survey(field, lit_aperture(field))
    assert -1.8 < far < -1.2
    assert 2.2 < near < 2.8
    assert np.abs(aperture.spokes()).max() == 3


@pytest.mark.parametrize(("brightness", "nearest"), [(0, 1.5), (1, 3.25)])
def test_shears_are_added_for_a_wire_in_front(brightness, nearest):
    views = textured_plane(0, views=(9, 9)).views.copy()
    v, u, y, x = np.indices(views.shape[:4])
    wire = x + 3 * (u - 4) == (y + 3 * (v - 4)) // 3 + 20
    views[wire] += brightness * (1 - views[wire])
    field = lf.LightField(views)
    aperture = lit_aperture(field)
    star = make_star(field, aperture, aperture.spokes())
    assert with_thin_things(star, shears_between(-1.5, 1.5))[-1] == nearest


@pytest.mark.parametrize("disparity", [0, 1, -30])
def test_a_fine_texture_that_fades_when_shrunk_gives_a_sane_range(disparity):
    texture = np.random.default_rng(0).random((560, 560), np.float32)
    corners = 30 + disparity * np.arange(-1, 2)
    field = lf.LightField([[texture[y : y + 500, x : x + 500] for x in corners] for y in corners])
    _, (far, near) = survey(field, lit_aperture(field))
    assert disparity - 16 < far < disparity < near < disparity + 16  # Two pixels of the copy.
