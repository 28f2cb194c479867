"""The whole-face test: is this depth a head's, or could paper and scissors have made it?

A nose can be stuck on and eyes can be cut out, so relief alone proves little. A small convolutional
network weighs all the cells together. It was trained on depth maps of heads against sheets that
are rolled, creased, pulled over a head, pinched, layered and cut, at every level of noise. It sees
only depth and its uncertainty, and never the picture.
"""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..storage import shipped_arrays
from .cells import MIDDLE, ON_FACE, X, Y, blur_cells

STRIDES = (1, 2, 1, 2)
"""Of the 3 x 3 convolutions. Two dense layers follow."""
_SURE_MM, _ROUGH_MM = 3.0, 10.0
"""The standard errors at which a cell counts by half, for fine and for coarse shape."""
_OUTLIER_MM = 8.0
_BACKGROUND_MM = 120.0
"""Whatever is this far from the face is not part of it, however much further it is."""


def wholeness(depth: np.ndarray, weight: np.ndarray, head: np.ndarray) -> float:
    """Return the log odds that cells were measured on a whole head, and not on paper.

    Parameters
    ----------
    depth : ndarray of the cells' shape
        In millimetres towards the camera.
    weight : ndarray of the same shape
        One over the variance of each; zero where there is none.
    head : ndarray of the same shape
        The `head_template` of the face.
    """
    maps = network_inputs(depth, weight, head)
    return (_log_odds(maps) + _log_odds(maps[:, :, ::-1])) / 2  # A mirror changes nothing.


def _log_odds(maps: np.ndarray) -> float:
    """Run the network. It is too small to be worth loading a runtime for."""
    layers = _shipped()
    for index, stride in enumerate(STRIDES):
        padded = np.pad(maps, ((0, 0), (1, 1), (1, 1)))
        windows = sliding_window_view(padded, (3, 3), axis=(1, 2))[:, ::stride, ::stride]
        maps = np.tensordot(layers[f"weight{index}"], windows, ((1, 2, 3), (0, 3, 4)))
        maps = np.maximum(maps + layers[f"bias{index}"][:, None, None], 0)
    hidden = np.maximum(layers["weight4"] @ maps.ravel() + layers["bias4"], 0)
    # The first output stands for a head, and each of the others for one kind of attack.
    scores = layers["weight5"] @ hidden + layers["bias5"]
    return float(scores[0] - np.logaddexp.reduce(scores[1:]))


def network_inputs(depth: np.ndarray, weight: np.ndarray, head: np.ndarray) -> np.ndarray:
    """Return the maps that the network sees, of shape (6, rows, cols) and of a size near 1.

    They are how sure each cell is, twice; the depth and the mean head, both without the face's
    distance and tilt; and what the best-fitting head leaves over, sharp and smoothed.
    """
    weight = weight * ON_FACE
    sure, rough = (weight / (weight + millimetres**-2) for millimetres in (_SURE_MM, _ROUGH_MM))
    middle = np.median(depth[ON_FACE & (rough >= np.median(rough[ON_FACE]))])
    depth = np.clip(depth - middle, -_BACKGROUND_MM, _BACKGROUND_MM)
    design = np.array([np.ones_like(X), X, Y - MIDDLE, head - head[ON_FACE].mean()])
    design = design.reshape(4, -1)

    # Iteratively reweighted least squares, with Cauchy's weights.
    trust = sure.ravel()
    for _ in range(4):
        fit = np.linalg.solve(
            (design * trust) @ design.T + 1e-6 * np.eye(4), design @ (trust * depth.ravel())
        )
        misfit = depth - (fit @ design).reshape(X.shape)
        trust = (sure / (1 + rough * (misfit / _OUTLIER_MM) ** 2)).ravel()

    mean_head = design[3].reshape(X.shape)
    level = np.clip(misfit + fit[3] * mean_head, -70, 70)
    misfit = np.clip(misfit, -30, 30)
    smoothed = blur_cells(sure * misfit, 1.2) / (blur_cells(sure, 1.2) + 0.05)
    maps = [sure, rough, rough * level / 15, mean_head / 20, sure * misfit / 3, smoothed / 4]
    return (np.array(maps) * ON_FACE).astype(np.float32)


@functools.cache
def _shipped() -> dict[str, np.ndarray]:
    return shipped_arrays("wholeness")
