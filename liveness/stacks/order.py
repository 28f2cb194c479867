"""Which way a stack's focus runs, where no disparities say so.

A head gives the same slices as a hollow face in the reverse order, so the face cannot tell. Its
surroundings can. An outline always belongs to the nearer of the two things that meet there, and
is sharp where that one is (Marshall et al. 1996). So if the outline around a face is in focus with
the face, and what lies beyond it is not, then that is behind it.
"""

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

from ..relief import X, Y
from .shape import DepthEvidence

_BEHIND_MM = 250.0
"""Whatever is this far from the nose is no part of the person."""
_SIGMAS = 2.0
_MIDDLE_Y, _OVAL = 0.4, 1.25
"""The face coordinate of a head's middle, and its height over its width."""
_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_RADII = np.arange(0.8, 2.2, 0.03)
"""Where a head's outline can lie, in eye distances across."""
_MOST_BEND = 3
"""By how many of the `_RADII` an outline may move from one angle to the next."""
_MOST_FOREIGN = 0.3
"""The share of the outline that may lie with the surroundings: an edge there can mislead."""


def nearer_side(
    close: DepthEvidence, wide: DepthEvidence, wide_crops: np.ndarray, per_millimetre: float
) -> int:
    """Return 1 if larger planes are nearer, -1 if they are farther, and 0 if nothing tells.

    Parameters
    ----------
    close, wide : DepthEvidence
        The depth around a face, and the same in a crop of twice the width.
    wide_crops : ndarray of shape (slices, rows, cols)
        The pictures that `wide` was measured in.
    per_millimetre : float
    """
    nose, reach = close.head.nose, _BEHIND_MM * per_millimetre
    below, above = _far_cells(close, 1.6, nose, reach) + _far_cells(wide, 3.2, nose, reach)
    if below > 3 * above + 2:
        nearer = 1
    elif above > 3 * below + 2:
        nearer = -1
    else:
        return 0
    depth, weight = _outline_depth(wide, wide_crops)
    is_foreign = (nearer * (nose - depth) - reach) * np.sqrt(weight) > 0
    return nearer if is_foreign.sum() <= _MOST_FOREIGN * np.count_nonzero(weight) else 0


def _far_cells(evidence: DepthEvidence, spread: float, nose: float, reach: float) -> np.ndarray:
    """Count the cells around the face that are clearly below its plane, and clearly above it.

    The cells are `spread` times as large as those of the relief test.
    """
    x, y = evidence.x / spread, (evidence.y - _MIDDLE_Y) / spread + _MIDDLE_Y
    depth, weight = evidence.cells(x, y)
    is_far = (np.abs(depth - nose) - reach) * np.sqrt(weight) > _SIGMAS
    is_around = spread * np.hypot(X, (Y - _MIDDLE_Y) / _OVAL) > 1
    return np.bincount(depth[is_far & is_around] > nose, minlength=2)


def _outline_depth(evidence: DepthEvidence, crops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the depth of the strongest outline around a face at each angle, and its weight."""
    step = evidence.x[0, 1] - evidence.x[0, 0]
    cols = (np.outer(np.cos(_ANGLES), _RADII) - evidence.x[0, 0]) / step
    rows = (np.outer(np.sin(_ANGLES), _RADII) * _OVAL + _MIDDLE_Y - evidence.y[0, 0]) / step

    def unrolled(picture: np.ndarray) -> np.ndarray:
        smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 1.5)
        return cv2.remap(smooth, cols.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR)

    moment, energy = unrolled(evidence.moment), unrolled(evidence.energy)
    edges = np.max([np.abs(np.gradient(unrolled(np.sqrt(c.clip(0))), axis=1)) for c in crops], 0)
    outline = np.arange(len(_ANGLES)), _strongest_path(edges * (energy > 0))
    return moment[outline] / np.maximum(energy[outline], 1e-30), energy[outline].clip(0)


def _strongest_path(strength: np.ndarray) -> np.ndarray:
    """Return the column in each row of the smooth path with the largest sum (Viterbi)."""
    best = strength.copy()
    for row in range(1, len(best)):
        best[row] += maximum_filter1d(best[row - 1], 2 * _MOST_BEND + 1)
    path = [int(best[-1].argmax())]
    for totals in best[-2::-1]:
        first = max(path[-1] - _MOST_BEND, 0)
        path.append(first + int(totals[first : path[-1] + _MOST_BEND + 1].argmax()))
    return np.array(path[::-1])
