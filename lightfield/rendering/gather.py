"""Averaging views when each pixel looks in a place of its own, by cubic interpolation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import float32, uintp

from ..compiled import in_bands, inner_kernel, read_only
from ..field import LightField
from .projection import Projection, displacement, first_surface, is_hidden, real_camera

_STRIP = 16  # Rows whose sums stay in the cache while every view is added.
_UNSEEN = np.float32(1e-5)  # Trust in a view that cannot see a point; it counts if none can.

Locator = Callable[[np.ndarray, int, np.float32, np.float32], None]
"""``locate(rays, top, ux, uy)`` fills ``rays[:, row, col]`` with x, y and trust in one view."""


class Gathered(NamedTuple):
    """What the views show at each pixel."""

    mean: np.ndarray
    """Of shape (rows, cols, channels)."""
    variance: np.ndarray
    """Among the views, in the middle channel; of shape (rows, cols)."""


def along_map(planes: np.ndarray, origin: tuple[int, int]) -> Locator:
    """Look where each pixel's disparity says. `planes` has its corner at the pixel `origin`."""
    planes = read_only(np.ascontiguousarray(planes, np.float32))
    return lambda rays, top, ux, uy: _follow_map(rays, planes[top:], *origin, top, ux, uy)


def through_camera(table: np.ndarray, camera: Projection) -> Locator:
    """Look for the surface that `camera` sees at each pixel, in the views that see it too."""
    camera = camera.for_kernels()
    return lambda rays, top, ux, uy: _follow_rays(rays, table, camera, top, ux, uy)


def gather(
    field: LightField, shares: np.ndarray, locate: Locator, shape: tuple[int, ...]
) -> Gathered:
    """Return a picture of `shape`: the mean of the views by their `shares` and pixel weights."""
    rows, cols = shape
    channels = field.shape[4]
    down, across = (offsets.astype(np.float32) for offsets in field.view_offsets)
    views = read_only(field.views.reshape(*field.shape[:2], -1))
    weights = field.pixel_weights
    sums = np.zeros((rows, cols, 5), np.float32)  # Three channels, the weight and the square.

    def add_strips(start: int, stop: int) -> None:
        for top in range(start, stop, _STRIP):
            strip = sums[top : min(top + _STRIP, stop)]
            rays = np.empty((3, len(strip), cols), np.float32)
            for u, v in zip(*np.nonzero(shares), strict=True):
                locate(rays, top, across[v], down[u])
                if weights is not None:
                    _weigh_rays(rays, read_only(weights[u, v]), field.view_weights[u, v])
                _add_view(strip, rays, views[u, v], field.shape[2:], np.float32(shares[u, v]))

    in_bands(add_strips, rows)
    mean = sums[..., :channels] / sums[..., 3:4]
    variance = sums[..., 4] / sums[..., 3] - np.square(mean[..., channels // 2])
    return Gathered(mean, np.maximum(variance, 0))


@inner_kernel
def _follow_map(
    rays: np.ndarray, planes: np.ndarray, left: int, first: int, top: int, ux: float, uy: float
) -> None:
    for row in range(rays.shape[1]):
        xs, ys, trust, disparities = rays[0, row], rays[1, row], rays[2, row], planes[row]
        for col in range(len(xs)):
            xs[col] = float32(np.int32(left + col)) - disparities[col] * ux
            ys[col] = float32(first + top + row) - disparities[col] * uy
            trust[col] = 1


@inner_kernel
def _follow_rays(
    rays: np.ndarray, table: np.ndarray, camera: Projection, top: int, ux: float, uy: float
) -> None:
    for row in range(rays.shape[1]):
        for col in range(rays.shape[2]):
            x, y = float32(col), float32(top + row)
            d = first_surface(table, camera, x, y, ux, uy)
            dx, dy = displacement(camera, d, ux, uy)
            x, y = x - dx - d * ux, y - dy - d * uy
            hidden = is_hidden(table, real_camera(), x, y, d, ux, uy)
            rays[0, row, col], rays[1, row, col] = x, y
            rays[2, row, col] = _UNSEEN if hidden else 1


@inner_kernel
def _weigh_rays(rays: np.ndarray, weights: np.ndarray, mean: float) -> None:
    """Multiply each ray's trust by the weight of its nearest pixel, relative to the `mean`."""
    rows, cols = weights.shape
    for row in range(rays.shape[1]):
        for col in range(rays.shape[2]):
            x = min(max(int(rays[0, row, col] + float32(0.5)), 0), cols - 1)
            y = min(max(int(rays[1, row, col] + float32(0.5)), 0), rows - 1)
            rays[2, row, col] *= weights[uintp(y), uintp(x)] / mean + _UNSEEN


@inner_kernel
def _cubic(position: float, size: int, stride: int) -> tuple[tuple, tuple]:
    """Return where the four pixels around `position` start, and their Catmull-Rom weights."""
    pixel, last = int(position), size - 1
    t = position - float32(pixel)
    s = float32(1) - t
    before, after = float32(-0.5) * t * s * s, float32(-0.5) * s * t * t
    starts = (
        max(pixel - 1, 0) * stride,
        pixel * stride,
        min(pixel + 1, last) * stride,
        min(pixel + 2, last) * stride,
    )
    return starts, (before, s - before - before + after, t - after - after + before, after)


@inner_kernel
def _across(view: np.ndarray, start: int, cols: tuple, taps: tuple) -> float:
    return (
        taps[0] * view[uintp(start + cols[0])]
        + taps[1] * view[uintp(start + cols[1])]
        + taps[2] * view[uintp(start + cols[2])]
        + taps[3] * view[uintp(start + cols[3])]
    )


@inner_kernel
def _bicubic(view: np.ndarray, channel: int, down: tuple, across: tuple) -> float:
    rows, taps = down
    return (
        taps[0] * _across(view, rows[0] + channel, *across)
        + taps[1] * _across(view, rows[1] + channel, *across)
        + taps[2] * _across(view, rows[2] + channel, *across)
        + taps[3] * _across(view, rows[3] + channel, *across)
    )


@inner_kernel
def _add_view(
    sums: np.ndarray, rays: np.ndarray, view: np.ndarray, shape: tuple[int, ...], share: float
) -> None:
    """Add to `sums` what one flattened `view` of `shape` shows at the ends of `rays`."""
    rows, cols, channels = shape
    for row in range(len(sums)):
        for col in range(sums.shape[1]):
            wanted_x, wanted_y = rays[0, row, col], rays[1, row, col]
            x = min(max(wanted_x, float32(0)), float32(cols - 1))
            y = min(max(wanted_y, float32(0)), float32(rows - 1))
            weight = share * rays[2, row, col]
            if max(abs(x - wanted_x), abs(y - wanted_y)) > 0.5:
                weight *= _UNSEEN
            down, across = _cubic(y, rows, cols * channels), _cubic(x, cols, channels)
            value = _bicubic(view, channels // 2, down, across)
            sums[row, col, channels // 2] += weight * value
            sums[row, col, 3] += weight
            sums[row, col, 4] += weight * value * value
            if channels == 3:
                sums[row, col, 0] += weight * _bicubic(view, np.intp(0), down, across)
                sums[row, col, 2] += weight * _bicubic(view, np.intp(2), down, across)
