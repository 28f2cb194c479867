"""Detail finer than a view's pixels, recovered from the samples themselves.

A view has one pixel for each lens. But away from zero disparity the pixels under a lens see
slightly different points, which lie between the lenses (Bishop and Favaro 2012; Liang and
Ramamoorthi 2015). Each sample is put where its ray lands on a finer grid and compared there with
the enlarged picture. The ratio of the two sums,

    gain = sum(weight * sample) / sum(weight * enlargement),

is the detail that the enlargement lacks. It multiplies all channels alike, so it adds no colour,
and it is 1 wherever the enlargement is right, however unevenly the samples fall.
"""

import functools

import cv2
import numpy as np

from ..rendering.viewpoint import Shot
from .rays import Rays
from .splatting import FINE, compare

_DARK = 0.01  # Of the picture's bright parts. Added to light, so that black has a finite gain.
_LEAST_WEIGHT = np.float32(0.1)  # Of a sample. A pixel that got less keeps the enlargement.
# Undoes beforehand, up to a view's finest detail, the blur of reading a picture through a spline.
_CRISPEN = np.array([0.028, -0.2375, 1.419, -0.2375, 0.028], np.float32)
_PASSED, _STOPPED = 0.58, 1.0  # Cycles a view pixel. The lens grid is at 1.
_FILTER_RADIUS = 5
_COARSEST = 4.0  # Fine pixels. Anything broader is in the views already.
_NOISE_WINDOW = 5, 5
_NOISE_MARGIN = 2.0
_SHARP, _BLURRED = 0.8, 1.6  # Blur radii in view pixels, between which detail fades out.
_EVEN, _BUNCHED = 0.3, 0.7  # Likewise for `_bunching`.


def add_detail(enlarged: np.ndarray, rays: Rays, shot: Shot, denoise: float) -> np.ndarray:
    """Return `enlarged`, a picture of `shot` at `FINE` times its size, with the samples' detail."""
    expected = np.atleast_3d(cv2.sepFilter2D(rays.measured(enlarged), -1, _CRISPEN, _CRISPEN))
    dark = np.float32(_DARK * np.percentile(expected[::8, ::8], 98) + 1e-12)
    usefulness = _usefulness(rays, shot)
    excess, total, scatter = compare(expected, dark, rays, shot, wanted=usefulness > 0)

    total += _LEAST_WEIGHT * dark
    detail, variance = excess / total, scatter / np.square(total)
    detail -= cv2.GaussianBlur(detail, (0, 0), _COARSEST)
    trust = _wiener_gain(detail, denoise * variance)
    detail = cv2.filter2D(detail, -1, _restoring_filter()) * trust
    detail *= cv2.resize(usefulness, detail.shape[::-1])
    return enlarged + (enlarged + dark) * np.clip(detail, -0.9, 2)[..., None]


@functools.cache
def _restoring_filter() -> np.ndarray:
    """Return the filter that undoes the blur of sharing out samples, and stops the lens grid."""
    axis = np.fft.fftfreq(64)
    blur = np.sinc(axis) ** 3
    passed = np.interp(FINE * np.hypot(*np.meshgrid(axis, axis)), [_PASSED, _STOPPED], [1, 0])
    taps = np.fft.ifft2(passed / np.outer(blur, blur)).real
    reach = np.arange(-_FILTER_RADIUS, _FILTER_RADIUS + 1)
    return taps[np.ix_(reach, reach)].astype(np.float32)


def _wiener_gain(detail: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Return the share of the local power that is not noise (Lee 1980).

    The `variance` is that among the samples of a pixel, so besides the sensor's noise it holds
    what a wrong disparity, a reflection or a hidden surface does to them.
    """
    power = cv2.blur(np.square(detail), _NOISE_WINDOW)
    noise = _NOISE_MARGIN * cv2.blur(variance, _NOISE_WINDOW)
    return np.maximum(1 - noise / (power + np.float32(1e-12)), 0)


def _usefulness(rays: Rays, shot: Shot) -> np.ndarray:
    """Return, for each view pixel, 1 where it is in focus and its samples are spread evenly."""
    seen = shot.seen_disparity
    disparities = np.linspace(seen.min(), seen.max(), 256)
    evenness = np.interp(_bunching(rays, disparities), [_EVEN, _BUNCHED], [1, 0])
    sharpness = np.interp(np.abs(shot.blur_radius), [_SHARP, _BLURRED], [1, 0])
    return (sharpness * np.interp(seen, disparities, evenness)).astype(np.float32)


def _bunching(rays: Rays, disparities: np.ndarray) -> np.ndarray:
    """Return 1 where all samples land on the lattice of lenses, and 0 where they spread evenly.

    This is the aperture's Fourier transform at the disparity, and the share of a view's aliasing
    that is left when the samples are added up.
    """
    offsets, weights = rays.aperture()
    phases = np.exp(2j * np.pi * np.multiply.outer(disparities, offsets.T))
    return np.abs(phases @ weights).max(axis=1) / max(weights.sum(), 1e-12)
