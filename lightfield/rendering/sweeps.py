"""Series of pictures in which the focus or the viewpoint moves."""

import numpy as np

from .. import depth
from ..field import FocalStack, LightField
from .aperture import ApertureLike, aperture_radius
from .focus import Region, crop, focal_stack
from .subject import find_subject
from .viewpoint import render_view

_ORBIT = 0.7  # Of the aperture's radius. The views farther out are the dimmest and least sharp.


def focus_sweep(
    field: LightField,
    *,
    frames: int = 24,
    aperture: ApertureLike = 1.0,
    region: Region | None = None,
) -> FocalStack:
    """Return evenly spaced slices from the farthest part of the scene to the nearest.

    Examples
    --------
    >>> import numpy as np
    >>> import lightfield as lf
    >>> field = lf.LightField(np.random.default_rng(0).random((3, 3, 24, 32)))
    >>> lf.rendering.focus_sweep(field, frames=5)
    <FocalStack: 5 slices of 24 x 32 x 1>
    """
    planes = np.linspace(*depth.estimate_disparity(field).limits, frames)
    return focal_stack(field, planes, aperture=aperture, region=region)


def parallax_sweep(
    field: LightField,
    *,
    frames: int = 24,
    disparity: float | None = None,
    region: Region | None = None,
) -> np.ndarray:
    """Return pictures (frame, row, col, channel) from a viewpoint that circles the aperture.

    The plane at `disparity` stands still; by default that is the subject's.

    Examples
    --------
    >>> import numpy as np
    >>> import lightfield as lf
    >>> field = lf.LightField(np.random.default_rng(0).random((3, 3, 24, 32)))
    >>> lf.rendering.parallax_sweep(field, frames=4).shape
    (4, 24, 32, 1)
    """
    scene = depth.estimate_disparity(field)
    if disparity is None:
        _, disparity, _ = find_subject(field, scene)
    pictures = (
        render_view(field, viewpoint, focus=disparity, disparity=scene)
        for viewpoint in orbit(field, frames)
    )
    return np.array([crop(field, picture, region) for picture in pictures])


def orbit(field: LightField, frames: int) -> list[tuple[float, float]]:
    """Return viewpoints on a circle within the aperture, or on an ellipse if the grid is oblong."""
    down, across = (
        _ORBIT * min(aperture_radius(field), count / 2) if count > 1 else 0.0
        for count in field.shape[:2]
    )
    angles = np.arange(frames) * 2 * np.pi / frames
    return list(zip(across * np.cos(angles), down * np.sin(angles), strict=True))
