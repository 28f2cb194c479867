"""Depth from focus: which slice of a stack is sharpest at each pixel."""

import cv2
import numpy as np

from ..color import to_grey
from ..compiled import in_bands
from ..field import FocalStack
from .aperture import BLACK
from .maps import pixel_at

_SELECTIVITY = 8


def sharpness_shares(stack: FocalStack) -> np.ndarray:
    """Return weights (slice, row, col) that sum to 1 and go to the sharpest slices."""
    energy = np.empty(stack.images.shape[:3], np.float32)
    scale = max(min(energy.shape[1:]) / 400, 1)

    def measure(start: int, stop: int) -> None:
        for k in range(start, stop):
            grey = np.abs(to_grey(stack.images[k]))
            grey = np.sqrt(grey / (grey.mean() or 1) + BLACK)
            detail = np.square(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 0.7 * scale), -1))
            # The wide window decides where the narrow one holds no detail.
            wide = cv2.blur(detail, (round(31 * scale) | 1,) * 2)
            energy[k] = cv2.GaussianBlur(detail, (0, 0), 2.5 * scale) + 0.03 * wide + 1e-12

    in_bands(measure, len(stack))
    energy /= energy.max(axis=0)
    np.power(np.maximum(energy, 0.01, out=energy), _SELECTIVITY, out=energy)
    energy /= energy.sum(axis=0)
    return energy


def sharpest_slice(stack: FocalStack) -> np.ndarray:
    """Return the fractional index of the slice in focus, as float32 of shape (rows, cols)."""
    return np.tensordot(np.arange(len(stack), dtype=np.float32), sharpness_shares(stack), 1)


def slice_at(stack: FocalStack, x: float, y: float) -> int:
    """Return the index of the slice that is sharpest at one point."""
    row, col = pixel_at(x, y, stack.images.shape[1:3])
    return int(sharpness_shares(stack)[:, row, col].argmax())
