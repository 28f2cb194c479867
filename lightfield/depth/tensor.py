"""The structure tensor of epipolar images (Wanner and Goldluecke 2014).

Light that follows a line of slope ``d`` obeys ``dL/du = d * dL/dy`` and ``dL/dv = d * dL/dx``.
The tensor holds the products of those gradients, from which least squares gives ``d``.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from .photometry import BLACK
from .tracing import Trace, trace
from .views import Views, change

_DERIVATIVE = np.array([[1, -8, 0, 8, -1]], np.float32) / 12
_TIE = 60  # How strongly neighbours on one surface are held together, in units of precision.
_ITERATIONS = 50


def refine(views: Views, disparity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Correct a disparity map by the tensor of the field sheared to it; also return confidence."""
    start = cv2.bilateralFilter(disparity, 7, 0.1, 2)
    found = trace(views.field, views.rays, start, occlusion=True, gains=views.gains)
    relief = cv2.morphologyEx(start, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    # Gradients mean nothing across an outline.
    inside = 1 / (1 + np.square(np.square(relief / 0.2))) + 1e-4
    spatial, mixed, residual = _tensor(found, inside)
    measured = start + inside * (mixed / (np.abs(spatial) + 1e-12)).clip(-0.3, 0.3)
    # The mean of the views still holds some noise, whose gradients are no evidence.
    uu, _, vv = found.spread
    independent = len(views.gains) / (1 + 10 * views.noise.kinship**4)
    signal = np.maximum(spatial - residual * (uu + vv) / independent, 0)
    precision = inside * found.seen * signal / (residual + 0.004**2 + 0.01 * signal)
    result = _smooth(measured, precision + 0.03, start, views.guide)

    # Errors lie where sweep and tensor disagree, texture is scarce, or the surface bends or breaks.
    discord = _blur(np.square(result - start), 2)
    scarcity = 1 / (_blur(precision, 2) + 1e-6)
    bend = _blur(np.abs(result - _blur(result, 2)), 1.5)
    doubt = (
        400 * discord
        + 0.5 * scarcity
        + 40 * np.minimum(bend, 0.05)
        + 4 * np.square(relief)
        + 150 * _blur(residual, 1)
    )
    return result, 1 / (1 + doubt)


def _tensor(found: Trace, inside: np.ndarray) -> np.ndarray:
    """Return the tensor's spatial and mixed terms, and the variance between views."""
    cover = _blur(inside, 1.5)

    def detail(image: np.ndarray) -> np.ndarray:
        """Drop what varies slowly along a surface: gloss and vignetting are not parallax."""
        return image - 0.9 * _blur(image * inside, 1.5) / cover

    uu, uv, vv = found.spread
    terms = np.zeros((3, *inside.shape), np.float32)
    for mean, variance, down, across in zip(found.mean, found.variance, *found.drift, strict=True):
        gy, gx = (detail(cv2.filter2D(mean, -1, taps)) for taps in (_DERIVATIVE.T, _DERIVATIVE))
        # The squared slope of the square root, for the same scale as the sweep's.
        weight = 0.25 / len(found.mean) / (np.maximum(mean, 0) + BLACK)
        terms[0] += weight * (uu * gy * gy + 2 * uv * gy * gx + vv * gx * gx)
        terms[1] += weight * (gy * detail(down) + gx * detail(across))
        terms[2] += weight * variance
    return terms


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * round(2.5 * sigma) + 1,) * 2, sigma)


def _smooth(
    measured: np.ndarray, precision: np.ndarray, start: np.ndarray, guide: np.ndarray
) -> np.ndarray:
    """Fit surfaces by weighted least squares, cut where `start` jumps: soonest at an edge."""
    diagonal = precision.flatten()
    bands = {}
    for axis, stride in enumerate((start.shape[1], 1)):
        if start.shape[axis] > 1:
            jump = np.square(np.diff(start, axis=axis) / 0.08) * (1 + 20 * change(guide, axis))
            tie = _TIE * np.exp(-np.minimum(jump, 20))
            tie = np.pad(tie, ((0, 1 - axis), (0, axis))).ravel()[:-stride]
            diagonal[stride:] += tie
            diagonal[:-stride] += tie
            bands[stride] = bands[-stride] = -tie
    system = sparse.diags_array([diagonal, *bands.values()], offsets=[0, *bands])
    jacobi = sparse.diags_array(1 / diagonal)
    target = (precision * measured).ravel() - system @ start.ravel()
    correction, _ = cg(system, target, rtol=1e-3, atol=1e-6, maxiter=_ITERATIONS, M=jacobi)
    return start + correction.reshape(start.shape)
