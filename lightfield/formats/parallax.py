"""Checking the order of views against the way the scene moves between them."""

import cv2
import numpy as np

from ..color import to_grey, to_srgb8

_LEAST_POINTS = 20
_LEAST_SHIFT = 0.3
_LEAST_AGREEMENT = 0.8
# How the shift (x, y) along a view row predicts the shift along a view column.
_ORDERS = {
    "mirrored": [[0, 0], [-1, 0]],
    "transposed": [[0, 1], [0, 0]],
    "transposed and mirrored": [[0, -1], [0, 0]],
}


def misorder(views: np.ndarray) -> str | None:
    """Say how a grid of views contradicts itself: "mirrored", "transposed", both, or None.

    In a proper grid a point moves sideways along a row of views, and by as much up or down along
    a column. The answer is None unless most of the points that can be followed agree on another
    pattern. A grid mirrored in both directions is a proper grid of the scene turned inside out,
    so it cannot be recognised.
    """
    if min(views.shape[:2]) < 3 or min(views.shape[2:4]) < 16:
        return None
    row, col = (n // 2 for n in views.shape[:2])
    reach = max(1, (min(views.shape[:2]) - 1) // 4)
    steps = [(0, 0), (0, -reach), (0, reach), (-reach, 0), (reach, 0)]
    center, *others = (to_srgb8(to_grey(views[row + r, col + c])) for r, c in steps)
    points = cv2.goodFeaturesToTrack(center, 300, 0.02, 3)
    if points is None:
        return None
    left, right, up, down = (_shifts(center, other, points) for other in others)
    size = np.linalg.norm(right, axis=1)
    steady = np.maximum(*np.linalg.norm([left + right, up + down], axis=2)) < 0.5 * size
    moving = steady & (size > _LEAST_SHIFT)
    if moving.sum() < max(_LEAST_POINTS, len(points) / 10):
        return None
    for order, matrix in _ORDERS.items():
        error = np.linalg.norm((right - left) @ np.transpose(matrix) - (down - up), axis=1) / 2
        along = np.linalg.norm(right @ np.transpose(matrix), axis=1)
        if np.mean(((error < 0.5 * size) & (along > 0.9 * size))[moving]) > _LEAST_AGREEMENT:
            return order
    return None


def _shifts(center: np.ndarray, other: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return how far each point moves from one picture to the other; NaN where it is lost."""
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        center, other, points, points.copy(), winSize=(13, 13)
    )
    return np.where(found.reshape(-1, 1), (moved - points).reshape(-1, 2), np.nan)
