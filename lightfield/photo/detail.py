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
from numba import float32, uintp

from ..compiled import in_bands, inner_kernel
from ..rendering.projection import (
    Projection,
    displacement,
    first_surface,
    is_hidden,
    real_camera,
)
from ..rendering.viewpoint import Shot
from .rays import Lenses, Rays

FINE = 2
"""Pixels of the finer grid for each of a view's. It holds all that a lens's own width passes."""

_PARTS = 4  # Each has sums of its own, so that threads never write to the same place.
_BAND_LENSES = 8000
_DARK = 0.01  # Of the picture's bright parts. Added to light, so that black has a finite gain.
_LEAST_WEIGHT = np.float32(0.1)  # Of a sample. A pixel that got less keeps the enlargement.
# Undoes beforehand, up to a view's finest detail, the blur of reading a picture through `_spline`.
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
    excess, total, scatter = _compare(expected, dark, rays, shot)

    total += _LEAST_WEIGHT * dark
    detail, variance = excess / total, scatter / np.square(total)
    detail -= cv2.GaussianBlur(detail, (0, 0), _COARSEST)
    trust = _wiener_gain(detail, denoise * variance)
    detail = cv2.filter2D(detail, -1, _restoring_filter()) * trust
    detail *= cv2.resize(_usefulness(rays, shot), detail.shape[::-1])
    return enlarged + (enlarged + dark) * np.clip(detail, -0.9, 2)[..., None]


def _compare(expected: np.ndarray, dark: np.float32, rays: Rays, shot: Shot) -> np.ndarray:
    """Return three pictures: the sums of ``w * error``, ``w * expected`` and ``(w * error)**2``."""
    sums = np.zeros((_PARTS, *expected.shape[:2], 3), np.float32)
    camera, table = shot.camera.for_kernels(), shot.surfaces

    def add_parts(start: int, stop: int) -> None:
        for part in range(start, stop):
            first, last = (rays.count * edge // _PARTS for edge in (part, part + 1))
            for lens in range(first, last, _BAND_LENSES):
                lenses = rays.band(lens, min(lens + _BAND_LENSES, last))
                _add_lenses(sums[part], expected, dark, lenses, table, camera)

    in_bands(add_parts, _PARTS)
    return np.moveaxis(sums.sum(axis=0), 2, 0).copy()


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


@inner_kernel
def _add_lenses(
    sums: np.ndarray,
    expected: np.ndarray,
    dark: float,
    lenses: Lenses,
    table: np.ndarray,
    camera: Projection,
) -> None:
    """Follow the ray of every pixel of `lenses` to the scene, and from there into the picture."""
    light, weights, colors, centers, places, axes, (radius_x, radius_y) = lenses
    for lens in range(len(centers)):
        center_x, center_y = centers[lens, 0], centers[lens, 1]
        place_x, place_y = places[lens, 0], places[lens, 1]
        top, bottom = _span(center_y, radius_y, light.shape[0])
        for row in range(top, bottom):
            down = float32(row) - center_y
            height = (down / radius_y) ** 2
            half_width = radius_x * np.sqrt(max(float32(1) - height, float32(0)))
            left, right = _span(center_x, half_width, light.shape[1])
            for col in range(left, right):
                across = float32(col) - center_x
                # The rim of a lens has the most aberration and the most light from its neighbours.
                rim = height + (across / radius_x) ** 2
                weight = weights[uintp(row), uintp(col)] * (float32(1) - rim * rim)
                value = light[uintp(row), uintp(col)]
                if not weight > 0 or np.isnan(value):
                    continue
                ux = across * axes[0, 0] + down * axes[1, 0]
                uy = across * axes[0, 1] + down * axes[1, 1]
                d = first_surface(table, real_camera(), place_x, place_y, ux, uy)
                dx, dy = displacement(camera, d, ux, uy)
                x, y = place_x + d * ux + dx, place_y + d * uy + dy
                if not is_hidden(table, camera, x, y, d, ux, uy):
                    channel = colors[row & 1, col & 1]
                    _add_sample(sums, expected, dark, x, y, channel, value, weight)


@inner_kernel
def _span(center: float, radius: float, size: int) -> tuple[int, int]:
    """Return the range of the pixels within `radius` of `center`."""
    return max(int(np.ceil(center - radius)), 0), min(int(center + radius) + 1, size)


@inner_kernel
def _add_sample(
    sums: np.ndarray,
    expected: np.ndarray,
    dark: float,
    x: float,
    y: float,
    channel: int,
    value: float,
    weight: float,
) -> None:
    """Share a sample at ``(x, y)``, in view pixels, among the nine fine pixels around it."""
    left, across = _spline(x)
    top, down = _spline(y)
    if not (0 <= left < sums.shape[1] - 2 and 0 <= top < sums.shape[0] - 2):
        return
    level = float32(0)
    for i in range(3):
        for j in range(3):
            level += down[i] * across[j] * expected[uintp(top + i), uintp(left + j), uintp(channel)]
    error, level = weight * (value - level), weight * (max(level, float32(0)) + dark)
    for i in range(3):
        for j in range(3):
            row, col, share = uintp(top + i), uintp(left + j), down[i] * across[j]
            sums[row, col, 0] += share * error
            sums[row, col, 1] += share * level
            sums[row, col, 2] += (share * error) ** 2


@inner_kernel
def _spline(position: float) -> tuple[int, tuple[float, float, float]]:
    """Return the first of three fine pixels around a position, and their B-spline weights.

    Linear weights would blur more between pixels than on them, which shows where samples bunch.
    """
    half = float32(0.5)
    fine = float32(FINE) * (position + half)
    middle = np.floor(fine)
    t = fine - middle
    before, after = half * (float32(1) - t) ** 2, half * t**2
    return int(middle) - 1, (before, float32(1) - before - after, after)
