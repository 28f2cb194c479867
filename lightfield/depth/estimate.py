"""The disparity of the centre view, from coarse to fine."""

import math

import numpy as np

from ..errors import InputError
from ..field import LightField
from .epipolar import one_pass
from .maps import DisparityMap, pixel_at
from .outlines import trim_outlines
from .paths import least, path_costs
from .sweep import apply_occlusion, clarity, shear_costs
from .tensor import refine
from .views import Views, prepare, star

_SEARCH = 8.0  # The range is looked for within this many pixels a view of zero.
_FARTHEST = 64
_STEP = 0.25, 0.4  # The least and most pixels that the outermost view moves between shears.
_SHEARS = 30, 100  # The number wanted, and the most before outer views are given up.
_AROUND = 64


def estimate_disparity(
    field: LightField, *, method: str = "accurate", limits: tuple[float, float] | None = None
) -> DisparityMap:
    """Estimate the disparity of every pixel of the centre view.

    Parameters
    ----------
    field : LightField
        Two views or more, on a grid of any shape.
    method : {"accurate", "fast"}
        ``"accurate"`` sweeps shears of the field, finds which views see each pixel, and finishes
        with the structure tensor at each pixel's own shear. ``"fast"`` is the tensor alone, in
        one pass: it suits disparities up to about 1.5, and blurs outlines.
    limits : (float, float), optional
        The least and greatest disparity. By default they are found from the data, within 8
        pixels a view of zero.

    Returns
    -------
    DisparityMap
    """
    if method not in ("accurate", "fast"):
        raise InputError(f"the method is {method!r}; use 'accurate' or 'fast'.")
    if limits is not None and not -_FARTHEST <= limits[0] < limits[1] <= _FARTHEST:
        raise InputError(
            f"the limits are {limits}; give the lesser first, both within {_FARTHEST} of zero."
        )
    if method == "fast":
        disparity, confidence = one_pass(field)
    else:
        disparity, confidence = _coarse_to_fine(field, limits)
    return DisparityMap(disparity.clip(*limits) if limits else disparity, confidence, field.optics)


def disparity_at(field: LightField, x: float, y: float) -> float:
    """Return the disparity at one point, for the cost of the picture just around it."""
    row, col = pixel_at(x, y, field.shape[2:4])
    top, left = max(row - _AROUND, 0), max(col - _AROUND, 0)
    window = np.s_[:, :, top : row + _AROUND, left : col + _AROUND]
    part = LightField(field.views[window], field.weights[window])
    return estimate_disparity(part).at(col - left, row - top)


def _coarse_to_fine(
    field: LightField, limits: tuple[float, float] | None
) -> tuple[np.ndarray, np.ndarray]:
    rough, found = _survey(field, limits or (-_SEARCH, _SEARCH))
    far, near = limits or found
    rays = star(field, max(_SHEARS[1] * _STEP[1] / (near - far), 1))
    radius = np.abs(rays.offsets).max()
    shears = _shears(far, near, np.clip((near - far) * radius / _SHEARS[0], *_STEP) / radius)
    views = prepare(field, rays, np.abs(shears).max(), rough=rough)
    return refine(views, trim_outlines(_search(views, shears), field.center_view))


def _search(views: Views, shears: np.ndarray) -> np.ndarray:
    """Choose among half the shears by partial apertures, then among all, knowing what is hidden."""
    costs = shear_costs(views, shears[::2], partial=True)
    belief = clarity(costs, views)
    first = least(path_costs(costs, views), shears[::2])
    low, high = np.searchsorted(shears, np.percentile(first[::2, ::2], [0.01, 99.99]))
    kept = np.arange(max(low - 2, 0), min(high + 2, len(shears)))
    pairs = np.minimum([kept // 2, (kept + 1) // 2], len(costs) - 1).T
    costs, shears = np.array([(costs[a] + costs[b]) / 2 for a, b in pairs]), shears[kept]
    apply_occlusion(costs, views, shears, first)
    costs *= belief
    return least(path_costs(costs, views), shears)


def _survey(
    field: LightField, limits: tuple[float, float]
) -> tuple[np.ndarray, tuple[float, float]]:
    """Return a rough map from small copies of the inner views, and the range that it needs."""
    rows, cols = field.shape[2:4]
    shrink = min(math.ceil(math.sqrt(rows * cols) / 300), rows, cols)
    shears = _shears(*limits, min(shrink, 2) / 4)
    views = prepare(field, star(field, 2), np.abs(shears).max(), shrink=shrink)
    totals = path_costs(shear_costs(views, shears / shrink, partial=False), views)
    rough = least(totals, shears)
    # The range ends where all but a few pixels have met a shear nearly as good as their best.
    # Plain surfaces, which any shear suits, therefore do not widen it.
    margin = min(6, min(rough.shape) // 4)
    inner = totals[:, margin : len(rough) - margin : 2, margin : rough.shape[1] - margin : 2]
    good = inner <= inner.min(axis=0) + 1
    farthest, nearest = shears[good.argmax(axis=0)], shears[::-1][good[::-1].argmax(axis=0)]
    ends = np.percentile(nearest, 0.1), np.median(rough), np.percentile(farthest, 99.9)
    return rough, (float(min(ends)) - 0.4, float(max(ends)) + 0.4)


def _shears(far: float, near: float, step: float) -> np.ndarray:
    first = math.floor(far / step)
    return (np.arange(first, max(math.ceil(near / step), first + 2) + 1) * step).astype(np.float32)
