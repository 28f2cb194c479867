"""The relief test on a light field."""

from dataclasses import replace

import cv2
import numpy as np

from .fit import Relief, cell_sums, fit_relief
from .parallax import Parallax

_SMALL_FACE = 130
_DARK_FACE = 0.04


def field_relief(parallax: Parallax) -> Relief:
    """Return the relief of the face whose parallax was measured."""
    if not parallax.has_depth:
        return Relief(0.0, np.inf, doubt="too little parallax: all views are the same picture")
    gradient, face, unit = parallax.gradient, parallax.face, parallax.per_millimetre
    bends = [-cv2.Laplacian(own, -1) for own in gradient]
    maps = np.vstack([gradient * own for own in (parallax.change, gradient, bends)])
    moment, energy, detail = np.split(cell_sums(maps, parallax.x, parallax.y), 3)
    depth = moment / np.maximum(energy, 1e-30) / unit
    weight = energy * unit**2 / parallax.noise_area
    # Noise, aliasing and demosaicing do not move with the scene, so fine detail shows less than
    # its true disparity. Eyes are finer than cheeks: unless allowed for, that looks like relief.
    fineness = detail / np.maximum(energy, 1e-30)
    relief = fit_relief(depth, weight, face, nuisance=fineness)
    if relief.verdict == "live" and _axes_disagree(parallax, depth, weight):
        doubt = "rows and columns of views disagree about depth; check the order of the views"
        return replace(relief, doubt=doubt)
    if face.box[2] < _SMALL_FACE:
        advice = f"too small at {face.box[2]:.0f} px; move closer or zoom in, to {_SMALL_FACE} px"
        return replace(relief, advice=advice)
    if parallax.image[parallax.inner_face].mean() < _DARK_FACE:
        return replace(relief, advice="too dark; add light or expose for the face")
    return relief


def _axes_disagree(parallax: Parallax, depth: np.ndarray, weight: np.ndarray) -> bool:
    """A mirrored axis makes the face hollow, and its plane the opposite, along that axis."""
    if not weight.any(axis=(1, 2)).all():
        return False
    vertical, horizontal = (parallax.disparity(parallax.inner_face, axis) for axis in (0, 1))
    if abs(vertical - horizontal) > 0.1 + 0.3 * abs(parallax.plane) + 30 * parallax.per_millimetre:
        return True
    return any(fit_relief(depth[[k]], weight[[k]], parallax.face).sigmas < -0.5 for k in (0, 1))
