"""The colour cue: how near a face's colours are to those of live faces."""

import numpy as np

from . import likeness

describe = likeness.describe
options = likeness.options
from_file = likeness.from_file


def learn(features: np.ndarray, classes: np.ndarray) -> list[likeness.Likeness]:
    """Learn the colours of live faces."""
    return [likeness.fit_likeness(features, classes, ["colour"])]
