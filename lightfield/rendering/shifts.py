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
from ..compiled import kernel

TAPS = 12
_BEFORE = TAPS // 2 - 1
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


@kernel
def _add_filtered(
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


@kernel
def _repeat_edges(line: np.ndarray, first: int, last: int, channels: int) -> None:
    """Fill `line` outside ``first:last`` with the pixel at the nearer end."""
    for i in range(first - 1, -1, -1):
        line[i] = line[i + channels]
    for i in range(last, len(line)):
        line[i] = line[i - channels]


@kernel
def _copy(out: np.ndarray, source: np.ndarray, as_grey: bool) -> None:
    if as_grey:
        for i in range(len(out)):
            out[i] = _RED * source[3 * i] + _GREEN * source[3 * i + 1] + _BLUE * source[3 * i + 2]
    else:
        for i in range(len(out)):
            out[i] = source[i]


@kernel
def sum_views(
    start: int,
    stop: int,
    out: np.ndarray,
    samples: np.ndarray,
    shape: tuple[int, ...],
    shares: np.ndarray,
    tops: np.ndarray,
    row_taps: np.ndarray,
    row_gains: np.ndarray,
    lefts: np.ndarray,
    col_taps: np.ndarray,
    col_gains: np.ndarray,
) -> None:
    """Write rows of the weighted mean of shifted views into ``out[row, col * channel]``."""
    view_rows, view_cols, rows, cols, channels = shape
    length = out.shape[1]
    span = length // channels + TAPS - 1
    line = np.empty(span * channels, np.float32)
    shifted = np.empty(length, np.float32)
    totals = np.zeros((stop - start, length), np.float32)
    starts, steps = np.empty(TAPS, np.intp), np.empty(TAPS, np.intp)
    for k in range(TAPS):
        steps[k] = k * channels
    out[start:stop] = 0
    for v in range(view_cols):
        left = min(max(lefts[v], 1 - span), cols - 1)
        first, last = max(-left, 0) * channels, min(cols - left, span) * channels
        for y in range(start, stop):
            line[:] = 0
            passed = np.float32(0)
            for u in range(view_rows):
                gain = shares[u, v] * row_gains[u, y]
                if gain > 0:
                    passed += gain
                    for k in range(TAPS):
                        row = (u * view_cols + v) * rows + min(max(tops[u] + y + k, 0), rows - 1)
                        starts[k] = (row * cols + left) * channels + first
                    _add_filtered(line[first:last], samples, starts, row_taps[u], gain)
            _repeat_edges(line, first, last, channels)
            shifted[:] = 0
            _add_filtered(shifted, line, steps, col_taps[v], np.float32(1))
            for i in range(length):
                out[y, i] += col_gains[v, i] * shifted[i]
                totals[y - start, i] += col_gains[v, i] * passed
    for y in range(start, stop):
        for i in range(length):
            out[y, i] /= totals[y - start, i]


@kernel
def shift_views(
    start: int,
    stop: int,
    out: np.ndarray,
    samples: np.ndarray,
    shape: tuple[int, ...],
    depth: int,
    tops: np.ndarray,
    row_taps: np.ndarray,
    lefts: np.ndarray,
    col_taps: np.ndarray,
) -> None:
    """Write shifted views of `depth` channels into ``out[view, row, col * channel]``."""
    _, view_cols, rows, cols, channels = shape
    _, height, length = out.shape
    span = length // depth + TAPS - 1
    patch = np.empty((height + TAPS - 1) * span * depth, np.float32)
    line = np.empty(span * depth, np.float32)
    starts, steps = np.empty(TAPS, np.intp), np.empty(TAPS, np.intp)
    for k in range(TAPS):
        steps[k] = k * depth
    for view in range(start, stop):
        u, v = view // view_cols, view % view_cols
        left = min(max(lefts[v], 1 - span), cols - 1)
        first, last = max(-left, 0) * depth, min(cols - left, span) * depth
        for y in range(height + TAPS - 1):
            row = view * rows + min(max(tops[u] + y, 0), rows - 1)
            source = samples[(row * cols + max(left, 0)) * channels :]
            _copy(patch[y * len(line) :][: last - first], source, depth < channels)
        for y in range(height):
            for k in range(TAPS):
                starts[k] = (y + k) * len(line)
            line[:] = 0
            _add_filtered(line[first:last], patch, starts, row_taps[u], np.float32(1))
            _repeat_edges(line, first, last, depth)
            out[view, y] = 0
            _add_filtered(out[view, y], line, steps, col_taps[v], np.float32(1))
