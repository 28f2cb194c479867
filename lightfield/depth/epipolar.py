"""The one-pass structure tensor of Wanner and Goldluecke (2014), on the central epipolar images."""

import cv2
import numpy as np

from ..color import to_grey
from ..field import LightField
from .aperture import BLACK, Aperture, white_level

_INNER, _OUTER = 0.8, 2.0  # The tensor's scales, in pixels.
_ANGULAR = 1.1  # In view steps.
_STEEPEST = 4


def one_pass(field: LightField, aperture: Aperture) -> tuple[np.ndarray, np.ndarray]:
    """Return disparity and confidence from the slopes in the middle row and column of views.

    The paper keeps the more coherent of the two directions; adding their tensors is steadier.
    """
    weights = field.view_weights * aperture.usable
    white = white_level(field.center_view)
    stride = min(field.shape[2:4]) // 80 + 1
    tensor = np.zeros((3, *field.shape[2:4]), np.float32)
    for axis, offsets in enumerate(field.view_offsets):
        lines = np.moveaxis(weights, axis, 1)
        aside = abs(field.view_offsets[1 - axis])
        aside[np.count_nonzero(lines, axis=1) < 2] = np.inf
        if np.isinf(aside.min()):
            continue
        line = aside.argmin()
        used = np.flatnonzero(lines[line])
        used = used[np.argsort(abs(offsets[used]))[:7]]
        views = np.moveaxis(field.views, axis, 1)[line]
        epipolar = np.array([np.sqrt(abs(to_grey(views[n])) / white + BLACK) for n in used])
        # Vignetting would read as parallax.
        sample = epipolar[:, ::stride, ::stride]
        epipolar /= np.median(sample / sample[0], axis=(1, 2), keepdims=True)
        mean, slope = _gaussian_fit(offsets[used], _ANGULAR, lines[line, used])
        smooth, derive = _gaussian_fit(np.arange(-3, 4), _INNER, 1)
        across, down = (derive, smooth) if axis else (smooth, derive)
        spatial = cv2.sepFilter2D(np.tensordot(mean, epipolar, 1), -1, across, down)
        angular = cv2.sepFilter2D(np.tensordot(slope, epipolar, 1), -1, smooth, smooth)
        tensor += spatial * spatial, spatial * angular, angular * angular
    # Strong edges get no louder a vote than faint ones, or they would spread their disparity.
    tensor /= tensor[0] + tensor[2] + 3e-5
    xx, xu, uu = (cv2.GaussianBlur(part, (0, 0), _OUTER) for part in tensor)
    gap = np.hypot(xx - uu, 2 * xu)
    disparity = (2 * xu / (xx - uu + gap + 1e-9)).clip(-_STEEPEST, _STEEPEST)
    return cv2.medianBlur(disparity, 5), np.square(gap).clip(0, 1)


def _gaussian_fit(offsets: np.ndarray, sigma: float, trust: np.ndarray | float) -> np.ndarray:
    """Return the filters that give the mean and the slope of samples under a Gaussian window."""
    window = trust * np.exp(-np.minimum(0.5 * (offsets / sigma) ** 2, 20))
    window /= window.sum()
    centred = offsets - window @ offsets
    return np.array([window, window * centred / (window @ centred**2)], np.float32)
