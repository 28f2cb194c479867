"""Band-limited shifts of views, by fractions of a pixel.

A view's vertical shift depends only on its row in the grid, and its horizontal shift only on its
column. A sum of shifted views therefore needs one vertical filter for each view but only one
horizontal filter for each column of views.
"""

import functools

import numpy as np
from numba import uintp
from numba.np.unsafe.ndarray import to_fixed_tuple

from ..color import LUMINANCE
from ..compiled import inner_kernel, read_only
from ..field import LightField

TAPS = 12
_BEFORE = TAPS // 2 - 1
_STRIP = 8
_LEAST = np.float32(1e-6)  # Added to weights, so that a pixel with none still has a value.
_PASSBAND = 0.4  # Cycles a pixel.
_RED, _GREEN, _BLUE = LUMINANCE


def interpolator(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first pixel, and the weights of `TAPS` pixels, that sample at each position.

    Whole positions give the pixel itself. At any other, gain and phase are those of an ideal
    shift to within 2 % up to 0.39 cycles a pixel, and become exact towards low frequencies.
    """
    whole = np.floor(positions)
    frequencies, solution = _design()
    phase = (positions - whole)[..., None] * frequencies
    taps = np.concatenate([np.cos(phase), np.sin(phase)], axis=-1) @ solution
    return whole.astype(np.intp) - _BEFORE, taps.astype(np.float32)


@functools.cache
def _design() -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies, and the matrix from a response at them to its least-squares taps."""
    frequencies = 2 * np.pi * _PASSBAND * np.linspace(0.002, 1, 48)
    phase = np.outer(frequencies, np.arange(TAPS) - _BEFORE)
    # An error of phase misplaces content by that error over the frequency.
    weight = np.tile(frequencies**-1.5, 2)
    response = np.concatenate([np.cos(phase), np.sin(phase)])
    return frequencies, (np.linalg.pinv(weight[:, None] * response) * weight).T


def sum_views(
    start: int,
    stop: int,
    images: np.ndarray,
    field: LightField,
    shares: np.ndarray,
    filters: list[tuple[np.ndarray, ...]],
) -> None:
    """Write rows of each ``images[slice, row, col * channel]``: a mean of shifted views.

    Each slice's `filters` are, for rows and then for columns: the first pixels and taps from
    `interpolator`, and a gain for each view at each output sample.
    """
    samples = read_only(field.views.ravel())
    weights = field.pixel_weights
    if weights is not None:
        shares = shares / np.where(shares > 0, field.view_weights, 1)
    weights = read_only(samples[:0] if weights is None else weights.ravel())
    lines = np.empty((3, images.shape[2] + (TAPS - 1) * field.shape[4]), np.float32)
    starts = np.empty(TAPS, np.intp)
    # All slices pass over a few rows while those are in the cache.
    for top in range(start, stop, _STRIP):
        for image, shifts in zip(images, filters, strict=True):
            out = image[top : min(top + _STRIP, stop)]
            totals = np.zeros_like(out)
            out.fill(0)
            _sum(out, totals, top, lines, starts, samples, weights, field.shape, shares, *shifts)
            out /= totals


def shift_views(
    start: int, stop: int, out: np.ndarray, field: LightField, depth: int, *filters: np.ndarray
) -> None:
    """Write shifted views of `depth` channels into ``out[view, row, col * channel]``."""
    patch = np.empty((out.shape[1] + TAPS, out.shape[2] + (TAPS - 1) * depth), np.float32)
    samples, starts = read_only(field.views.ravel()), np.empty(TAPS, np.intp)
    source = read_only(patch.ravel())
    _shift(start, stop, out, patch, source, starts, samples, field.shape, depth, *filters)


@inner_kernel
def _filter(
    out: np.ndarray, source: np.ndarray, starts: np.ndarray, taps: np.ndarray, gain: np.float32
) -> None:
    """Add ``gain * sum(taps[k] * source[starts[k] + i])`` to each ``out[i]``."""
    # The taps are written out because LLVM does not vectorise around an inner loop.
    s, t = to_fixed_tuple(starts, TAPS), to_fixed_tuple(taps, TAPS)
    for i in range(len(out)):
        out[i] += gain * (
            t[0] * source[uintp(s[0] + i)]
            + t[1] * source[uintp(s[1] + i)]
            + t[2] * source[uintp(s[2] + i)]
            + t[3] * source[uintp(s[3] + i)]
            + t[4] * source[uintp(s[4] + i)]
            + t[5] * source[uintp(s[5] + i)]
            + t[6] * source[uintp(s[6] + i)]
            + t[7] * source[uintp(s[7] + i)]
            + t[8] * source[uintp(s[8] + i)]
            + t[9] * source[uintp(s[9] + i)]
            + t[10] * source[uintp(s[10] + i)]
            + t[11] * source[uintp(s[11] + i)]
        )


@inner_kernel
def _repeat_edges(line: np.ndarray, first: int, last: int, channels: int) -> None:
    """Fill `line` outside ``first:last`` with the pixel at the nearer end."""
    for i in range(first - 1, -1, -1):
        line[i] = line[i + channels]
    for i in range(last, len(line)):
        line[i] = line[i - channels]


@inner_kernel
def _copy(out: np.ndarray, source: np.ndarray, as_grey: bool) -> None:
    if as_grey:
        for i in range(len(out)):
            out[i] = _RED * source[3 * i] + _GREEN * source[3 * i + 1] + _BLUE * source[3 * i + 2]
    else:
        for i in range(len(out)):
            out[i] = source[i]


@inner_kernel
def _fill(line: np.ndarray, value: float) -> None:
    for i in range(len(line)):
        line[i] = value


@inner_kernel
def _window(left: int, length: int, cols: int, channels: int) -> tuple[int, int, int]:
    """Return the first column in a line that starts at `left`, and its samples inside the view."""
    span = length // channels
    left = min(max(left, 1 - span), cols - 1)
    return max(left, 0), max(-left, 0) * channels, min(cols - left, span) * channels


@inner_kernel
def _filter_across(
    out: np.ndarray, line: np.ndarray, first: int, last: int, starts: np.ndarray, taps: np.ndarray
) -> None:
    """Set `out` to the filtered `line`, whose samples outside ``first:last`` repeat its ends."""
    channels = (len(line) - len(out)) // (TAPS - 1)
    _repeat_edges(line, first, last, channels)
    for k in range(TAPS):
        starts[k] = k * channels
    _fill(out, 0.0)
    _filter(out, line, starts, taps, np.float32(1))


@inner_kernel
def _add_weighted(
    line: np.ndarray,
    passed: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    gain: np.float32,
    channels: int,
) -> None:
    """Add `values` to `line`, and their gain to `passed`, given one weight for each pixel."""
    if channels == 1:
        for i in range(len(line)):
            line[i] += (weights[i] + _LEAST) * values[i]
            passed[i] += (weights[i] + _LEAST) * gain
    else:
        for x in range(len(line) // 3):
            weight = weights[x] + _LEAST
            for i in (3 * x, 3 * x + 1, 3 * x + 2):
                line[i] += weight * values[i]
                passed[i] += weight * gain


@inner_kernel
def _sum(
    out: np.ndarray,
    totals: np.ndarray,
    top: int,
    lines: np.ndarray,
    starts: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    shape: tuple[int, ...],
    shares: np.ndarray,
    tops: np.ndarray,
    row_taps: np.ndarray,
    row_gains: np.ndarray,
    lefts: np.ndarray,
    col_taps: np.ndarray,
    col_gains: np.ndarray,
) -> None:
    view_rows, view_cols, rows, cols, channels = shape
    for v in range(view_cols):
        left, first, last = _window(lefts[v], lines.shape[1], cols, channels)
        line, passed, single = lines[0, first:last], lines[1, first:last], lines[2, first:last]
        shifted, gains = lines[2, : out.shape[1]], col_gains[v]
        for y in range(len(out)):
            _fill(line, 0.0)
            _fill(passed, 0.0)
            plain, used = np.float32(0), False
            for u in range(view_rows):
                gain = shares[u, v] * row_gains[u, top + y]
                if gain == 0:
                    continue
                used = True
                for k in range(TAPS):
                    row = min(max(tops[u] + top + y + k, 0), rows - 1)
                    starts[k] = (((u * view_cols + v) * rows + row) * cols + left) * channels
                if len(weights):
                    _fill(single, 0.0)
                    _filter(single, samples, starts, row_taps[u], gain)
                    nearest = starts[_BEFORE + (row_taps[u, _BEFORE] < row_taps[u, _BEFORE + 1])]
                    _add_weighted(
                        line, passed, single, weights[nearest // channels :], gain, channels
                    )
                else:
                    _filter(line, samples, starts, row_taps[u], gain)
                    plain += gain
            if not used:
                continue
            for i in range(len(line)):
                passed[i] += plain
                line[i] /= passed[i]
            _filter_across(shifted, lines[0], first, last, starts, col_taps[v])
            _repeat_edges(lines[1], first, last, channels)
            nearest = _BEFORE + (col_taps[v, _BEFORE] < col_taps[v, _BEFORE + 1])
            trust, row_out, row_total = lines[1, nearest * channels :], out[y], totals[y]
            for i in range(len(shifted)):
                row_out[i] += gains[i] * trust[i] * shifted[i]
                row_total[i] += gains[i] * trust[i]


@inner_kernel
def _shift(
    start: int,
    stop: int,
    out: np.ndarray,
    patch: np.ndarray,
    source: np.ndarray,
    starts: np.ndarray,
    samples: np.ndarray,
    shape: tuple[int, ...],
    depth: int,
    tops: np.ndarray,
    row_taps: np.ndarray,
    lefts: np.ndarray,
    col_taps: np.ndarray,
) -> None:
    """`source` is `patch`, flat and read-only. The last row of `patch` is a line to work in."""
    _, view_cols, rows, cols, channels = shape
    line = patch[-1]
    for view in range(start, stop):
        u, v = view // view_cols, view % view_cols
        left, first, last = _window(lefts[v], len(line), cols, depth)
        for y in range(len(patch) - 1):
            row = view * rows + min(max(tops[u] + y, 0), rows - 1)
            _copy(
                patch[y, : last - first],
                samples[(row * cols + left) * channels :],
                depth < channels,
            )
        for y in range(out.shape[1]):
            for k in range(TAPS):
                starts[k] = (y + k) * len(line)
            _fill(line, 0.0)
            _filter(line[first:last], source, starts, row_taps[u], np.float32(1))
            _filter_across(out[view, y], line, first, last, starts, col_taps[v])
