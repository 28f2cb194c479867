"""Synthetic apertures: how much of each view goes into a picture."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..field import LightField

SHAPES = ("square", "circle", "diamond", "ring")
_RING_HOLE = 0.7  # Of the radius.
_LIT = 0.1  # Of the greatest weight.


@dataclass(frozen=True)
class Aperture:
    """An opening in the grid of views. Views on its rim count in part, so it opens smoothly.

    Examples
    --------
    >>> Aperture(1, "diamond").transmission(LightField(np.ones((3, 3, 4, 4))))
    array([[0., 1., 0.],
           [1., 1., 1.],
           [0., 1., 0.]])
    """

    size: float = 1.0
    """Width, as a fraction of the grid's: 0 is a pinhole, and a square of 1 takes every view."""
    shape: str = "square"
    """``"square"``, ``"circle"``, ``"diamond"`` or ``"ring"``."""
    center: tuple[float, float] = (0.0, 0.0)
    """The viewpoint ``(x, y)``, in view steps from the middle of the grid."""

    def __post_init__(self) -> None:
        if not 0 <= self.size < np.inf:
            raise InputError(f"the aperture's size is {self.size}; use 0 (a pinhole) to 1 (open).")
        if self.shape not in SHAPES:
            raise InputError(f"the aperture's shape is {self.shape!r}; use {', '.join(SHAPES)}.")

    def transmission(self, field: LightField) -> np.ndarray:
        """Return the share of each view that passes, of shape (view_rows, view_cols)."""
        rows, cols = field.view_offsets
        down, across = np.abs(rows - self.center[1])[:, None], np.abs(cols - self.center[0])
        radius = max(self.size * max(field.shape[:2]), 1) / 2

        def within(distance: np.ndarray, limit: float) -> np.ndarray:
            return np.clip(limit + 0.5 - distance, 0, 1)

        is_pinhole = radius == 0.5  # Of any shape, it blends the four views around its centre.
        if self.shape == "square" or is_pinhole:
            return within(down, radius) * within(across, radius)
        if self.shape == "diamond":
            return within(down + across, radius)
        distance = np.hypot(down, across)
        if self.shape == "ring":
            return within(distance, radius) - within(distance, _RING_HOLE * radius - 0.5)
        return within(distance, radius)


ApertureLike = float | Aperture | np.ndarray


def view_shares(field: LightField, aperture: ApertureLike) -> np.ndarray:
    """Return each view's part in a picture, given its weight and the aperture. They sum to 1."""
    if isinstance(aperture, Aperture):
        passed = aperture.transmission(field)
    elif np.ndim(aperture) == 0:
        passed = Aperture(float(aperture)).transmission(field)
    else:
        passed = np.asarray(aperture, np.float64)
    if passed.shape != field.shape[:2] or not (0 <= passed.min() <= passed.max() < np.inf):
        raise InputError(
            f"an aperture needs one finite value of 0 or more for each of {field.shape[:2]} views."
        )
    shares = passed * field.view_weights
    if not shares.any():
        raise InputError("the aperture holds no view that has any weight; open or move it.")
    return (shares / shares.sum()).astype(np.float32)


def aperture_radius(field: LightField) -> float:
    """Return the radius of the field's own aperture in view steps: that of its well lit views."""
    down, across = field.view_offsets
    rows, cols = np.nonzero(field.view_weights >= _LIT * field.view_weights.max())
    return float(max(np.abs(down[rows]).max(), np.abs(across[cols]).max()) + 0.5)
