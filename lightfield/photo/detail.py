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

from ..rendering.aperture import aperture_radius
from ..rendering.viewpoint import Shot
from .rays import Rays
from .splatting import FINE, compare

_DARK = 0.01  # Of the picture's bright parts. Added to light, so that black has a finite gain.
_LEAST_WEIGHT = np.float32(0.1)  # Of a sample. A pixel that got less keeps the enlargement.
# Undoes beforehand, up to a view's finest detail, the blur of reading a picture through a spline.
_CRISPEN = np.array([0.028, -0.2375, 1.419, -0.2375, 0.028], np.float32)
_PASSED, _STOPPED = 0.58, 1.0  # Cycles a view pixel. The lens grid is at 1.
_FILTER_RADIUS = 5
_COARSEST = 5.0  # Fine pixels. Anything broader is in the views already.
_TINY = np.float32(1e-12)
_GAIN_LIMITS = -0.9, 2.0
_AGREEMENT = 8.0, 16.0  # Ratios of signal to noise that overrule the depth map in part, and wholly.
_NOISE_WINDOW = 5, 5
_NOISE_MARGIN = 2.0
_SHARP, _BLURRED = 0.8, 1.6  # Blur radii in view pixels, between which detail fades out.
_EVEN, _BUNCHED = 0.3, 0.7  # Likewise for `_bunching`.


def add_detail(enlarged: np.ndarray, rays: Rays, shot: Shot, denoise: float) -> np.ndarray:
    """Return `enlarged`, a picture of `shot` at `FINE` times its size, with the samples' detail."""
    expected = np.atleast_3d(cv2.sepFilter2D(rays.measured(enlarged), -1, _CRISPEN, _CRISPEN))
    dark = np.float32(_DARK * max(np.percentile(expected[::8, ::8], 98), 0) + 1e-12)
    spread_well, in_focus = _prospects(rays, shot)
    wanted = spread_well if shot.is_physical else spread_well * in_focus
    if not wanted.any():
        return enlarged
    detail, variance = _pool(compare(expected, dark, rays, shot, wanted=wanted > 0), dark)

    # The variance is that among a pixel's samples. Besides the sensor's noise, it holds what a
    # wrong disparity, a reflection or a hidden surface does to them.
    noise = cv2.blur(variance, _NOISE_WINDOW) + _TINY
    signal_to_noise = cv2.blur(np.square(detail), _NOISE_WINDOW) / noise
    wiener_gain = np.maximum(1 - denoise * _NOISE_MARGIN / (signal_to_noise + _TINY), 0)  # Lee 1980
    spread_well, in_focus = (
        cv2.resize(part, detail.shape[::-1]) for part in (spread_well, in_focus)
    )
    if shot.is_physical:
        # A fine regular pattern misleads the depth map, but samples that agree are in focus.
        agreement = np.interp(cv2.blur(signal_to_noise, (9, 9)), _AGREEMENT, [0, 1])
        in_focus = np.maximum(in_focus, agreement.astype(np.float32))

    detail = cv2.filter2D(detail, -1, _restoring_filter()) * wiener_gain * spread_well * in_focus
    return enlarged + (enlarged + dark) * np.clip(detail, *_GAIN_LIMITS)[..., None]


def _pool(channels: list[tuple[np.ndarray, ...]], dark: np.float32) -> tuple[np.ndarray, ...]:
    """Return ``gain - 1`` and its variance, from the sums that `compare` gives for each channel."""
    excess, total, scatter = np.zeros((3, *channels[0][0].shape), np.float32)
    for errors, levels, squares in channels:
        # A broad error is one of colour or shading. Left in, it would draw the colour mosaic.
        broad = _broad(errors) / (_broad(levels) + _LEAST_WEIGHT * dark)
        excess += errors - broad * levels
        total += levels
        scatter += squares
    total += _LEAST_WEIGHT * dark
    return excess / total, scatter / np.square(total)


def _broad(sums: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(sums, (0, 0), _COARSEST)


@functools.cache
def _restoring_filter() -> np.ndarray:
    """Return the filter that undoes the blur of sharing out samples, and stops the lens grid."""
    axis = np.fft.fftfreq(64)
    blur = np.sinc(axis) ** 3
    passed = np.interp(FINE * np.hypot(*np.meshgrid(axis, axis)), [_PASSED, _STOPPED], [1, 0])
    taps = np.fft.ifft2(passed / np.outer(blur, blur)).real
    reach = np.arange(-_FILTER_RADIUS, _FILTER_RADIUS + 1)
    return taps[np.ix_(reach, reach)].astype(np.float32)


def _prospects(rays: Rays, shot: Shot) -> tuple[np.ndarray, np.ndarray]:
    """Return, from 0 to 1, how well each view pixel's samples are spread and how well focused."""
    seen, spacing = shot.seen_disparity, shot.ray_spacing
    steps = np.linspace(min(seen.min(), spacing.min()), max(seen.max(), spacing.max()), 256)
    evenness = np.interp(_bunching(rays, steps), [_EVEN, _BUNCHED], [1, 0])
    # Where the spacing jumps, the samples of two surfaces interleave and would draw a grid.
    jump = cv2.morphologyEx(spacing, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    continuity = np.interp(jump * aperture_radius(shot.field), [_SHARP, _BLURRED], [1, 0])
    spread_well = np.interp(spacing, steps, evenness) * continuity
    # Slightly out of focus, a surface still holds no more detail than its own disparity gives.
    sharpness = np.interp(np.abs(shot.blur_radius), [_SHARP, _BLURRED], [1, 0])
    in_focus = np.minimum(sharpness, np.interp(seen, steps, evenness))
    return spread_well.astype(np.float32), in_focus.astype(np.float32)


def _bunching(rays: Rays, disparities: np.ndarray) -> np.ndarray:
    """Return 1 where all samples land on the lattice of lenses, and 0 where they spread evenly.

    This is the aperture's Fourier transform at the disparity, and the share of a view's aliasing
    that is left when the samples are added up.
    """
    offsets, weights = rays.aperture()
    phases = np.exp(2j * np.pi * np.multiply.outer(disparities, offsets.T))
    return np.abs(phases @ weights).max(axis=1) / max(weights.sum(), 1e-12)
