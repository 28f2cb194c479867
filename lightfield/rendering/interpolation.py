"""The band-limited interpolator, and the filters that apply it along lines of samples.

Sums are written out in fours because LLVM does not vectorise around an inner loop.
"""

import functools

import numpy as np
from numba import uintp

from ..compiled import fixed_tuple, inner_kernel

TAPS = 12
BEFORE = TAPS // 2 - 1
"""How many of the taps precede the pixel at or before the position."""
ROWS = 4
"""Rows are filtered this many at a time, because they share most of their samples."""
_PASSBAND = 0.4  # Cycles a pixel.

Floats = tuple[float, ...]


def interpolator(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first pixel, and the weights of `TAPS` pixels, that sample at each position.

    Whole positions give the pixel itself. At any other, gain and phase are those of an ideal
    shift to within 2 % up to 0.39 cycles a pixel, and become exact towards low frequencies.
    """
    whole = np.floor(positions)
    frequencies, solution = _design()
    phase = (positions - whole)[..., None] * frequencies
    taps = np.concatenate([np.cos(phase), np.sin(phase)], axis=-1) @ solution
    return whole.astype(np.intp) - BEFORE, taps.astype(np.float32)


@functools.cache
def _design() -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies, and the matrix from a response at them to its least-squares taps."""
    frequencies = 2 * np.pi * _PASSBAND * np.linspace(0.002, 1, 48)
    phase = np.outer(frequencies, np.arange(TAPS) - BEFORE)
    # An error of phase misplaces content by that error over the frequency.
    weight = np.tile(frequencies**-1.5, 2)
    response = np.concatenate([np.cos(phase), np.sin(phase)])
    return frequencies, (np.linalg.pinv(weight[:, None] * response) * weight).T


@inner_kernel
def _four(source: np.ndarray, at: tuple[int, ...], i: int) -> Floats:
    return (
        source[uintp(at[0] + i)],
        source[uintp(at[1] + i)],
        source[uintp(at[2] + i)],
        source[uintp(at[3] + i)],
    )


@inner_kernel
def _add_four(total: float, a: Floats, b: Floats) -> float:
    return total + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@inner_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = _add_four(np.float32(0), a[:4], b[:4])
    return _add_four(_add_four(total, a[4:8], b[4:8]), a[8:], b[8:])


@inner_kernel
def add_down(
    lines: np.ndarray,
    first: int,
    last: int,
    source: np.ndarray,
    starts: np.ndarray,
    taps: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Filter down the 16 rows at `starts`, adding four rows to ``lines[:, first:last]``."""
    s, t, g = fixed_tuple(starts, 16), fixed_tuple(taps, TAPS), fixed_tuple(gains, ROWS)
    a, b, c, d = lines[0, first:], lines[1, first:], lines[2, first:], lines[3, first:]
    for i in range(last - first):
        x = _four(source, s[:4], i) + _four(source, s[4:8], i)
        y = x + _four(source, s[8:12], i) + _four(source, s[12:], i)
        a[i] += g[0] * _dot(t, y[:12])
        b[i] += g[1] * _dot(t, y[1:13])
        c[i] += g[2] * _dot(t, y[2:14])
        d[i] += g[3] * _dot(t, y[3:15])


@inner_kernel
def filter_across(out: np.ndarray, line: np.ndarray, step: int, taps: np.ndarray) -> None:
    """Set `out` to the filtered `line`, whose pixels are `step` samples apart."""
    t, at = fixed_tuple(taps, TAPS), (0 * step, step, 2 * step, 3 * step)
    for i in range(len(out)):
        x = _four(line, at, i) + _four(line, at, i + 4 * step) + _four(line, at, i + 8 * step)
        out[i] = _dot(t, x)
