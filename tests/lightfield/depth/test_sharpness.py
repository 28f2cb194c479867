import numpy as np

import lightfield as lf

from .scenes import card_before_wall


def test_each_surface_is_sharpest_in_its_own_slice_whatever_the_brightness():
    images = lf.focal_stack(card_before_wall()[0], [-2, -1, 0, 1, 2]).images
    stack = lf.FocalStack(images * np.reshape([3, 0.5, 2, 1, 4], (5, 1, 1, 1)))
    index = lf.depth.sharpest_slice(stack)
    np.testing.assert_allclose([index[32, 36], index[8, 70]], [3, 1], atol=0.1)
    assert lf.depth.slice_at(stack, 36, 32) == 3
