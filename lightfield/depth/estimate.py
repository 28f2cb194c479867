"""The disparity of the centre view, from coarse to fine."""

import numpy as np

from ..errors import InputError
from ..field import LightField
from .epipolar import one_pass
from .maps import DisparityMap, pixel_at
from .outlines import trim_outlines
from .paths import choose
from .sweep import apply_occlusion, partial_aperture_costs
from .tensor import refine
from .views import prepare, star

_SEARCH = 8.0  # The range is looked for within this many pixels a view of zero.
_FARTHEST = 64
_STEP = 0.4  # Pixels that the outermost view moves from one shear to the next.
_MOST_SHEARS = 100
_AROUND = 64
_LEAD = 0.3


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
    rays = star(field, max(_MOST_SHEARS * _STEP / (near - far), 1))
    shears = _shears(far, near, _STEP / np.abs(rays.offsets).max())
    views = prepare(field, rays, np.abs(shears).max(), rough=rough)
    costs = partial_aperture_costs(views, shears)
    apply_occlusion(costs, views, shears, choose(costs, shears, views)[0])
    disparity = trim_outlines(choose(costs, shears, views)[0], field.center_view)
    return refine(views, disparity)


def _survey(
    field: LightField, limits: tuple[float, float]
) -> tuple[np.ndarray, tuple[float, float]]:
    """Return a rough map from small copies of the inner views, and the range that it shows."""
    shrink = max(1, round(min(field.shape[2:4]) / 256))
    rays = star(field, 2)
    step = min(shrink, 2) / 4
    shears = _shears(*limits, step)
    views = prepare(field, rays, np.abs(shears).max(), shrink=shrink)
    rough, lead = choose(partial_aperture_costs(views, shears / shrink), shears, views)
    clear = rough[lead > min(_LEAD, lead.max() / 2)]
    far, near = np.percentile(clear, [0.1, 99.9]) if clear.size else (0, 0)
    return rough, (far - 0.3, near + 0.3)


def _shears(far: float, near: float, step: float) -> np.ndarray:
    return (np.arange(np.floor(far / step), np.ceil(near / step) + 1) * step).astype(np.float32)
