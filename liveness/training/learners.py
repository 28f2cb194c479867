"""Classifiers for each kind of feature. A learner offers a few, and development data picks one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy import linalg
from scipy.special import logsumexp
from sklearn.svm import SVC

from ..defocus import DefocusClassifier, Projection, RadialSVM
from ..storage import ModelFile
from .texture import BLOCKS

_RADIAL_GRID = [{"C": C, "gamma": gamma} for C in (10.0, 1.0, 100.0) for gamma in (0.3, 0.05, 2.0)]
_SHRINKAGES = (3.5, 1.0)
_BLOCK_VARIANCES = {"adjacent patterns": 2, "colour": 0.4, "detail": 0.4}
_SHARPNESS = 4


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
        """Return a soft minimum of each row's scores, so that several near misses add up."""
        return -logsumexp(-_SHARPNESS * (X @ self.weights + self.bias), axis=1) / _SHARPNESS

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
    """Fit RBF SVMs to a few values, on one common scale and whitened."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.T)))
    total = max(variances.sum(), 1e-12)
    white = axes / np.sqrt(len(axes) * variances + 1e-4 * total)
    candidates: list[Scorer] = []
    for matrix, gamma in ((axes / np.sqrt(total), 0.5), (white, 0.5), (white, 5.0)):
        projection = Projection(features.mean(axis=0), matrix)
        svm = RadialSVM.fit(projection(features), classes == 0, C=3, gamma=gamma)
        candidates.append(_Radial(projection, svm))
    return candidates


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
    every row helps every test. Each block of features gets a set variance within classes.
    """
    present, index = np.unique(classes, return_inverse=True)
    means = np.array([features[classes == name].mean(axis=0) for name in present])
    residuals = features - means[index]
    spread = _block_spread(np.mean(residuals**2, axis=0))
    residuals /= spread
    contrasts = ((means[0] - means[1:]) / spread).T
    gram, overlaps = (residuals @ residuals.T).astype(np.float64), residuals @ contrasts
    candidates = []
    for shrinkage in _SHRINKAGES:
        ridge = gram + shrinkage * np.eye(len(gram))
        explained = linalg.cho_solve(linalg.cho_factor(ridge, overwrite_a=True), overlaps)
        weights = contrasts - residuals.T @ explained.astype(np.float32)
        # Live faces average +1 in every test, and its own attacks -1.
        weights *= 2 / np.maximum((weights * contrasts).sum(axis=0), 1e-12) / spread[:, None]
        candidates.append(Hyperplanes(weights, 1 - means[0] @ weights))
    return candidates


def _block_spread(variances: np.ndarray) -> np.ndarray:
    spreads = []
    blocks = np.split(variances, np.cumsum(list(BLOCKS.values()))[:-1])
    for name, block in zip(BLOCKS, blocks, strict=True):
        # A floor keeps nearly empty bins from passing for steady ones. Colours have no common unit.
        floor = 1e-9 if name == "colour" else 1e-9 + 0.1 * np.median(block)
        spreads.append(np.sqrt((block + floor) * len(block) / _BLOCK_VARIANCES.get(name, 1)))
    return np.concatenate(spreads)
