"""Choosing the views to match, and putting them on one scale of brightness."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..compiled import LANES, aligned, in_bands
from ..errors import InputError
from ..field import LightField
from .photometry import BLACK, Noise, measure, white_level
from .tracing import Rays, horizons

_RINGS = 4
_LUMA = np.array([0.3, 0.59, 0.11], np.float32)
_TURN = 0.01


@dataclass(frozen=True)
class Views:
    """Views ready for matching."""

    field: LightField
    rays: Rays
    gains: np.ndarray
    """For each view and channel, the factor that brings the picture's white to 1."""
    planes: np.ndarray
    """Square roots of that light, as (view, row, channel, col)."""
    pad: int
    """The columns before the picture in each plane. At least as many follow it."""
    shrink: int
    guide: np.ndarray
    """The plane of the centre view, as (row, col, channel)."""
    noise: Noise

    def horizons(self, disparity: np.ndarray | None) -> np.ndarray:
        """Return `tracing.horizons` at the size of the planes."""
        rows, cols = self.guide.shape[:2]
        full = horizons(self.field, self.rays, disparity)
        return np.ascontiguousarray(full[:, :: self.shrink, :: self.shrink][:, :rows, :cols])


def usable_weights(field: LightField) -> np.ndarray:
    """Return the view weights, with zero for views too dim to match."""
    weights = field.view_weights
    if np.count_nonzero(weights) < 2:
        raise InputError("disparity needs at least two views that have weight; the field has one.")
    return np.where(weights >= 0.1 * np.sort(weights, axis=None)[-2], weights, 0)


def star(field: LightField, radius: float) -> Rays:
    """Return the central views, and those along eight spokes up to `radius` view steps long."""
    weights = usable_weights(field)
    rays = Rays.of(field, weights)
    reach = np.minimum(np.abs(rays.offsets).max(axis=0), radius)
    spokes = np.array([(u, v) for u in (-1, 0, 1) for v in (-1, 0, 1)])
    # A slight twist settles ties, on even grids, in a way that keeps the star balanced.
    spokes = spokes @ [[1, _TURN], [-_TURN, 1]] * reach
    targets = np.multiply.outer(np.arange(1, _RINGS + 1) / _RINGS, spokes).reshape(-1, 1, 2)
    picked = np.linalg.norm(rays.offsets - targets, axis=2).argmin(axis=1)
    kept = rays.places[np.union1d(picked, range(max(rays.central, 2)))]
    return Rays.of(field, weights * np.isin(np.arange(weights.size), kept).reshape(weights.shape))


def prepare(
    field: LightField, rays: Rays, reach: float, *, shrink: int = 1, rough: np.ndarray | None = None
) -> Views:
    """Make views ready for disparities up to `reach`, at 1 / `shrink` of their size.

    Given a `rough` disparity map of any size, each view's vignetting is measured and undone.
    """
    sources = field.views.reshape(-1, *field.shape[2:])
    rows, cols, channels = field.shape[2] // shrink, field.shape[3] // shrink, field.shape[4]
    white = white_level(sources[rays.places[0]])
    levels, noise = measure(field, rays, rough, white)
    gains = 1 / (levels * white)
    pad = int(reach * np.abs(rays.offsets).max() / shrink) + 3
    planes = aligned((len(gains), rows, channels, cols + 2 * pad + -(cols + 2 * pad) % LANES))
    end = pad + cols

    # Demosaiced views carry false colour, so they are matched by brightness.
    fading = min(3 * noise.kinship**2, 1)

    def fill(start: int, stop: int) -> None:
        for n in range(start, stop):
            view, plane = sources[rays.places[n]], planes[n]
            if shrink > 1:
                view = view[: rows * shrink, : cols * shrink]
                view = np.atleast_3d(cv2.resize(view, (cols, rows), interpolation=cv2.INTER_AREA))
            np.multiply(view.transpose(0, 2, 1), gains[n, :, None], out=plane[..., pad:end])
            plane[..., :pad], plane[..., end:] = plane[..., pad, None], plane[..., end - 1, None]
            plane += BLACK
            np.sqrt(np.maximum(plane, 0, out=plane), out=plane)
            if channels == 3 and fading > 0.05:
                plane += fading * ((_LUMA @ plane)[:, None] - plane)

    in_bands(fill, len(gains))
    guide = planes[: rays.central, ..., pad:end].mean(axis=0).transpose(0, 2, 1).copy()
    return Views(
        field, rays, gains, planes, pad, shrink, guide, noise._replace(level=noise.level / shrink)
    )


def change(guide: np.ndarray, axis: int) -> np.ndarray:
    """Return the mean difference in colour between neighbours along one axis of a picture."""
    return np.einsum("...c->...", np.abs(np.diff(guide, axis=axis))) / guide.shape[2]
