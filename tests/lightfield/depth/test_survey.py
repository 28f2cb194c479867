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
