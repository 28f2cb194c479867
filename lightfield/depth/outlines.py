"""Giving each pixel on an outline to the surface that covers more of it.

Matching gives every such pixel to the nearer surface, because the outline moves with that one.
"""

import cv2
import numpy as np

_JUMP = 0.2
_DOWN, _ACROSS = np.indices((5, 5)).reshape(2, -1, 1) - 2
_CLOSENESS = (1 / (1 + _DOWN**2 + _ACROSS**2)).astype(np.float32)


def trim_outlines(disparity: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Move back the rim pixels whose light is nearer to that of the surface behind them."""
    rows, cols = disparity.shape
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    rim = cv2.erode(disparity, cross) < disparity - _JUMP
    y, x = np.nonzero(rim)
    # Each rim pixel's neighbours lie along the first axis, with colours relative to its own.
    around = (y + _DOWN).clip(0, rows - 1) * cols + (x + _ACROSS).clip(0, cols - 1)
    depths, colours = disparity.take(around), picture.reshape(rows * cols, -1).take(around, axis=0)
    colours -= picture[y, x]
    behind = depths < disparity[y, x] - _JUMP
    level = ~behind & (depths < disparity[y, x] + _JUMP)

    def mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.einsum("np,npc->pc", weights / weights.sum(axis=0), values)

    back = mean(_CLOSENESS * behind, colours)
    front = mean(_CLOSENESS * level * np.where(rim.take(around), np.float32(0.05), 1), colours)
    clutter = (mean(_CLOSENESS * behind, colours**2) - back**2).sum(axis=1)
    contrast = ((front - back) ** 2).sum(axis=1)
    cover = (back * (back - front)).sum(axis=1)
    moved = (cover < contrast / 2) & (contrast > clutter)
    # A pixel that moves takes the disparity of the adjacent one behind that it most resembles.
    unlike = np.where(
        behind & (_CLOSENESS > 0.3), np.einsum("npc,npc->np", colours, colours), np.inf
    )
    out = disparity.copy()
    out[y[moved], x[moved]] = np.take_along_axis(depths, unlike.argmin(axis=0)[None], 0)[0, moved]
    return out
