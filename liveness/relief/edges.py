"""A picture's edges, and how they move from one view to the next."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np


@dataclass(frozen=True)
class Edges:
    """Both sides of ``change = disparity * gradient``, smoothed alike.

    The first axis of `change` and `gradient` tells vertical (0) from horizontal (1).
    """

    image: np.ndarray
    change: np.ndarray
    """Brightness per view step."""
    gradient: np.ndarray
    """Brightness per pixel."""
    sigma: float
    """Of the smoothing Gaussian, in pixels."""

    @property
    def noise_area(self) -> float:
        """Over how many pixels the smoothing has correlated the noise."""
        return 2 * np.pi * float(self.sigma) ** 2

    @cached_property
    def least_noise(self) -> float:
        """A floor for the noise in `change`, far below any camera's."""
        return 2.5e-5 * float(np.abs(self.image).mean()) + 1e-12


def find_edges(slopes: np.ndarray, sigma: float, reach: float) -> Edges:
    """Smooth grey `aperture_slopes`, and take out what differences in brightness put in them.

    Vignetting makes one view brighter than the next by a factor that varies slowly across the
    picture. That factor, taken over `reach` pixels, is removed from both sides of the equation.
    """
    bell, _ = _gaussian(sigma)
    image, *change = (cv2.sepFilter2D(term, -1, bell, bell) for term in slopes)
    level = local_mean(image, reach)
    pattern = image / np.maximum(level, 1e-4 * float(np.abs(level).mean()) + 1e-12)

    def levelled(terms: list[np.ndarray] | np.ndarray) -> np.ndarray:
        return np.array([term - pattern * local_mean(term, reach) for term in terms])

    return Edges(image, levelled(change), levelled(smooth_gradient(slopes[0], sigma)), sigma)


def smooth_gradient(image: np.ndarray, sigma: float) -> np.ndarray:
    """Return the vertical and horizontal derivatives of the image under a Gaussian."""
    bell, slope = _gaussian(sigma)
    return np.array(
        [cv2.sepFilter2D(image, -1, bell, slope), cv2.sepFilter2D(image, -1, slope, bell)]
    )


def local_mean(image: np.ndarray, reach: float) -> np.ndarray:
    """Return the mean under a triangular window that reaches this many pixels each way."""
    side = max(round(reach) | 1, 3)
    return cv2.blur(cv2.blur(image, (side, side)), (side, side))


def _gaussian(sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a Gaussian and its exact derivative: a mismatch would scale disparity with texture."""
    taps = np.arange(-np.ceil(4 * sigma), np.ceil(4 * sigma) + 1)
    bell = np.exp(-0.5 * (taps / sigma) ** 2)
    return bell / bell.sum(), bell * taps / (bell @ taps**2)
