"""The light that a field's views cast on the sensor, lens by lens."""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import in_bands, kernel, read_only
from ..layout import ViewLayout

_LANCZOS = 4  # Lobes of the filter that samples a view at a lens.
_PROFILE_STEPS = 16  # Table entries for each unit of squared radius.
_LEAST_BLUR = 0.05  # Pixels.
_BLUR_REACH = 2.5  # Standard deviations.
_WIDEST_LENS = 64  # Pixels.


class LensArray(NamedTuple):
    """The lenses of a `ViewLayout`'s table."""

    centers: np.ndarray
    """(rows, lenses, 2)."""
    brightness: np.ndarray
    """(rows, lenses)."""
    barrel_centers: np.ndarray
    """Of the second opening, which cuts the pupil to a cat's eye: (rows, lenses, 2)."""
    barrel_radius: float
    columns: np.ndarray
    """The view columns that make up each lens of an even and an odd row: (2, lenses, taps)."""
    shares: np.ndarray
    """The weights of those columns."""
    profile: np.ndarray
    """The light under a lens, by squared distance from its centre."""

    @classmethod
    def of(
        cls, layout: ViewLayout, vignetting: float, crosstalk: float, cats_eye: float
    ) -> "LensArray":
        """Tabulate the lenses. See `SimulatedCamera` for the parameters."""
        rim, centers = layout.grid.pitch / 2, layout.lenses
        field = layout.grid.field_positions(centers)
        brightness = 1 - vignetting / 2 * np.minimum((field**2).sum(axis=-1), 1)
        barrel_centers = centers - cats_eye * rim * field
        barrel_radius = rim if cats_eye else math.inf
        columns, shares = _lanczos_taps(layout)
        profile = _profile(rim, vignetting, crosstalk)
        return cls(centers, brightness, barrel_centers, barrel_radius, columns, shares, profile)


def project(
    views: np.ndarray, color: np.ndarray, filters: np.ndarray, lenses: LensArray, shape: tuple
) -> np.ndarray:
    """Return the float32 mosaic of a sensor of some shape.

    `color` takes the views' channels to the sensor's three colours, and `filters` says which of
    those each of the top-left 2 x 2 pixels measures.
    """
    light = np.zeros(shape, np.float32)
    inputs = read_only(views), color.astype(np.float32), filters, lenses
    for parity in (0, 1):  # Neighbouring rows of lenses light the same pixels.
        rows = np.arange(parity, len(lenses.centers), 2)
        in_bands(_project_rows, len(rows), rows, *inputs, light)
    return light


def _lanczos_taps(layout: ViewLayout) -> tuple[np.ndarray, np.ndarray]:
    width = layout.shape[1]
    lens_places = np.arange(layout.lenses.shape[1]) + layout.staggers[:2, None]
    exact = np.interp(lens_places, layout.columns, np.arange(width))[..., None]
    columns = np.floor(exact).astype(int) + np.arange(1 - _LANCZOS, 1 + _LANCZOS)
    shares = np.sinc(columns - exact) * np.sinc((columns - exact) / _LANCZOS)
    shares /= shares.sum(axis=-1, keepdims=True)
    return columns.clip(0, width - 1), shares.astype(np.float32)


def _profile(rim: float, vignetting: float, crosstalk: float) -> np.ndarray:
    """Return a parabolic falloff, cut at the rim by an edge with a Gaussian blur."""
    blur = crosstalk + _LEAST_BLUR
    reach = rim + _BLUR_REACH * blur
    radii = np.sqrt(np.arange(int(_PROFILE_STEPS * reach**2)) / _PROFILE_STEPS)
    edge = np.array([math.erfc((radius - rim) / blur / math.sqrt(2)) / 2 for radius in radii])
    return (edge * (1 - vignetting * np.minimum(radii / rim, 1) ** 2)).astype(np.float32)


