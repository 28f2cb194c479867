"""From features to a model: settings, weights and threshold all come from development people."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from ..cues import cue_named
from ..cues.learners import Learner, Scorer
from ..methods import cues_of
from ..model import Model
from .metrics import equal_error_point, half_total_error
from .protocols import Split, named_split

_FEWEST_OF_A_TYPE = 6
_WEIGHT_PENALTY = 0.02
_WEAKEST_SHARE, _SLACK = 0.1, 0.75
"""A model asks for `_SLACK` times the relief that all but this share of its live faces had."""
_LEAST_DEMAND = 0.3
"""About one standard error of relief, as a share of what makes a head."""


def fit_model(
    method: str,
    features: Mapping[str, np.ndarray],
    live: ArrayLike,
    subjects: ArrayLike,
    *,
    attacks: ArrayLike | None = None,
    relief_margins: ArrayLike | None = None,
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
    relief_margins : array_like of shape (n,), optional
        Each row's `Relief.margin`. Without them, the model asks for a measured head.
    split : Split, optional
        Its test rows are never looked at. By default every row trains.
    **settings
        Further attributes of the `Model`.

    Examples
    --------
    >>> import numpy as np
    >>> live, subjects = np.arange(20) % 2 == 0, np.arange(20) // 2
    >>> maps = np.random.default_rng(0).normal(size=(20, 80)) + live[:, None]
    >>> fit_model("defocus", {"blur": maps}, live, subjects).weights
    {'blur': 1.0}
    """
    live, subjects = np.asarray(live, bool), np.asarray(subjects)
    split = split or named_split(["train"] * len(live))
    classes = np.where(live, 0, 1 if attacks is None else _attack_classes(attacks, split))
    if strays := set(features) - set(cues_of(method)):
        raise ValueError(f"the {method} method has no cue {', '.join(sorted(strays))}.")
    if relief_margins is not None:
        learned_from = live & (split.train | split.dev)
        settings["least_margin"] = depth_demand(np.asarray(relief_margins)[learned_from])

    cues = [cue for cue in cues_of(method) if cue in features]
    tuned = [
        _tune(cue_named(cue).module.learn, features[cue], classes, subjects, split) for cue in cues
    ]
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


def depth_demand(margins: np.ndarray) -> float | None:
    """Return the `Model.least_margin` that the relief margins of live training faces call for.

    Examples
    --------
    >>> import numpy as np
    >>> depth_demand(np.array([0.9, 1.4, 2.0]))  # All were clearly heads.
    0.0
    >>> depth_demand(np.array([-1.0, -0.6, 0.1])) is None  # Most had no measurable relief.
    True
    """
    if len(margins) == 0 or np.median(margins) < 0:
        return None
    # One plus a margin is the relief as a share of what makes a head.
    share = _SLACK * (1 + np.quantile(margins, _WEAKEST_SHARE))
    return float(np.clip(share, _LEAST_DEMAND, 1) - 1)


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
    for train, dev in split.inner_folds(subjects, classes == 0):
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
