"""From features to a model: settings, weights and threshold all come from development people."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from .features import METHODS, PAIR_CUES
from .learners import Learner, Scorer, defocus_learner, linear_learner
from .media import media_learner
from .metrics import equal_error_point, half_total_error
from .model import Model
from .protocols import Split, named_split

_LEARNERS: dict[str, Learner] = {
    "lfhog": linear_learner,
    **{cue: defocus_learner(classifier) for cue, classifier in PAIR_CUES.items()},
    "texture": media_learner,
}
_FEWEST_OF_A_TYPE = 6
_WEIGHT_PENALTY = 0.02


def fit_model(
    method: str,
    features: Mapping[str, np.ndarray],
    live: ArrayLike,
    subjects: ArrayLike,
    *,
    attacks: ArrayLike | None = None,
    split: Split | None = None,
    **settings: Any,
) -> Model:
    """Return a model fitted to features that are already computed.

    Parameters
    ----------
    method : {"lfhog", "defocus", "combined"}
    features : mapping from cue to ndarray of shape (n, features)
        Any of the method's cues: "lfhog", "defocus" (Fusion.ver1), "blur" and "texture".
    live, subjects, attacks : array_like of shape (n,)
        Whether each row is live, who it shows, and its type of attack.
    split : Split, optional
        Its test rows are never looked at. By default every row trains.
    **settings
        Further attributes of the `Model`.
    """
    live, subjects = np.asarray(live, bool), np.asarray(subjects)
    split = split or named_split(["train"] * len(live))
    classes = np.where(live, 0, 1 if attacks is None else _attack_classes(attacks, split))
    cues = [cue for cue in METHODS[method] if cue in features]
    tuned = [_tune(_LEARNERS[cue], features[cue], classes, subjects, split) for cue in cues]
    classifiers, scores, dev_live = zip(*tuned, strict=True)
    weights = fusion_weights(np.column_stack(scores), dev_live[0])
    threshold, _ = equal_error_point(np.column_stack(scores) @ weights, dev_live[0])
    used = np.flatnonzero(weights)
    return Model(
        method,
        {cues[index]: classifiers[index] for index in used},
        {cues[index]: float(weights[index]) for index in used},
        threshold,
        **settings,
    )


def held_out_hter(
    features: np.ndarray,
    live: ArrayLike,
    subjects: ArrayLike,
    splits: Iterable[Split],
    *,
    learner: Learner,
) -> np.ndarray:
    """Return the test HTER of one set of features in each split."""
    live, errors = np.asarray(live, bool), []
    for split in splits:
        classifier, *development = _tune(learner, features, 1 - live, np.asarray(subjects), split)
        threshold, _ = equal_error_point(*development)
        accepted = classifier.decision_function(features[split.test]) >= threshold
        errors.append(half_total_error(accepted, live[split.test]))
    return np.array(errors)


def fusion_weights(scores: np.ndarray, live: np.ndarray) -> np.ndarray:
    """Return a weight for each column of development scores, none of them negative.

    They come from a logistic regression whose penalty silences a cue that adds little. If their
    sum does not beat the best cue on the same scores, that cue stands alone.
    """
    spread = np.sqrt((scores[live].var(axis=0) + scores[~live].var(axis=0)) / 2)
    spread = np.maximum(spread, 1e-3 * scores.std(axis=0) + 1e-9)
    standard = (scores - scores.mean(axis=0)) / spread
    sign, share = np.where(live, 1, -1), np.where(live, 0.5 / live.sum(), 0.5 / (~live).sum())

    def loss(values: np.ndarray) -> float:
        margins = sign * (standard @ values[1:] + values[0])
        return share @ np.logaddexp(0, -margins) + _WEIGHT_PENALTY * values[1:].sum()

    bounds = [(None, None)] + [(0, None)] * len(spread)
    fused = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x[1:] / spread
    candidates = [*np.eye(len(spread))] + ([fused / fused.sum()] if fused.any() else [])
    return min(candidates, key=lambda weights: equal_error_point(scores @ weights, live)[1])


def _tune(
    learner: Learner, features: np.ndarray, classes: np.ndarray, subjects: np.ndarray, split: Split
) -> tuple[Scorer, np.ndarray, np.ndarray]:
    """Return the best of a learner's classifiers, its development scores, and which are live."""
    scores, live = [], []
    for train, dev in split.rehearsals(subjects, classes == 0):
        candidates, held_out = learner(features[train], classes[train]), features[dev]
        scores.append([candidate.decision_function(held_out) for candidate in candidates])
        live.append(classes[dev] == 0)
    by_candidate, is_live = np.concatenate(scores, axis=1), np.concatenate(live)
    best = int(np.argmin([equal_error_point(own, is_live)[1] for own in by_candidate]))
    if not split.dev.any():
        candidates = learner(features[split.train], classes[split.train])
    return candidates[best], by_candidate[best], is_live


def _attack_classes(attacks: ArrayLike, split: Split) -> np.ndarray:
    """Number the types of attack from 2, and give 1 to those too rare for a test of their own."""
    _, types = np.unique(np.asarray(attacks), return_inverse=True)
    return np.where(np.bincount(types, split.train)[types] >= _FEWEST_OF_A_TYPE, types + 2, 1)
