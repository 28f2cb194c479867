"""The defocus cue: Fusion.ver1 of Kim, Ban and Lee (2015), under an RBF SVM."""

from typing import Any

import numpy as np

from ..defocus import DefocusClassifier
from ..presentation import Presentation
from .learners import defocus_learner

_LEARNING_ONLY = {"C", "gamma", "variance"}

learn = defocus_learner(DefocusClassifier())
from_file = DefocusClassifier.from_file


def describe(shown: Presentation, **options: Any) -> np.ndarray:
    """Return the features of the face's defocus pair, for a classifier with these options."""
    return DefocusClassifier(**options).describe([shown.pair])[0]


def options(classifier: DefocusClassifier | None) -> dict[str, Any]:
    """Return the parameters that decide a classifier's features."""
    parameters = (classifier or DefocusClassifier()).get_params()
    return {name: value for name, value in parameters.items() if name not in _LEARNING_ONLY}
