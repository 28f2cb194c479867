"""Choosing one shear for each pixel, smoothly between the picture's edges.

This is semi-global matching (Hirschmueller 2008) along rows and columns.
"""

import cv2
import numpy as np

from ..compiled import in_bands, inner_kernel
from .views import Views

_SLOPE, _JUMP = 0.5, 1.3  # Costs of moving to the next shear, and to any other.
_STRIP = 64
_E0, _EN, _FL = 0.02, 2, 0.03


def choose(costs: np.ndarray, shears: np.ndarray, views: Views) -> tuple[np.ndarray, np.ndarray]:
    """Return the best disparity at each pixel, and its lead in cost over the mean shear."""
    count, rows, cols = costs.shape
    totals = np.empty_like(costs)
    below, beside = (_ties(g, views.noise) for g in (views.guide, views.guide.swapaxes(0, 1)))
    disparity, lead = np.empty((2, rows, cols), np.float32)

    def along_rows(start: int, stop: int) -> None:
        for top in range(start, stop, _STRIP):
            strip = slice(top, min(top + _STRIP, stop))
            turned = np.array([cv2.transpose(cost) for cost in costs[:, strip]])
            sums = np.zeros_like(turned)
            _add_paths(0, sums.shape[2], sums, turned, beside[:, strip].copy())
            for total, part in zip(totals[:, strip], sums, strict=True):
                total[:] = cv2.transpose(part)

    def finish(start: int, stop: int) -> None:
        disparity[start:stop], lead[start:stop] = _minimum(totals[:, start:stop], shears)

    in_bands(along_rows, rows)
    strips = -(-cols // (4 * _STRIP))
    in_bands(
        lambda a, b: _add_paths(cols * a // strips, cols * b // strips, totals, costs, below),
        strips,
    )
    in_bands(finish, rows)
    return cv2.medianBlur(disparity, 3), lead


def _ties(guide: np.ndarray, noise: float) -> np.ndarray:
    """Return how strongly each row is tied to the one before, with zeros around the picture."""
    change = np.einsum("...c->...", np.abs(np.diff(guide, axis=0))) / guide.shape[2]
    ties = _FL + (1 - _FL) * np.exp(-change / (_E0 + _EN * noise))
    return np.ascontiguousarray(np.pad(ties, ((1, 1), (0, 0))))


def _minimum(totals: np.ndarray, shears: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    least = totals.min(axis=0)
    best = np.zeros(least.shape, np.intp)
    for k in np.argsort(-np.abs(shears)):  # A tie goes to the shear nearest zero.
        best[totals[k] == least] = k
    before, after = np.take_along_axis(totals, (best + [[[-1]], [[1]]]).clip(0, len(shears) - 1), 0)
    offset = (before - after) / np.maximum(2 * (before + after - 2 * least), 1e-6)
    return shears[best] + offset * (shears[1] - shears[0]), (totals.mean(axis=0) - least) / 4


def _add_paths(
    start: int, stop: int, totals: np.ndarray, costs: np.ndarray, ties: np.ndarray
) -> None:
    """Add the least cost of any path to each pixel from above, and from below."""
    for upward in (0, 1):
        paths = np.zeros((2, len(costs) + 3, stop - start), np.float32)
        paths[:, [0, -2]] = np.inf
        _scan(
            start, stop, totals, costs, ties, paths, upward, np.float32(_SLOPE), np.float32(_JUMP)
        )


@inner_kernel
def _scan(
    start: int,
    stop: int,
    totals: np.ndarray,
    costs: np.ndarray,
    ties: np.ndarray,
    paths: np.ndarray,
    upward: int,
    slope: np.float32,
    jump: np.float32,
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
                near = min(same[i], min(lower[i], higher[i]) + slope * tie[i])
                path[i] = own[i] + min(near - floor[i], jump * tie[i])
            for i in range(len(tie)):
                total[i] += path[i]
                least[i] = min(least[i], path[i])
