"""Following each pixel of the centre view through the other views, at its own disparity."""

from typing import NamedTuple

import numpy as np
from numba import float32, uintp

from ..compiled import in_bands, inner_kernel, read_only
from ..field import LightField

DEAD = 0.1
"""A sample with less than this part of its view's mean weight is not used."""
_SLACK = np.float32(0.35)  # A surface hides only what is this far behind it, and so never itself.


class Rays(NamedTuple):
    """Some of a field's views."""

    places: np.ndarray
    """Each view's index in the flattened grid."""
    offsets: np.ndarray
    """Its row and column from the middle, in view steps: float32 of shape (views, 2)."""
    shares: np.ndarray
    """Its weight. They sum to 1."""

    @classmethod
    def of(cls, field: LightField, weights: np.ndarray) -> "Rays":
        """Take the views to which `weights` gives any, from the middle outwards."""
        offsets = np.stack(np.meshgrid(*field.view_offsets, indexing="ij"), -1).reshape(-1, 2)
        places = np.argsort(np.hypot(*offsets.T), kind="stable")
        places = places[weights.ravel()[places] > 0]
        shares = weights.ravel()[places] / weights.sum()
        return cls(places, offsets[places].astype(np.float32), shares.astype(np.float32))

    @property
    def central(self) -> int:
        """How many views are nearest to the middle: one, or up to four on an even grid."""
        distances = np.hypot(*self.offsets.T)
        return int((distances == distances[0]).sum())


class Trace(NamedTuple):
    """Statistics over the views that see each pixel, as (rows, cols) or (channels, rows, cols)."""

    seen: np.ndarray
    """The total share of those views."""
    mean: np.ndarray
    variance: np.ndarray
    drift: tuple[np.ndarray, np.ndarray]
    """The covariance of the light with the view's row, and with its column."""
    spread: tuple[np.ndarray, np.ndarray, np.ndarray]
    """The covariances of the views' rows and columns: uu, uv and vv."""


def horizons(field: LightField, rays: Rays, disparity: np.ndarray | None = None) -> np.ndarray:
    """Return the disparity behind which a point cannot be seen, at each pixel of each view.

    Surfaces of `disparity` hide what is behind them, and a sample with almost no weight shows
    nothing. When nothing is hidden, one layer stands for every view.
    """
    weights = field.pixel_weights
    layers = 1 if disparity is None and weights is None else len(rays.places)
    out = np.full((layers, *field.shape[2:4]), -np.inf, np.float32)
    if disparity is not None:
        in_bands(_project, layers, out, disparity, rays.offsets)
    if weights is not None:
        for layer, place in zip(out, rays.places, strict=True):
            view = np.unravel_index(place, field.shape[:2])
            layer[weights[view] < DEAD * field.view_weights[view]] = np.inf
    return out


def trace(
    field: LightField,
    rays: Rays,
    disparity: np.ndarray,
    *,
    occlusion: bool = False,
    gains: np.ndarray | None = None,
    origin: tuple[int, int] = (0, 0),
) -> Trace:
    """Sample every view where `disparity` puts each pixel, and sum up what they show.

    `disparity` may be a part of the picture, with its corner at `origin`, unless `occlusion` is on.
    """
    (rows, cols), (left, top), channels = disparity.shape, origin, field.shape[4]
    disparity = np.array(disparity, np.float32, order="C")
    hidden = horizons(field, rays, disparity if occlusion else None)
    if gains is None:
        gains = np.ones((len(rays.places), channels), np.float32)
    views = read_only(field.views.reshape(field.view_weights.size, -1))
    # Sums are taken about the centre view, or float32 would lose the variance.
    base = np.moveaxis(
        field.center_view[top : top + rows, left : left + cols] * gains[0], 2, 0
    ).copy()
    sums = np.zeros((6 + 4 * channels, rows, cols), np.float32)

    def band(start: int, stop: int) -> None:
        line = np.zeros((channels + 1, cols), np.float32)
        _trace(start, stop, sums, line, views, *rays, gains, disparity, hidden, base, top, left)

    in_bands(band, rows)
    sums[1:] /= np.maximum(sums[0], 1e-12)
    seen, u, v, uu, uv, vv = sums[:6]
    mean, square, down, across = sums[6:].reshape(4, channels, rows, cols)
    drift = down - mean * u, across - mean * v
    spread = uu - u * u, uv - u * v, vv - v * v
    return Trace(seen, base + mean, np.maximum(square - mean * mean, 0), drift, spread)


