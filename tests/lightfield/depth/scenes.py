import numpy as np

import lightfield as lf
from tests.scenes import textured_plane


def card_before_wall(near=1, far=-1, views=(7, 7), shape=(64, 80)):
    """A textured card before a textured wall, and the true disparity. Both must be whole."""
    card = textured_plane(near, views=views, shape=shape, channels=3, seed=1).views
    wall = textured_plane(far, views=views, shape=shape, channels=3, seed=2).views
    du, dv, y, x = np.indices((*views, *shape))
    y, x = y + near * (du - views[0] // 2), x + near * (dv - views[1] // 2)
    covered = (abs(y - 32) < 14) & (abs(x - 36) < 16)
    field = lf.LightField(np.where(covered[..., None], card * [1.3, 0.8, 0.5], wall))
    return field, np.where(covered[views[0] // 2, views[1] // 2], near, far)
