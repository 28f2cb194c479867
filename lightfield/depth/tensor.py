"""The structure tensor of epipolar images (Wanner and Goldluecke 2014).

Light that follows a line of slope ``d`` obeys ``dL/du = d * dL/dy`` and ``dL/dv = d * dL/dx``.
The tensor holds the products of those gradients, from which least squares gives ``d``.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from .tracing import trace
from .views import BLACK, Views

_DERIVATIVE = np.float32([[1, -8, 0, 8, -1]]) / 12
_LAM, _J, _SIG, _E2, _SAT, _P0, _CG, _EJ, _NF, _HS, _C1, _C2, _C3 = (
    50,
    0.08,
    0.1,
    0.004,
    0.1,
    0.03,
    40,
    0.2,
    1,
    1.5,
    0.03,
    0.3,
    1,
)


def refine(views: Views, disparity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Correct a disparity map by the tensor of the field sheared to it; also return confidence."""
    disparity = cv2.bilateralFilter(disparity, 7, 0.1, 2)
    found = trace(views.field, views.rays, disparity, occlusion=True, gains=views.gains)
    relief = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    inside = 1 / (1 + np.square(np.square(relief / _EJ))) + 1e-4
    cover = _blur(inside, _HS)

    def detail(image: np.ndarray) -> np.ndarray:
        """Drop what varies slowly along a surface: gloss and vignetting are not parallax."""
        return image - 0.9 * _blur(image * inside, _HS) / cover

    uu, uv, vv = (moment[0] for moment in found.spread)
    spatial, mixed, residual = np.zeros((3, *disparity.shape), np.float32)
    for mean, variance, down, across in zip(found.mean, found.variance, *found.drift, strict=True):
        gy, gx = (detail(cv2.filter2D(mean, -1, taps)) for taps in (_DERIVATIVE.T, _DERIVATIVE))
        weight = 0.25 / len(found.mean) / (np.maximum(mean, 0) + BLACK)
        spatial += weight * (uu * gy * gy + 2 * uv * gy * gx + vv * gx * gx)
        mixed += weight * (gy * detail(down) + gx * detail(across))
        residual += weight * variance
    step = (mixed / (np.abs(spatial) + 1e-12)).clip(-0.3, 0.3)
    # The mean of the views still holds some noise, whose gradients are no evidence.
    signal = np.maximum(spatial - _NF * residual * (uu + vv) / len(views.gains), 0)
    precision = inside * found.seen[0] * signal / (residual + _E2**2 + _SAT**2 * signal)
    measured = disparity + inside * step
    result = _smooth(measured, precision + _P0, disparity, np.sqrt(np.maximum(found.mean, 0)))

    support = _blur(precision, 2) + 1e-6
    scatter = _blur(precision * np.square(measured - result), 2) / support
    doubt = _C1 / support + _C3 * scatter + np.square(_C2 * relief)
    return result, 1 / (1 + doubt / 0.1**2)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * round(2.5 * sigma) + 1,) * 2, sigma)


def _smooth(
    measured: np.ndarray, precision: np.ndarray, start: np.ndarray, guide: np.ndarray
) -> np.ndarray:
    """Fit a surface by weighted least squares, cut where `start` jumps or `guide` has an edge."""
    diagonal = precision.flatten()
    bands = {}
    for axis, stride in enumerate((start.shape[1], 1)):
        if start.shape[axis] > 1:
            jump = np.square(np.diff(start, axis=axis) / _J)
            edge = np.abs(np.diff(guide, axis=axis + 1)).mean(axis=0) / _SIG
            tie = _LAM * np.exp(-np.minimum(jump + edge, 20))
            tie = np.pad(tie, ((0, 1 - axis), (0, axis))).ravel()[:-stride]
            diagonal[stride:] += tie
            diagonal[:-stride] += tie
            bands[stride] = bands[-stride] = -tie
    system = sparse.diags_array([diagonal, *bands.values()], offsets=[0, *bands])
    jacobi = sparse.diags_array(1 / diagonal)
    target = (precision * measured).ravel()
    solution, _ = cg(system, target, start.ravel(), rtol=1e-6, maxiter=_CG, M=jacobi)
    return solution.reshape(start.shape)
