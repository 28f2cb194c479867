"""The blur-map cue: the shape of the change in focus over a defocus pair, under an RBF SVM."""

from typing import Any

from ..defocus import VARIANTS, DefocusClassifier
from . import defocus
from .learners import defocus_learner

_UNTRAINED = DefocusClassifier(**VARIANTS["Blur map"])

describe = defocus.describe
learn = defocus_learner(_UNTRAINED)
from_file = defocus.from_file


def options(classifier: DefocusClassifier | None) -> dict[str, Any]:
    """Return the parameters that decide a classifier's features."""
    return defocus.options(classifier or _UNTRAINED)
