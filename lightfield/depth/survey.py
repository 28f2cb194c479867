"""Finding a scene's range of disparity, by running the sweep on small copies of the views."""

import math

import numpy as np

from ..field import LightField
from .aperture import RINGS, Aperture
from .network import SHEAR_STEP, best_shear, shears_between, sweep
from .star import Star, make_star

_FIRST_SIDE, _SECOND_SIDE = 64, 128  # Of the copies: the root of their area, in pixels.
_FARTHEST = 0.35  # The first look lets neighbouring views differ by this share of the picture.
_FIRST_SHEARS = 48  # At most.
_PLAUSIBLE = 3.0  # A shear whose logit is within this of a pixel's best suits that pixel.
_STRAY = 0.1  # The percentage of pixels at each end that may be wrong.
_MARGIN = 1.5  # In pixels of the outermost view: the network needs a shear past the last surface.


def survey(field: LightField, aperture: Aperture) -> tuple[np.ndarray, tuple[float, float]]:
    """Return a small, rough disparity map, and a far and near limit that hold the whole scene.

    A first look, at the nearest views alone, covers every disparity at which they still overlap
    well. A second look, at all the views and a larger size, narrows that range.
    """
    steps = aperture.spokes(reach=1)
    star = make_star(field, aperture, steps, shrink=_shrink(field, _FIRST_SIDE))
    pixels = min(_FARTHEST * max(star.shape), _FIRST_SHEARS / 2)
    _, (far, near) = _look(star, shears_between(-pixels * SHEAR_STEP, pixels * SHEAR_STEP))
    margin = star.unit * SHEAR_STEP
    far, near = far - margin, near + margin

    shrink = _shrink(field, _SECOND_SIDE)
    steps = aperture.spokes(reach=min(RINGS, _FIRST_SHEARS * shrink / (near - far)))
    star = make_star(field, aperture, steps, shrink=shrink)
    rough, (far, near) = _look(star, shears_between(far / star.unit, near / star.unit))
    margin = _MARGIN / np.abs(steps).max()
    return rough, (far - margin, near + margin)


def _shrink(field: LightField, side: int) -> int:
    """Return the factor that brings the views to about the area of a square."""
    rows, cols = field.shape[2:4]
    return min(max(round(math.sqrt(rows * cols) / side), 1), rows, cols)


def _look(star: Star, shears: np.ndarray) -> tuple[np.ndarray, tuple[float, float]]:
    """Sweep once. Return the map, and the least range in which every pixel has a shear that suits.

    Plain surfaces, which any shear suits, therefore do not widen the range.
    """
    logits = sweep(star, shears)
    rough = best_shear(logits, shears)
    suits = logits >= logits.max(axis=0) - _PLAUSIBLE
    farthest = shears[suits.argmax(axis=0)] + SHEAR_STEP
    nearest = shears[::-1][suits[::-1].argmax(axis=0)] - SHEAR_STEP
    far = np.percentile(np.maximum(nearest, rough), _STRAY)
    near = np.percentile(np.minimum(farthest, rough), 100 - _STRAY)
    middle = np.median(rough)
    return rough * star.unit, (float(min(far, middle)) * star.unit, float(max(near, middle)) * star.unit)
