"""A trained model: its classifiers, how they are weighed, and its file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import lightfield as lf

from ..defocus import DefocusClassifier
from ..faces.face import Face
from ..storage import ModelFile
from .features import METHODS, Presentation, Source
from .learners import Hyperplane
from .media import MediaClassifier

_CLASSIFIERS: dict[str, Any] = {
    "defocus": DefocusClassifier,
    "hyperplane": Hyperplane,
    "media": MediaClassifier,
}
_REASONS = {
    "live": "more like the live faces that the {} model learned from",
    "spoof": "more like the attacks that the {} model learned from",
    "undecided": "no evidence of depth: every view or slice is the same picture",
}


@dataclass(frozen=True)
class Model:
    """What `train` returns and ``liveness.detect(source, model=...)`` applies.

    Attributes
    ----------
    method : {"lfhog", "defocus", "combined"}
    classifiers : dict
        One for each cue that has any weight.
    weights : dict of str to float
        A face's score is the weighted sum of the classifiers' scores, minus `threshold`.
    threshold : float
    kinds : tuple of {"field", "stack", "pair"}
        What the model was trained on.
    pair_options : dict
        Arguments of `defocus_pair`.
    people : tuple of str
        Digests of the training people's names, so that testing on them can be noticed.
    """

    method: str
    classifiers: dict[str, Any] = field(repr=False)
    weights: dict[str, float]
    threshold: float = 0.0
    kinds: tuple[str, ...] = ("field", "stack", "pair")
    pair_options: dict[str, Any] = field(default_factory=dict)
    people: tuple[str, ...] = field(default=(), repr=False)

    def describe(self, shown: Presentation) -> dict[str, np.ndarray]:
        """Return the features that the model needs of a face."""
        if shown.kind not in self.kinds and self.method != "defocus":
            if "pair" not in self.kinds:
                trained = " and ".join(f"{kind}s" for kind in self.kinds)
                raise lf.InputError(
                    f"the model was trained on {trained}, and cannot judge a {shown.kind}."
                )
            shown = shown.as_pair()
        return {cue: shown.describe(cue, own) for cue, own in self.classifiers.items()}

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the scores of rows of features, by cue. Zero or more is accepted as live."""
        parts = [
            weight * self.classifiers[cue].decision_function(np.atleast_2d(features[cue]))
            for cue, weight in self.weights.items()
        ]
        return np.sum(parts, axis=0) - self.threshold

    def judge(self, source: Source, face: Face) -> Face:
        """Return `face` with a verdict, a score and a reason.

        Whatever its score, a face whose views or slices are all alike is never live.
        """
        shown = Presentation(source, face, self.pair_options)
        lone_slice = isinstance(source, lf.FocalStack) and len(source) == 1
        score = 0.0 if lone_slice else float(self.score(self.describe(shown))[0])
        verdict = verdicts_of(score, shown.has_depth).item()
        reason = _REASONS[verdict].format(self.method)
        score = 0.0 if verdict == "undecided" else score
        return replace(face, verdict=verdict, score=score, reason=reason)

    def save(self, path: lf.files.PathLike) -> None:
        """Write the model as plain arrays under a header with the format version and settings."""
        files = {cue: classifier.to_file() for cue, classifier in self.classifiers.items()}
        parts = {cue: {"kind": f.kind, "settings": f.settings} for cue, f in files.items()}
        arrays = {f"{cue}.{name}": f.arrays[name] for cue, f in files.items() for name in f.arrays}
        ModelFile("trained", vars(self) | {"classifiers": parts}, arrays).save(path)


def load_model(path: lf.files.PathLike) -> Model:
    """Read a file that ``liveness train``, `Model.save` or `DefocusClassifier.save` wrote."""
    file = ModelFile.load(path, "trained", "defocus")
    try:
        if file.kind == "defocus":
            return Model("defocus", {"defocus": DefocusClassifier.from_file(file)}, {"defocus": 1})
        settings: dict[str, Any] = file.settings | {
            name: tuple(file.settings[name]) for name in ("kinds", "people")
        }
        classifiers = {
            cue: _classifier(file, cue)
            for cue in METHODS[settings["method"]]
            if cue in settings["weights"]
        }
        return replace(Model(**settings), classifiers=classifiers)
    except (KeyError, TypeError) as error:
        raise lf.InputError(f"the model is damaged ({error}).", path) from error


def verdicts_of(scores: ArrayLike, has_depth: ArrayLike) -> np.ndarray:
    """Return the verdicts that follow from a model's scores."""
    return np.where(np.greater_equal(scores, 0), np.where(has_depth, "live", "undecided"), "spoof")


def name_digest(subject: str) -> str:
    """Return what a model keeps in place of a person's name."""
    return hashlib.sha256(subject.encode()).hexdigest()[:8]


def _classifier(file: ModelFile, cue: str) -> Any:
    part, prefix = file.settings["classifiers"][cue], f"{cue}."
    arrays = {k.removeprefix(prefix): v for k, v in file.arrays.items() if k.startswith(prefix)}
    return _CLASSIFIERS[part["kind"]].from_file(ModelFile(**part, arrays=arrays))
