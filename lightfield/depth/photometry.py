"""Measuring brightness and noise from the same scene points in several views."""

from typing import NamedTuple

import cv2
import numpy as np

from ..field import LightField
from .tracing import DEAD, Rays

BLACK = 0.003
"""Added to light, as a fraction of the picture's white, before its square root is taken.

Square roots are compared because photon noise is then much the same at every brightness.
"""
_PROBES = 36


class Noise(NamedTuple):
    """What makes views differ where the scene does not."""

    level: float = 0.0
    """The mean difference between the square roots of two views."""
    grain: float = 0.0
    """Its correlation between neighbouring pixels."""
    kinship: float = 0.0
    """Its correlation between neighbouring views, which demosaicing causes."""


def white_level(view: np.ndarray) -> float:
    """Return the light of a picture's bright parts, so that exposure makes no difference."""
    return float(max(np.percentile(np.abs(view[::4, ::4]), 98), np.abs(view).max() / 1e3) or 1)


def measure(
    field: LightField, rays: Rays, rough: np.ndarray | None, white: float
) -> tuple[np.ndarray, Noise]:
    """Return each view's brightness against the first's, by channel, and the noise.

    `rough` is a disparity map of any size. Without one, brightness cannot be told from parallax
    and is taken to be even.
    """
    flat = np.zeros((1, 1), np.float32)
    patches = np.maximum(_probe(field, rays, flat if rough is None else rough) / white, 0)
    levels = np.ones((len(patches), field.shape[4]), np.float32)
    if rough is not None:
        light = patches.mean(axis=(2, 3)) + BLACK / 3
        # Black says nothing about gain, and may be most of the picture.
        brightness = light[0].sum(axis=1)
        light = light[:, brightness >= brightness.mean() / 4]
        levels = np.median(light / light[0], axis=1)
    return levels, _noise(np.sqrt(patches / levels[:, None, None, None] + BLACK), rays)


def _probe(field: LightField, rays: Rays, rough: np.ndarray) -> np.ndarray:
    """Return a lattice of scene points in each view, as patches (view, point, 2, 2, channel)."""
    rows, cols = field.shape[2:4]
    count = min(_PROBES, max(rows, cols) // 2 + 1)
    disparity = cv2.resize(rough, (count, count), interpolation=cv2.INTER_NEAREST_EXACT)
    y, x = (np.indices(disparity.shape).reshape(2, -1) + 0.5) / count
    moves = np.rint(rays.offsets[..., None] * disparity.ravel()).astype(np.intp)
    ys = ((y * rows).astype(np.intp) - moves[:, 0])[..., None, None] + np.array([[0], [1]])
    xs = ((x * cols).astype(np.intp) - moves[:, 1])[..., None, None] + np.array([0, 1])
    u, v = np.unravel_index(rays.places[:, None, None, None], field.shape[:2])
    at = u, v, ys.clip(0, rows - 1), xs.clip(0, cols - 1)
    if field.pixel_weights is not None:
        sound = (field.weights[at] >= DEAD * field.view_weights[u, v]).all(axis=(0, 2, 3))
        if sound.any():
            return field.views[at][:, sound]
    return field.views[at]


def _noise(patches: np.ndarray, rays: Rays) -> Noise:
    """Measure the noise in the plainest patches."""
    detail = patches - patches.mean(axis=(2, 3), keepdims=True)
    texture = np.square(detail[1:]).mean(axis=(0, 2, 3, 4))
    live = texture > 1e-12  # Clipped parts have no noise.
    if not live.any():
        return Noise()
    plain = live & (texture <= np.percentile(texture[live], 20))
    across = np.diff(patches[1:, plain] - patches[0, plain], axis=3) / np.sqrt(2)
    both = np.diff(across, axis=2) / np.sqrt(2)
    fine, finest = (abs(a).mean(axis=(1, 2, 3, 4)) + 1e-9 for a in (across, both))
    outer = slice(len(fine) // 4, None)
    # Each difference between neighbouring pixels keeps sqrt(1 - grain) of the noise.
    kept = np.clip(np.median(finest[outer] / fine[outer]), 0.5, 1)
    level = np.median(fine[outer])
    distances = np.hypot(*(rays.offsets[1:] - rays.offsets[0]).T)
    kinship = np.clip(1 - (fine[distances == distances.min()].mean() / level) ** 2, 0, 0.9)
    return Noise(float(level / kept), float(1 - kept**2), float(kinship))
