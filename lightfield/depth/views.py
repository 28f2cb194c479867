"""Choosing the views to match, and putting them on one scale of brightness."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..compiled import in_bands
from ..errors import InputError
from ..field import LightField
from .tracing import Rays, horizons

BLACK = 0.003
"""Added to light, as a fraction of the picture's white, before its square root is taken."""
_RINGS = 4
_PROBES = 48
_TURN = 0.01


@dataclass(frozen=True)
class Views:
    """Views ready for matching."""

    field: LightField
    rays: Rays
    gains: np.ndarray
    """For each view and channel, the factor that brings the picture's white to 1."""
    planes: np.ndarray
    """The square root of that light, as (view, row, channel, col), with `pad` columns each side."""
    pad: int
    guide: np.ndarray
    """The same for the centre view, as (row, col, channel)."""
    noise: float
    """The mean difference that noise alone makes between two planes."""

    def horizons(self, disparity: np.ndarray | None) -> np.ndarray:
        """Return `tracing.horizons` at the size of the planes."""
        rows, cols = self.guide.shape[:2]
        shrink = self.field.shape[2] // rows
        full = horizons(self.field, self.rays, disparity)
        return np.ascontiguousarray(full[:, ::shrink, ::shrink][:, :rows, :cols])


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
    levels = np.ones((len(rays.places), channels), np.float32)
    if rough is not None:
        levels = _levels(sources, rays, rough)
    gains = 1 / (levels * white_level(sources[rays.places[0]]))
    pad = int(reach * np.abs(rays.offsets).max() / shrink) + 3
    planes = np.empty((len(gains), rows, channels, cols + 2 * pad), np.float32)

    def fill(start: int, stop: int) -> None:
        for n in range(start, stop):
            view, plane = sources[rays.places[n]], planes[n]
            if shrink > 1:
                view = view[: rows * shrink, : cols * shrink]
                view = np.atleast_3d(cv2.resize(view, (cols, rows), interpolation=cv2.INTER_AREA))
            np.multiply(view.transpose(0, 2, 1), gains[n, :, None], out=plane[..., pad:-pad])
            plane[..., :pad], plane[..., -pad:] = plane[..., pad, None], plane[..., -pad - 1, None]
            plane += BLACK
            np.sqrt(np.maximum(plane, 0, out=plane), out=plane)

    in_bands(fill, len(gains))
    inner = planes[..., pad:-pad].transpose(0, 1, 3, 2)
    guide = np.ascontiguousarray(inner[: rays.central].mean(axis=0))
    return Views(field, rays, gains, planes, pad, guide, _noise(inner[0] - inner[1]))


def white_level(view: np.ndarray) -> float:
    """Return the light of a picture's bright parts, so that exposure makes no difference."""
    return float(np.percentile(np.abs(view[::4, ::4]), 98) or np.abs(view).max() or 1)


def _levels(sources: np.ndarray, rays: Rays, rough: np.ndarray) -> np.ndarray:
    """Return each view's brightness, by channel, against the first's at the same scene points."""
    rows, cols = sources.shape[1:3]
    disparity = cv2.resize(rough, (_PROBES, _PROBES), interpolation=cv2.INTER_NEAREST_EXACT)
    y, x = (np.indices(disparity.shape, np.float32) + 0.5) / _PROBES
    seen = np.array(
        [
            cv2.remap(
                sources[place],
                x * cols - 0.5 - disparity * dv,
                y * rows - 0.5 - disparity * du,
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
            for place, (du, dv) in zip(rays.places, rays.offsets, strict=True)
        ]
    ).reshape(len(rays.places), _PROBES**2, -1)
    # Black says nothing about gain, and may be most of the picture.
    dark = 1e-3 * white_level(sources[rays.places[0]])
    lit = np.maximum(seen[:, seen[0].sum(axis=1) >= seen[0].sum(axis=1).mean() / 10 - 1e-30], dark)
    return np.median(lit / lit[0], axis=1) if lit.size else np.ones_like(seen[:, 0])


def _noise(difference: np.ndarray) -> float:
    """Measure noise where the finest detail of two views' difference is weakest."""
    finest = np.atleast_3d(cv2.filter2D(difference, -1, np.array([[1, -1], [-1, 1]]) / 2))
    return float(np.percentile(cv2.blur(np.abs(finest), (7, 7))[::2, ::2], 20))
