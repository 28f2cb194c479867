"""Refocusing by shifting and adding views."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..compiled import in_bands, read_only
from ..errors import InputError
from ..field import FocalStack, LightField
from .aperture import ApertureLike, view_shares
from .shifts import interpolator, shift_views, sum_views

Region = Sequence[int] | np.ndarray
_UNSEEN = 1e-6  # Weight of a view where it looks past its own edge.


def refocus(
    field: LightField,
    disparity: float,
    *,
    aperture: ApertureLike = 1.0,
    region: Region | None = None,
) -> np.ndarray:
    """Return the picture focused on one plane."""
    return _slices(field, _planes([disparity]), aperture, region)[0]


def focal_stack(
    field: LightField,
    disparities: ArrayLike,
    *,
    aperture: ApertureLike = 1.0,
    region: Region | None = None,
) -> FocalStack:
    """Return one `refocus` picture for each of `disparities`, in the order given."""
    planes = _planes(disparities)
    return FocalStack(_slices(field, planes, aperture, region), planes, field.metadata)


def shear(
    field: LightField, disparity: float, *, region: Region | None = None, grey: bool = False
) -> LightField:
    """Return the field with every view shifted so that one plane has zero disparity."""
    (plane,) = _planes([disparity])
    x, y, width, height = _box(field, region)
    down, across = field.view_offsets
    depth = 1 if grey else field.shape[4]
    views = np.empty((*field.shape[:2], height, width, depth), np.float32)
    out = views.reshape(-1, height, width * depth)
    filters = *interpolator(y - plane * down), *interpolator(x - plane * across)
    in_bands(
        shift_views, len(out), out, read_only(field.views.ravel()), field.shape, depth, *filters
    )
    metadata = dict(field.metadata)
    if field.optics:
        infinity = field.optics.infinity_disparity - float(plane)
        metadata["optics"] = {**metadata["optics"], "infinity_disparity": infinity}
    return LightField(views, field.view_weights, metadata)


def _slices(
    field: LightField, planes: np.ndarray, aperture: ApertureLike, region: Region | None
) -> np.ndarray:
    x, y, width, height = _box(field, region)
    rows, cols, channels = field.shape[2:]
    ys, xs = np.arange(y, y + height).clip(0, rows - 1), np.arange(x, x + width).clip(0, cols - 1)
    inner = ys[-1] - ys[0] + 1, xs[-1] - xs[0] + 1
    down, across = field.view_offsets
    source = read_only(field.views.ravel()), field.shape, view_shares(field, aperture)
    images = np.empty((len(planes), *inner, channels), np.float32)
    for image, plane in zip(images, planes, strict=True):
        vertical = _axis(ys[0] - plane * down, inner[0], rows, 1)
        horizontal = _axis(xs[0] - plane * across, inner[1], cols, channels)
        out = image.reshape(len(image), -1)
        in_bands(sum_views, len(out), out, *source, *vertical, *horizontal)
    if inner == (height, width):
        return images
    return images.take(ys - ys[0], axis=1).take(xs - xs[0], axis=2)


def _axis(origins: np.ndarray, count: int, size: int, repeat: int) -> tuple[np.ndarray, ...]:
    """Return the filters for `count` samples from each origin, and how far each is in the view."""
    positions = origins[:, None] + np.arange(count)
    seen = np.minimum(positions + 1, size - positions).clip(_UNSEEN, 1).astype(np.float32)
    return *interpolator(origins), seen.repeat(repeat, axis=1)


def _planes(disparities: ArrayLike) -> np.ndarray:
    planes = np.asarray(disparities, np.float64)
    if planes.ndim != 1 or planes.size == 0 or not (np.abs(planes) < 1e6).all():
        raise InputError(f"cannot focus at {disparities}; give finite pixels per view step.")
    return planes


def _box(field: LightField, region: Region | None) -> tuple[int, int, int, int]:
    if region is None:
        return 0, 0, field.shape[3], field.shape[2]
    x, y, width, height = map(operator.index, region)
    if width < 1 or height < 1:
        raise InputError(f"the region {region} is empty; expected (x, y, width, height).")
    return x, y, width, height