@inner_kernel
def _cubic(t: np.float32) -> tuple[np.float32, ...]:
    """Return the Catmull-Rom weights of four pixels, at `t` past the second."""
    s = float32(1) - t
    a, d = float32(-0.5) * t * s * s, float32(-0.5) * s * t * t
    return a, s - a - a + d, t - d - d + a, d


@inner_kernel
def _neighbours(position: np.float32, size: int, stride: int) -> tuple[int, ...]:
    """Return where the four pixels around `position` start, repeating those at the edges."""
    at, last = int(np.floor(position)), size - 1
    return (
        max(at - 1, 0) * stride,
        max(at, 0) * stride,
        min(at + 1, last) * stride,
        min(at + 2, last) * stride,
    )


@inner_kernel
def _weigh(view: np.ndarray, start: int, at: tuple[int, ...], taps: tuple[float, ...]) -> float:
    return (
        taps[0] * view[uintp(start + at[0])]
        + taps[1] * view[uintp(start + at[1])]
        + taps[2] * view[uintp(start + at[2])]
        + taps[3] * view[uintp(start + at[3])]
    )


@inner_kernel
def _bicubic(
    view: np.ndarray,
    channel: int,
    ys: tuple[int, ...],
    xs: tuple[int, ...],
    down: tuple[float, ...],
    across: tuple[float, ...],
) -> float:
    return (
        down[0] * _weigh(view, ys[0] + channel, xs, across)
        + down[1] * _weigh(view, ys[1] + channel, xs, across)
        + down[2] * _weigh(view, ys[2] + channel, xs, across)
        + down[3] * _weigh(view, ys[3] + channel, xs, across)
    )


@inner_kernel
def _add_product(total: np.ndarray, factor: float, first: np.ndarray, second: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += factor * first[i] * second[i]


@inner_kernel
def _trace(
    start: int,
    stop: int,
    sums: np.ndarray,
    line: np.ndarray,
    views: np.ndarray,
    places: np.ndarray,
    offsets: np.ndarray,
    shares: np.ndarray,
    gains: np.ndarray,
    disparity: np.ndarray,
    hidden: np.ndarray,
    base: np.ndarray,
    top: int,
    left: int,
) -> None:
    (channels, _, width), (_, rows, cols) = base.shape, hidden.shape
    visible = line[channels]
    for y in range(start, stop):
        for n in range(len(places)):
            view, horizon = views[places[n]], hidden[min(n, len(hidden) - 1)]
            du, dv, share = offsets[n, 0], offsets[n, 1], shares[n]
            for x in range(width):
                d = disparity[y, x]
                row, col = float32(top + y) - d * du, float32(left + x) - d * dv
                visible[x] = (
                    -0.5 < row < rows - 0.5
                    and -0.5 < col < cols - 0.5
                    and horizon[uintp(int(row + 0.5)), uintp(int(col + 0.5))] <= d
                )
                if visible[x]:
                    ys, xs = (
                        _neighbours(row, rows, cols * channels),
                        _neighbours(col, cols, channels),
                    )
                    down, across = _cubic(row - np.floor(row)), _cubic(col - np.floor(col))
                    # Written out, or LLVM tests at every pixel whether it can vectorise 3 channels.
                    line[0, x] = _bicubic(view, np.intp(0), ys, xs, down, across)
                    if channels == 3:
                        line[1, x] = _bicubic(view, np.intp(1), ys, xs, down, across)
                        line[2, x] = _bicubic(view, np.intp(2), ys, xs, down, across)
            for k, factor in enumerate((float32(1), du, dv, du * du, du * dv, dv * dv)):
                _add_product(sums[k, y], share * factor, visible, visible)
            for c in range(channels):
                value, totals, gain, centre = line[c], sums[6 + c :], gains[n, c], base[c, y]
                for x in range(width):
                    value[x] = visible[x] * (gain * value[x] - centre[x])
                _add_product(totals[0, y], share, value, visible)
                _add_product(totals[channels, y], share, value, value)
                _add_product(totals[2 * channels, y], share * du, value, visible)
                _add_product(totals[3 * channels, y], share * dv, value, visible)


@inner_kernel
def _project(
    start: int, stop: int, out: np.ndarray, disparity: np.ndarray, offsets: np.ndarray
) -> None:
    rows, cols = disparity.shape
    for n in range(start, stop):
        horizon, du, dv = out[n], offsets[n, 0], offsets[n, 1]
        for y in range(rows):
            for x in range(cols):
                d = disparity[y, x]
                row = int(np.rint(float32(y) - d * du))
                col = int(np.rint(float32(x) - d * dv))
                if 0 <= row < rows and 0 <= col < cols:
                    horizon[row, col] = max(horizon[row, col], d - _SLACK)
