"""Cues that say nothing of liveness, yet can tell the labels of a careless data set apart."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

import lightfield as lf

from ..manifests.tables import decimal
from .features import Presentation
from .fitting import held_out_hter
from .learners import radial_learner
from .protocols import Split
from .texture import face_crop

_EXPLAINS = 0.25
_MOST_TRAINING_ROWS = 1000


def measure_shortcuts(shown: Presentation, columns: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Return a face's mean colour, size and distance, as far as they are known.

    The distance is the plane on which the face is sharp. An aligned pair has lost both that and
    the size, so they are taken from the manifest's `columns`.
    """
    crop = face_crop(shown.images[len(shown.images) // 2], shown.face.box)
    colour = lf.color.to_srgb(crop[::2, ::2].mean(axis=(0, 1))) * np.ones(3)
    values = {"mean_colour": colour, "face_size": np.array([shown.face.box[2]])}
    if shown.kind != "pair":
        values["face_distance"] = np.array([shown.nose_plane])
    else:
        for name, column in (("face_size", "face_size"), ("face_distance", "nose_disparity")):
            with suppress(KeyError, ValueError):
                values[name] = np.array([decimal(columns[column])])
    return {name: value for name, value in values.items() if np.isfinite(value).all()}


def score_shortcuts(
    measured: Sequence[Mapping[str, np.ndarray]],
    live: np.ndarray,
    subjects: np.ndarray,
    splits: Sequence[Split],
) -> dict[str, dict[str, Any]]:
    """Return each shortcut's HTER on held-out people, and whether it explains the labels.

    It does if that is at most 25 %, and further below 50 % than chance would bring it.
    """
    tested = live[np.any([split.test for split in splits], axis=0)]
    if tested.all() or not tested.any():
        return {}
    chance = 0.25 * np.sqrt(1 / tested.sum() + 1 / (~tested).sum())
    draw = np.random.default_rng(0).random(len(live))
    splits = [
        Split(s.train & (draw * s.train.sum() < _MOST_TRAINING_ROWS), s.dev, s.test)
        for s in splits
        if s.test.any()
    ]
    results = {}
    for name in measured[0]:
        if all(name in sample for sample in measured):
            values = np.array([sample[name] for sample in measured])
            errors = held_out_hter(values, live, subjects, splits, learner=radial_learner)
            if np.isfinite(errors).any():
                hter = float(np.nanmean(errors))
                explains = bool(hter <= min(_EXPLAINS, 0.5 - 2.5 * chance))
                results[name] = {"hter": hter, "explains_labels": explains}
    return results