@kernel
def _project_rows(
    start: int,
    stop: int,
    rows: np.ndarray,
    views: np.ndarray,
    color: np.ndarray,
    filters: np.ndarray,
    lenses: LensArray,
    light: np.ndarray,
) -> None:
    """Add the image that each lens of some rows casts to `light`."""
    down, across, height, width, channels = views.shape
    count = down * across
    line = np.empty((width, channels * count), np.float32)  # One row of all the views.
    mixed = np.empty(channels * count, np.float32)  # What one lens sees of them,
    seen = np.empty(3 * count, np.float32)  # and that in the sensor's colours.
    beside = np.empty((2, _WIDEST_LENS), np.uint64), np.empty(_WIDEST_LENS, np.float32)
    for index in range(start, stop):
        row = rows[index]
        view_row = min(max(row - 1, 0), height - 1)
        for view in range(count):
            pixels = views[view // across, view % across, view_row]
            for x in range(width):
                for channel in range(channels):
                    line[x, np.uint64(channel * count + view)] = pixels[x, channel]

        for lens in range(lenses.centers.shape[1]):
            _fill(mixed, 0)
            for tap in range(lenses.columns.shape[2]):
                column = lenses.columns[row & 1, lens, tap]
                _add(mixed, lenses.shares[row & 1, lens, tap], line[column], len(mixed))
            _fill(seen, 0)
            for filtered in range(3):
                for channel in range(channels):
                    gain = color[filtered, channel] * np.float32(lenses.brightness[row, lens])
                    _add(seen[filtered * count :], gain, mixed[channel * count :], count)
            _cast(seen, down, across, filters, lenses, row, lens, beside, light)


@kernel
def _fill(values: np.ndarray, value: float) -> None:
    for k in range(len(values)):
        values[k] = value


@kernel
def _add(total: np.ndarray, weight: np.float32, values: np.ndarray, count: int) -> None:
    for k in range(count):
        total[k] += weight * values[k]


@kernel
def _between(offset: float, count: int) -> tuple[int, int, np.float32]:
    """Return two views and the share of the second, for an offset from the middle one."""
    at = min(max(offset + (count - 1) / 2, -1.0), count)
    first = max(min(int(at), count - 2), 0)
    return first, min(first + 1, count - 1), np.float32(at - first)


@kernel
def _cast(
    seen: np.ndarray,
    down: int,
    across: int,
    filters: np.ndarray,
    lenses: LensArray,
    row: int,
    lens: int,
    beside: tuple[np.ndarray, np.ndarray],
    light: np.ndarray,
) -> None:
    """Add one lens's image: its views, interpolated linearly, times its profile."""
    cx, cy = lenses.centers[row, lens, 0], lenses.centers[row, lens, 1]
    bx, by = lenses.barrel_centers[row, lens, 0], lenses.barrel_centers[row, lens, 1]
    profile, barrel_radius = lenses.profile, lenses.barrel_radius
    reach = math.sqrt((len(profile) - 1) / _PROFILE_STEPS)
    left, right = max(math.ceil(cx - reach), 0), min(math.floor(cx + reach) + 1, light.shape[1])
    top, bottom = max(math.ceil(cy - reach), 0), min(math.floor(cy + reach) + 1, len(light))

    columns, shares = beside  # For each column of pixels, the views on either side of it.
    for x in range(left, right):
        columns[0, x - left], columns[1, x - left], shares[x - left] = _between(x - cx, across)
    for y in range(top, bottom):
        above, below, share_below = _between(y - cy, down)
        half_chord = math.sqrt(max(reach**2 - (y - cy) ** 2, 0.0))
        first, last = math.ceil(cx - half_chord), math.floor(cx + half_chord)
        for x in range(max(first, left), min(last + 1, right)):
            n = np.uint64(x - left)  # Unsigned indices spare Numba the test for negative ones.
            before, after, share = columns[0, n], columns[1, n], shares[n]
            plane = filters[y & 1, x & 1] * down * across
            a, b = np.uint64(plane + above * across), np.uint64(plane + below * across)
            upper = seen[a + before] + share * (seen[a + after] - seen[a + before])
            lower = seen[b + before] + share * (seen[b + after] - seen[b + before])

            ring = np.uint64(np.int32(_PROFILE_STEPS * ((x - cx) ** 2 + (y - cy) ** 2)))
            value = profile[ring] * (upper + share_below * (lower - upper))
            if barrel_radius < math.inf:
                inside = barrel_radius - math.sqrt((x - bx) ** 2 + (y - by) ** 2)
                value *= np.float32(min(max(inside + 0.5, 0.0), 1.0))
            light[np.uint64(y), np.uint64(x)] += value
