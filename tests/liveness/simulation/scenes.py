from dataclasses import replace

import numpy as np
from scipy import ndimage

from liveness.simulation import Figure, compose

GREY = np.full((8, 8, 3), 0.18, np.float32)


def scene_of(portrait, camera, width=130, **figure):
    figures = [Figure(portrait, (96, 80), width, **figure)]
    return compose(replace(camera, shape=(192, 192)), figures, GREY, np.random.default_rng(0))


def disparity_where(views, mask):
    """The least-squares horizontal disparity of grey views, for parallax well under a pixel."""
    left, middle, right = (ndimage.gaussian_filter(view, 1) for view in views[1])
    slope = np.gradient(middle, axis=1)[mask]
    return ((right - left)[mask] / 2 @ slope) / (slope @ slope)
