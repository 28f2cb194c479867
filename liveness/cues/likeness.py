"""The likeness cue: how near a face's texture is to that of live faces, whatever attacks are like.

A classifier knows only the directions in which its training attacks depart from skin. A medium
that departs in another is noticed by its distance from the live faces.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..storage import ModelFile
from . import texture
from .learners import sample_of
from .patterns import BLOCKS, block_slices

_COMPONENTS = 30
_SHRINKAGE = 0.5
"""Towards equal variances, in units of a training row's squared length."""
_MOST_ROWS = 500

describe = texture.describe
options = texture.options


@dataclass(frozen=True)
class Likeness:
    """A shrunken Mahalanobis distance from the mean live face, for some of the `BLOCKS`.

    With ``z = (x - mean) / spread`` in a block, the squared distance is ``|z|^2 - |axes z|^2``:
    the `axes` discount the directions in which people and light differ anyway.
    """

    blocks: tuple[str, ...]
    mean: np.ndarray
    spread: np.ndarray
    axes: np.ndarray

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return minus the mean logarithm of the blocks' squared distances."""
        logarithms = []
        for block in block_slices(self.blocks):
            scaled = (X[:, block] - self.mean[block]) / self.spread[block]
            usual = scaled @ self.axes[:, block].T
            squared = (scaled**2).sum(axis=1) - (usual**2).sum(axis=1)
            logarithms.append(np.log(np.maximum(squared, 1e-6)))
        return -np.mean(logarithms, axis=0)

    def to_file(self) -> ModelFile:
        """Return the classifier as it is stored."""
        arrays = {"mean": self.mean, "spread": self.spread, "axes": self.axes}
        return ModelFile("likeness", {"blocks": self.blocks}, arrays)


def from_file(file: ModelFile) -> Likeness:
    """Return the classifier that `Likeness.to_file` described."""
    return Likeness(tuple(file.settings["blocks"]), **file.arrays)


def learn(features: np.ndarray, classes: np.ndarray) -> list[Likeness]:
    """Learn what live faces are like in all but colour, which is a cue of its own."""
    return [fit_likeness(features, classes, [name for name in BLOCKS if name != "colour"])]


def fit_likeness(features: np.ndarray, classes: np.ndarray, blocks: Sequence[str]) -> Likeness:
    """Return the distance for these blocks.

    The mean is that of class 0. People differ alike in every medium, so all rows show the spread.
    """
    means, residuals = texture.class_residuals(
        features, classes, sample_of(len(classes), _MOST_ROWS)
    )
    spread = texture.block_spread(residuals)
    axes = np.zeros((min(_COMPONENTS, len(residuals)), features.shape[1]), np.float32)
    for block in block_slices(blocks):
        scaled = residuals[:, block] / spread[block]
        _, lengths, directions = randomized_svd(scaled, len(axes), n_iter=2, random_state=0)
        shrinkage = _SHRINKAGE * np.mean(np.sum(scaled**2, axis=1)) + 1e-12
        axes[:, block] = directions * np.sqrt(lengths**2 / (lengths**2 + shrinkage))[:, None]
    return Likeness(tuple(blocks), means[0], spread, axes)
