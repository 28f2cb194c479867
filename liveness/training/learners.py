"""Classifiers for each kind of feature. A learner offers a few, and development data picks one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy import linalg
from sklearn.svm import SVC

from ..defocus import DefocusClassifier, Projection, RadialSVM
from ..storage import ModelFile
from .texture import BLOCKS

_RADIAL_GRID = [{"C": C, "gamma": gamma} for C in (10.0, 1.0, 100.0) for gamma in (0.3, 0.05, 2.0)]
_SHRINKAGES = (0.3, 0.1, 1.0)


class Scorer(Protocol):
    """A fitted classifier."""

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return a score for each row of features: higher is more likely live."""


Learner = Callable[[np.ndarray, np.ndarray], Sequence[Scorer]]
"""Takes features and classes (0 for live, then one for each type of attack)."""


@dataclass(frozen=True)
class Hyperplanes:
    """Linear tests, one for each column of `weights`. A live face must pass them all."""

    weights: np.ndarray
    bias: np.ndarray

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return each row's lowest score."""
        return (X @ self.weights + self.bias).min(axis=1)

    def to_file(self) -> ModelFile:
        """Return the arrays as they are stored."""
        return ModelFile("hyperplanes", {}, vars(self))

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        """Return the tests that `to_file` described."""
        return cls(**file.arrays)


@dataclass(frozen=True)
class _Radial:
    projection: Projection
    svm: RadialSVM

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.svm(self.projection(X))


def defocus_learner(classifier: DefocusClassifier) -> Learner:
    """Return the learner that tries the classifier's features under several `C` and `gamma`."""
    return lambda features, classes: classifier.fit_each(features, classes == 0, _RADIAL_GRID)


def radial_learner(features: np.ndarray, classes: np.ndarray) -> list[Scorer]:
    """Fit RBF SVMs to a few standardised values."""
    spread = features.std(axis=0) * features.shape[1] ** 0.5
    projection = Projection(features.mean(axis=0), np.diag(1 / np.where(spread > 0, spread, 1)))
    scaled = projection(features)
    return [
        _Radial(projection, RadialSVM.fit(scaled, classes == 0, C=3, gamma=gamma))
        for gamma in (0.5, 5.0)
    ]


def linear_learner(features: np.ndarray, classes: np.ndarray) -> list[Hyperplanes]:
    """Fit linear SVMs to long descriptors, through their Gram matrix."""
    mean = features.mean(axis=0)
    centred = features - mean
    gram = (centred @ centred.T).astype(np.float64)
    variance = float(gram.diagonal().mean()) or 1.0
    gram /= variance
    candidates = []
    for C in (10, 1, 100):
        svm = SVC(C=C, kernel="precomputed", class_weight="balanced").fit(gram, classes == 0)
        weights = centred[svm.support_].T @ (svm.dual_coef_.T / variance).astype(np.float32)
        candidates.append(Hyperplanes(weights, svm.intercept_ - mean @ weights))
    return candidates


def texture_learner(features: np.ndarray, classes: np.ndarray) -> list[Hyperplanes]:
    """Fit one shrunken linear discriminant for each type of attack.

    Each medium departs from live skin in its own direction, often opposite to another's, which
    one plane cannot follow. All types share one covariance, of people and light within a class, so
    every row helps every test. Each block of features gets the same variance within classes.
    """
    present, index = np.unique(classes, return_inverse=True)
    means = np.array([features[classes == name].mean(axis=0) for name in present])
    residuals = features - means[index]
    blocks = np.split(np.mean(residuals**2, axis=0), np.cumsum(list(BLOCKS.values()))[:-1])
    # The floor keeps a nearly empty bin from counting as a steady one.
    floors = [0 if name == "colour" else 0.1 for name in BLOCKS]
    spread = np.concatenate(
        [
            np.sqrt(len(block) * (block + floor * np.median(block) + 1e-9))
            for block, floor in zip(blocks, floors, strict=True)
        ]
    )
    residuals /= spread
    contrasts = ((means[0] - means[1:]) / spread).T
    gram, overlaps = (residuals @ residuals.T).astype(np.float64), residuals @ contrasts
    candidates = []
    for shrinkage in _SHRINKAGES:
        ridge = gram + shrinkage * len(BLOCKS) * np.eye(len(gram))
        explained = linalg.cho_solve(linalg.cho_factor(ridge, overwrite_a=True), overlaps)
        weights = contrasts - residuals.T @ explained.astype(np.float32)
        # Live faces average +1 in every test, and its own attacks -1.
        weights *= 2 / np.maximum((weights * contrasts).sum(axis=0), 1e-12) / spread[:, None]
        candidates.append(Hyperplanes(weights, 1 - means[0] @ weights))
    return candidates
