"""The last hundredths of a disparity, which the structure tensor reads better than the network."""

import cv2
import numpy as np

from .evidence import left_over
from .star import Star, blur

_STRIDE = 2  # The network's bias is smooth, so every other pixel tells it.
_WINDOW = 3.0  # The deviation of the Gaussian over which readings are pooled, in strides.
_HALF_TRUST = 0.007  # The scatter of readings at which half of their mean is applied.


def polished(star: Star, disparity: np.ndarray) -> np.ndarray:
    """Add the disparity that the tensor finds left over, where its readings agree.

    They agree on clean, textured surfaces. Noise, gloss and outlines scatter them, and there the
    map stays as it is. Disparities are in the unit of the star.
    """
    readings, log_gradient = left_over(star, disparity[::_STRIDE, ::_STRIDE], _STRIDE)
    energy = np.exp(2 * log_gradient)
    weights = energy / (energy + blur(energy, _WINDOW))  # No one edge outvotes its surroundings.
    total = blur(weights, _WINDOW)
    mean = blur(weights * readings, _WINDOW) / total
    variance = blur(weights * readings**2, _WINDOW) / total - mean**2
    correction = mean / (1 + (variance / _HALF_TRUST**2) ** 2)
    return disparity + cv2.resize(correction, disparity.shape[::-1])
