"""The cues that a model can weigh. A new cue is one module here and one row of `CUES`.

A cue's module provides four functions:

``describe(shown, **options)``
    The features of a `Presentation`, as one vector.
``options(classifier)``
    The options of ``describe`` that a fitted classifier needs; given None, those for training.
``learn(features, classes)``
    A few fitted classifiers, among which development data will choose. Class 0 is live.
``from_file(file)``
    The classifier whose ``to_file`` returned `file`.

Modules are imported on first use, so that the default detector never loads scikit-learn.
"""

import importlib
from dataclasses import dataclass
from types import ModuleType

from ..verdict import Basis


@dataclass(frozen=True)
class Cue:
    """One row of the table.

    Attributes
    ----------
    module_name : str
    title : str
        What a verdict's reason calls it.
    basis : {"depth", "surface", "novelty"}
        What it looks at. A cue for novelty is not weighed: it can only refuse.
    features : str
        The name of its features, which two cues may share.
    """

    module_name: str
    title: str
    basis: Basis
    features: str

    @property
    def module(self) -> ModuleType:
        """The module with the cue's functions."""
        return importlib.import_module(f".{self.module_name}", __name__)


CUES = {
    "lfhog": Cue("lfhog", "LFHoG", "depth", "lfhog"),
    "defocus": Cue("defocus", "defocus", "depth", "defocus"),
    "blur": Cue("blur", "the blur map", "depth", "blur"),
    "texture": Cue("texture", "colour texture", "surface", "texture"),
    "likeness": Cue("likeness", "texture", "novelty", "texture"),
    "colour": Cue("colour", "colour", "novelty", "texture"),
}


def cue_named(name: str) -> Cue:
    """Return a row of `CUES`.

    Examples
    --------
    >>> cue_named("blur").title
    'the blur map'
    """
    if name not in CUES:
        raise ValueError(f"the cue is {name!r}; choose from {', '.join(CUES)}.")
    return CUES[name]
