"""Classifiers for each kind of feature. A learner offers a few, and development data picks one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from sklearn.svm import SVC

from ..defocus import DefocusClassifier, Projection, RadialSVM
from ..storage import ModelFile

_RADIAL_GRID = [{"C": C, "gamma": gamma} for C in (10.0, 1.0, 100.0) for gamma in (0.3, 0.05, 2.0)]


class Scorer(Protocol):
    """A fitted classifier."""

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return a score for each row of features: higher is more likely live."""


Learner = Callable[[np.ndarray, np.ndarray], Sequence[Scorer]]
"""Takes features and classes (0 for live, then one for each type of attack)."""


@dataclass(frozen=True)
class Hyperplane:
    """A linear SVM."""

    weights: np.ndarray
    bias: np.ndarray

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return each row's score."""
        return X @ self.weights + self.bias

    def to_file(self) -> ModelFile:
        """Return the arrays as they are stored."""
        return ModelFile("hyperplane", {}, vars(self))

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        """Return the SVM that `to_file` described."""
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


def linear_learner(features: np.ndarray, classes: np.ndarray) -> list[Hyperplane]:
    """Fit linear SVMs to long descriptors, through their Gram matrix."""
    mean = features.mean(axis=0)
    centred = features - mean
    gram = (centred @ centred.T).astype(np.float64)
    variance = float(gram.diagonal().mean()) or 1.0
    gram /= variance
    candidates = []
    for C in (10, 1, 100):
        svm = SVC(C=C, kernel="precomputed", class_weight="balanced").fit(gram, classes == 0)
        weights = centred[svm.support_].T @ (svm.dual_coef_[0] / variance).astype(np.float32)
        candidates.append(Hyperplane(weights, svm.intercept_[0] - mean @ weights))
    return candidates
