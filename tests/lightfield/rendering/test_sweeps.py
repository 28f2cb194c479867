import numpy as np

import lightfield as lf
from tests.lightfield.depth.scenes import card_before_wall


def test_the_focus_sweeps_from_the_farthest_surface_to_the_nearest():
    stack = lf.rendering.focus_sweep(card_before_wall(2, -1)[0], frames=4)
    np.testing.assert_allclose(stack.disparities, [-1, 0, 1, 2], atol=0.1)


def test_the_chosen_plane_stands_still_while_the_rest_moves():
    frames = lf.rendering.parallax_sweep(card_before_wall()[0], frames=6, disparity=1)
    change = frames.std(axis=0)
    assert change[24:40, 26:46].max() < 1e-3
    assert change[4:12, 60:76].mean() > 0.03
