"""Choosing one shear for each pixel, smoothly between the picture's edges.

This is semi-global matching (Hirschmueller 2008) along rows and columns.
"""

import cv2
import numpy as np

from ..compiled import in_bands, inner_kernel
from .photometry import Noise
from .views import Views, change

# The costs of moving to the next shear, and to any other.
_SLOPE, _JUMP = np.float32(0.5), np.float32(1.2)
_STRIP = 64


def path_costs(costs: np.ndarray, views: Views) -> np.ndarray:
    """Return, for each shear and pixel, the summed costs of the best paths from the four sides."""
    _, rows, cols = costs.shape
    totals = np.empty_like(costs)
    below, beside = (_ties(g, views.noise) for g in (views.guide, views.guide.swapaxes(0, 1)))

    def along_rows(start: int, stop: int) -> None:
        for top in range(start, stop, _STRIP):
            strip = slice(top, min(top + _STRIP, stop))
            turned = np.array([cv2.transpose(cost) for cost in costs[:, strip]])
            sums = np.zeros_like(turned)
            _add_paths(0, sums.shape[2], sums, turned, beside[:, strip].copy())
            for total, part in zip(totals[:, strip], sums, strict=True):
                total[:] = cv2.transpose(part)

    in_bands(along_rows, rows)

    def along_columns(start: int, stop: int) -> None:
        _add_paths(start * _STRIP, min(stop * _STRIP, cols), totals, costs, below)

    in_bands(along_columns, -(-cols // _STRIP))
    return totals


def least(totals: np.ndarray, shears: np.ndarray) -> np.ndarray:
    """Return the disparity of least cost, between shears, with stray pixels removed."""
    disparity = np.empty(totals.shape[1:], np.float32)

    def band(start: int, stop: int) -> None:
        disparity[start:stop] = _minimum(totals[:, start:stop], shears)

    in_bands(band, len(disparity))
    return cv2.medianBlur(disparity, 3)


def _ties(guide: np.ndarray, noise: Noise) -> np.ndarray:
    """Return how strongly each row is tied to the one before, with zeros around the picture."""
    ties = 0.1 + 0.9 * np.exp(-change(guide, 0) / (0.02 + 2 * noise.level))
    ties *= 1 + 10 * noise.kinship**2  # Shared noise misleads whole patches, not single pixels.
    return np.ascontiguousarray(np.pad(ties, ((1, 1), (0, 0))))


def _minimum(totals: np.ndarray, shears: np.ndarray) -> np.ndarray:
    least = totals.min(axis=0)
    best = np.zeros(least.shape, np.intp)
    for k in np.argsort(-np.abs(shears)):  # A tie goes to the shear nearest zero.
        best[totals[k] == least] = k
    before, after = np.take_along_axis(
        totals, np.array([best - 1, best + 1]).clip(0, len(shears) - 1), 0
    )
    offset = (before - after) / np.maximum(2 * (before + after - 2 * least), 1e-6)
    return shears[best] + offset * (shears[1] - shears[0])


def _add_paths(
    start: int, stop: int, totals: np.ndarray, costs: np.ndarray, ties: np.ndarray
) -> None:
    """Add the least cost of any path to each pixel from above, and from below."""
    for upward in (0, 1):
        paths = np.zeros((2, len(costs) + 3, stop - start), np.float32)
        paths[:, [0, -2]] = np.inf
        _scan(start, stop, totals, costs, ties, paths, upward)


@inner_kernel
def _scan(
    start: int,
    stop: int,
    totals: np.ndarray,
    costs: np.ndarray,
    ties: np.ndarray,
    paths: np.ndarray,
    upward: int,
) -> None:
    """`paths` holds two rows' costs by shear, between two infinite ones, and then their least."""
    count, rows, _ = costs.shape
    for step in range(rows):
        y = rows - 1 - step if upward else step
        before, after = paths[step % 2], paths[1 - step % 2]
        tie, floor, least = ties[y + upward, start:stop], before[-1], after[-1]
        for i in range(len(tie)):
            least[i] = np.inf
        for k in range(count):
            own, total = costs[k, y, start:stop], totals[k, y, start:stop]
            lower, same, higher, path = before[k], before[k + 1], before[k + 2], after[k + 1]
            for i in range(len(tie)):
                near = min(same[i], min(lower[i], higher[i]) + _SLOPE * tie[i])
                path[i] = own[i] + min(near - floor[i], _JUMP * tie[i])
            for i in range(len(tie)):
                total[i] += path[i]
                least[i] = min(least[i], path[i])
