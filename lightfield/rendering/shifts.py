"""Band-limited shifts of views, by fractions of a pixel.

A view's vertical shift depends only on its row in the grid, and its horizontal shift only on its
column. A sum of shifted views therefore needs one vertical filter for each view but only one
horizontal filter for each column of views.
"""

import numpy as np

from ..color import LUMINANCE
from ..compiled import LANES, aligned, inner_kernel, read_only
from ..field import LightField
from .interpolation import BEFORE, ROWS, TAPS, add_down, filter_across

_STRIP = 16
_LEAST = np.float32(1e-6)  # Added to weights, so that a pixel with none still has a value.
_RED, _GREEN, _BLUE = LUMINANCE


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
    samples, weights = read_only(field.views.ravel()), field.pixel_weights
    if weights is not None:
        shares = shares / np.where(shares > 0, field.view_weights, 1)
    weights = read_only(samples[:0] if weights is None else weights.ravel())
    scratch = _scratch(images.shape[2], field.shape[4])
    # All slices pass over a few rows while those are in the cache.
    for top in range(start, stop, _STRIP):
        for image, shifts in zip(images, filters, strict=True):
            out = image[top : min(top + _STRIP, stop)]
            totals = np.zeros_like(out)
            out.fill(0)
            _sum(out, totals, top, *scratch, samples, weights, field.shape, shares, *shifts)
            out /= totals


def shift_views(
    start: int, stop: int, out: np.ndarray, field: LightField, depth: int, *filters: np.ndarray
) -> None:
    """Write shifted views of `depth` channels into ``out[view, row, col * channel]``."""
    lines, starts, gains = _scratch(out.shape[2], depth)
    patch = aligned((out.shape[1] + TAPS - 1, lines.shape[2]))
    samples, flat = read_only(field.views.ravel()), read_only(patch.ravel())
    _shift(
        start,
        stop,
        out,
        patch,
        flat,
        lines[0],
        starts,
        gains[0],
        samples,
        field.shape,
        depth,
        *filters,
    )


def _scratch(length: int, channels: int) -> tuple[np.ndarray, ...]:
    """Return lines to filter into `length` samples, and room for rows' starts and gains."""
    span = length + (TAPS - 1) * channels
    lines = aligned((3, ROWS, span + -span % LANES))
    return lines, np.empty(TAPS + ROWS, np.intp), np.ones((2, ROWS), np.float32)


@inner_kernel
def _clear(lines: np.ndarray) -> None:
    for j in range(len(lines)):
        for i in range(lines.shape[1]):
            lines[j, i] = 0


@inner_kernel
def _window(left: int, length: int, cols: int, channels: int) -> tuple[int, int, int]:
    """For an output whose taps start at `left`: the first column read, and where in a line."""
    span = length // channels + TAPS - 1
    left = min(max(left, 1 - span), cols - 1)
    return max(left, 0), max(-left, 0) * channels, min(cols - left, span) * channels


@inner_kernel
def _repeat_edges(line: np.ndarray, first: int, last: int, channels: int) -> None:
    """Fill `line` outside ``first:last`` with the pixel at the nearer end."""
    for i in range(first - 1, -1, -1):
        line[i] = line[i + channels]
    for i in range(last, len(line)):
        line[i] = line[i - channels]


@inner_kernel
def _nearest(taps: np.ndarray) -> int:
    return BEFORE + (taps[BEFORE] < taps[BEFORE + 1])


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
            for c in range(3):
                line[3 * x + c] += weight * values[3 * x + c]
                passed[3 * x + c] += weight * gain


@inner_kernel
def _sum(
    out: np.ndarray,
    totals: np.ndarray,
    top: int,
    lines: np.ndarray,
    starts: np.ndarray,
    gains: np.ndarray,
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
    """Add a strip's weighted views to `out` and their weights to `totals`."""
    view_rows, view_cols, rows, cols, channels = shape
    sums, passed, single, gain, plain = lines[0], lines[1], lines[2], gains[0], gains[1]
    for v in range(view_cols):
        left, first, last = _window(lefts[v], out.shape[1], cols, channels)
        for y in range(0, len(out), ROWS):
            count, used = min(ROWS, len(out) - y), False
            for u in range(view_rows):
                if shares[u, v] == 0:
                    continue
                if not used:
                    used = True
                    _clear(sums)
                    _clear(passed)
                    _clear(gains)
                for j in range(count):
                    gain[j] = shares[u, v] * row_gains[u, top + y + j]
                for k in range(len(starts)):
                    row = min(max(tops[u] + top + y + k, 0), rows - 1)
                    starts[k] = (((u * view_cols + v) * rows + row) * cols + left) * channels
                if len(weights):
                    _clear(single)
                add_down(
                    single if len(weights) else sums,
                    first,
                    last,
                    samples,
                    starts,
                    row_taps[u],
                    gain,
                )
                for j in range(count):
                    if len(weights):
                        near = weights[starts[j + _nearest(row_taps[u])] // channels :]
                        _add_weighted(
                            sums[j, first:last],
                            passed[j, first:],
                            single[j, first:],
                            near,
                            gain[j],
                            channels,
                        )
                    else:
                        plain[j] += gain[j]
            # The column of views becomes one mean, which is shifted across with its weight.
            for j in range(count if used else 0):
                line, trust, shifted, uniform = (
                    sums[j],
                    passed[j],
                    single[0, : out.shape[1]],
                    plain[j],
                )
                for i in range(len(line)):
                    trust[i] += uniform
                    line[i] /= trust[i]
                _repeat_edges(line, first, last, channels)
                _repeat_edges(trust, first, last, channels)
                filter_across(shifted, line, channels, col_taps[v])
                trust, seen = trust[_nearest(col_taps[v]) * channels :], col_gains[v]
                row_out, row_total = out[y + j], totals[y + j]
                for i in range(len(shifted)):
                    row_out[i] += seen[i] * trust[i] * shifted[i]
                    row_total[i] += seen[i] * trust[i]


@inner_kernel
def _shift(
    start: int,
    stop: int,
    out: np.ndarray,
    patch: np.ndarray,
    flat: np.ndarray,
    lines: np.ndarray,
    starts: np.ndarray,
    ones: np.ndarray,
    samples: np.ndarray,
    shape: tuple[int, ...],
    depth: int,
    tops: np.ndarray,
    row_taps: np.ndarray,
    lefts: np.ndarray,
    col_taps: np.ndarray,
) -> None:
    """Copy what each view needs into `patch`, of which `flat` is a view, and filter that."""
    _, view_cols, rows, cols, channels = shape
    _, height, length = out.shape
    for view in range(start, stop):
        u, v = view // view_cols, view % view_cols
        left, first, last = _window(lefts[v], length, cols, depth)
        for y in range(len(patch)):
            row = view * rows + min(max(tops[u] + y, 0), rows - 1)
            line, s = patch[y], samples[(row * cols + left) * channels :]
            if depth < channels:
                for i in range(last - first):
                    line[i] = _RED * s[3 * i] + _GREEN * s[3 * i + 1] + _BLUE * s[3 * i + 2]
            else:
                for i in range(last - first):
                    line[i] = s[i]
        for y in range(0, height, ROWS):
            for k in range(len(starts)):
                starts[k] = min(y + k, len(patch) - 1) * patch.shape[1]
            _clear(lines)
            add_down(lines, first, last, flat, starts, row_taps[u], ones)
            for j in range(min(ROWS, height - y)):
                _repeat_edges(lines[j], first, last, depth)
                filter_across(out[view, y + j], lines[j], depth, col_taps[v])
