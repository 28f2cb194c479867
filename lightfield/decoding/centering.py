"""Move a nearly right grid from the lenses' bright spots to their true centres.

Vignetting and parallax both tilt the light under a lens, which shifts its bright spot but not its
rim. Each lens is matched to the mean lens with a free tilt, so that only the rim's place counts.
"""

import numpy as np

from .grid import LensletGrid

_SAMPLED_PIXELS = 200_000
_MAX_ROUNDS, _SETTLED = 6, 0.02  # Pixels.
_RINGS_PER_PITCH = 60
_MIN_CONTRAST = 0.03  # Between the middle and the rim of the mean lens.
_TILT_PENALTY = 0.07  # Where a tilt and a shift look alike, as under Gaussian spots, it is a shift.


def recenter(image: np.ndarray, grid: LensletGrid) -> LensletGrid | None:
    """Return the grid that best fits lenses all over the image; None if they are no lenses."""
    centers, x, y, own = grid.patches(_SAMPLED_PIXELS)
    values = np.nan_to_num(image[y, x].reshape(*x.shape, -1).mean(axis=-1, dtype=np.float32))
    values -= np.quantile(values[::4], 0.002)
    colors = (2 * (y & 1) + (x & 1))[:, None] == np.arange(4)[:, None]
    colors &= own[:, None]
    levels = (colors * values[:, None]).sum(axis=2) / np.maximum(colors.sum(axis=2), 1)
    lit = (levels > 0.02 * levels.mean()).all(axis=1)
    if lit.sum() < 6:
        return None
    centers, x, y, own, colors, levels = (a[lit] for a in (centers, x, y, own, colors, levels))
    light = values[lit] / np.take_along_axis(levels, 2 * (y & 1) + (x & 1), axis=1) * own
    radii = np.hypot(x - centers[:, :1], y - centers[:, 1:]) / grid.pitch
    if light[own & (radii > 0.45)].mean() > (1 - _MIN_CONTRAST) * light[radii < 0.3].mean():
        return None  # Some other pattern, such as the blocks of a JPEG.

    design = np.column_stack([grid.indices(centers), np.ones(len(centers))])
    lattice, trust = np.vstack([grid.basis, grid.origin]), levels.mean(axis=1) ** 2
    for _ in range(_MAX_ROUNDS):
        offsets = np.stack([x, y], axis=1) - (design @ lattice)[..., None]
        shifts, misfit = _shifts(light, offsets.astype("f4") / grid.pitch, colors, trust)
        trust, shifts = 1 / (misfit + 0.3 * np.median(misfit) + 1e-12), shifts * grid.pitch
        root = np.sqrt(trust / (1 + (shifts**2).sum(axis=1)))[:, None]
        change = np.linalg.lstsq(design * root, shifts * root)[0]
        lattice += change
        if np.abs(design @ change).max() < _SETTLED:
            break
    return LensletGrid.from_rows(lattice, grid.shape)


def _shifts(
    light: np.ndarray, offsets: np.ndarray, colors: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each lens's shift ``(n, 2)`` from the mean lens in pitches, and its misfit."""
    own = np.asarray(colors.any(axis=1))
    radii = np.sqrt(offsets[:, 0] ** 2 + offsets[:, 1] ** 2 + 1e-12)
    rings, weights = (radii * _RINGS_PER_PITCH).astype(int), own * trust[:, None]
    total, count = (
        np.convolve(np.bincount(rings.ravel(), part.ravel()), [1, 4, 6, 4, 1], "same")
        for part in (weights * light, weights)
    )
    places, seen = (np.arange(len(count)) + 0.5) / _RINGS_PER_PITCH, count > 0
    mean_lens = total[seen] / count[seen]
    profile, slope = (
        (np.interp(radii, places[seen], curve) * own).astype(np.float32)[:, None]
        for curve in (mean_lens, np.gradient(mean_lens, places[seen]))
    )
    columns = [-slope * offsets / radii[:, None], profile * offsets, profile * colors, own[:, None]]
    terms = np.concatenate([*columns, light[:, None] - profile], axis=1, dtype=np.float32)
    moments = (terms @ terms.mT).astype(float)
    normal, wanted = moments[:, :-1, :-1], moments[:, :-1, -1:]
    penalty = np.diag([1e-6] * 2 + [_TILT_PENALTY] * 2 + [1e-4] * 5)
    solution = np.linalg.solve(normal * (1 + penalty) + 1e-6 * np.eye(len(penalty)), wanted)
    misfit = moments[:, -1, -1] - (solution * wanted).sum(axis=(1, 2))
    return solution[:, :2, 0], np.maximum(misfit, 0)
