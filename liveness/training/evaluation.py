"""Measure a method, a trained model or a detector on people that it has not met."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import lightfield as lf

from ..manifests import Row
from .corpus import Corpus, Measurements, blaming, describer, read_rows
from .model import Model, load_model, name_digest, verdicts_of
from .protocols import Split, fold_splits, paper_splits
from .results import Evaluation, Trial
from .samples import Detector, Progress, Sampler, no_progress
from .shortcuts import score_shortcuts

_REPEATS = 5


def evaluate(
    manifest: lf.files.PathLike,
    method: str | None = None,
    *,
    model: Model | lf.files.PathLike | None = None,
    detector: Detector | None = None,
    repeats: int | None = None,
    folds: int | None = None,
    seed: int = 0,
    blur_map: bool = True,
    stack: bool = False,
    calibration: Any = None,
    pair_options: dict[str, Any] | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Return the error rates of exactly one of `method`, `model` and `detector`.

    Parameters
    ----------
    manifest : path
    method : {"lfhog", "defocus", "combined"}, optional
        Trained afresh in each split, on features that are computed once. The split is the
        manifest's own if it has one, and otherwise five `repeats`.
    model : Model or path, optional
    detector : callable, optional
        Such as `liveness.detect`. It or the model is scored as it is: on the test rows if the
        manifest names any, and otherwise on all.
    repeats : int, optional
        Run the defocus paper's protocol so many times: people are split 30 / 30 / 40 % between
        training, development and test.
    folds : int, optional
        Test each person once, in so many folds.
    seed : int
        Decides the splits.
    blur_map, stack, calibration, pair_options, progress
        As for `train`.
    """
    if sum(given is not None for given in (method, model, detector)) != 1:
        raise ValueError("give one of method, model and detector (such as liveness.detect).")
    if (repeats, folds) != (None, None) and (not method or None not in (repeats, folds)):
        raise ValueError("give repeats or folds, not both, and only with a method to train.")
    if repeats is not None and repeats < 1:
        raise ValueError(f"repeats is {repeats}; it must be at least 1.")
    if model is not None and not isinstance(model, Model):
        model = load_model(model)
    describe = model.describe if model else describer(method, blur_map) if method else None
    options = model.pair_options if model else pair_options or {}
    sampler = Sampler(describe, detector, options, calibration)

    with blaming(manifest):
        rows = read_rows(manifest, stack)
        if method:
            corpus = Corpus(rows)
            protocol, splits = _protocol(corpus, repeats, folds, seed)
        else:
            protocol, rows = _rows_to_score(rows, detector)
            corpus = Corpus(rows)
            splits = paper_splits(corpus.subjects, corpus.live, seed=seed)
        empty = [row for row in rows if row.label == "none"]
        samples = sampler.run([*corpus.rows, *empty], progress)
        samples, strays = samples[: len(corpus.rows)], samples[len(corpus.rows) :]
        measured = Measurements(corpus, samples)
        if method:
            trials = [
                _trial(measured, measured.fit(method, split, options), split.test)
                for split in progress(splits, "Training and testing", len(splits))
            ]
        else:
            trials = [_trial(measured, model, np.ones(len(samples), bool))]

    shortcuts = _shortcuts(measured, splits)
    counts = {
        "faces": len(samples),
        "people": len(set(corpus.subjects)),
        "faces_assumed": sum(sample.assumed for sample in samples),
        "empty_pictures": len(empty),
        "false_faces": sum(sample.face is not None for sample in strays),
    }
    return Evaluation(
        Path(manifest).absolute(),
        model.method if model else method or "detector",
        protocol,
        corpus,
        trials,
        [sample.thumbnail for sample in samples],
        shortcuts,
        counts,
        _warnings(corpus, model, shortcuts, counts),
    )


def _protocol(
    corpus: Corpus, repeats: int | None, folds: int | None, seed: int
) -> tuple[str, list[Split]]:
    if folds is not None:
        name = f"{folds} folds by person"
        splits = fold_splits(corpus.subjects, corpus.live, folds=folds, seed=seed)
    elif repeats is None and corpus.has_split:
        name, splits = "the manifest's own split", [corpus.own_split()]
    else:
        splits = paper_splits(corpus.subjects, corpus.live, repeats=repeats or _REPEATS, seed=seed)
        name = f"30 / 30 / 40 % by person, {len(splits)} repeat{'s' * (len(splits) > 1)}"
    for split in splits:
        split.rehearsals(corpus.subjects, corpus.live)
        if not split.test.any():
            raise lf.InputError(f"{name} leaves nobody to test.")
    return name, splits


def _rows_to_score(rows: list[Row], detector: Detector | None) -> tuple[str, list[Row]]:
    if detector and any(row.kind == "pair" for row in rows):
        raise lf.InputError(
            "the detector needs fields or stacks; for pairs give a method or model."
        )
    if any(row.split == "test" for row in rows):
        Corpus(rows).own_split()
        return "scored as it is, on the test rows", [row for row in rows if row.split == "test"]
    return "scored as it is", rows


def _trial(measured: Measurements, model: Model | None, test: np.ndarray) -> Trial:
    """Judge the `test` rows by a model or, without one, take the detector's verdicts."""
    verdicts, scores = np.full(len(test), "not found"), np.zeros(len(test))
    tested, chosen = test & measured.found, test[measured.found]
    if model is None:
        faces = [sample.face for sample in measured.samples if sample.face]
        verdicts[tested], scores[tested] = [f.verdict for f in faces], [f.score for f in faces]
    elif tested.any():
        scores[tested] = model.score({cue: measured.features[cue][chosen] for cue in model.weights})
        has_depth = np.array([sample.has_depth for sample in measured.samples])[chosen]
        verdicts[tested] = verdicts_of(scores[tested], has_depth)
    scores[~np.isin(verdicts, ("live", "spoof"))] = scores.min(initial=0) - 1
    return Trial(np.flatnonzero(test), verdicts[test], scores[test], model.weights if model else {})


def _shortcuts(measured: Measurements, splits: Sequence[Split]) -> dict[str, dict[str, Any]]:
    corpus, found = measured.corpus, measured.found
    with suppress(lf.InputError):  # Too few people to train the baselines.
        return score_shortcuts(
            [sample.shortcuts for sample in measured.samples],
            corpus.live[found],
            corpus.subjects[found],
            [split.within(found) for split in splits],
        )
    return {}


def _warnings(
    corpus: Corpus, model: Model | None, shortcuts: dict[str, Any], counts: dict[str, int]
) -> list[str]:
    warnings = [
        f"Shortcut: {name.replace('_', ' ')} alone explains the labels (HTER {result['hter']:.1%})."
        " A model may lean on it and fail elsewhere; capture live faces and attacks alike in this."
        for name, result in shortcuts.items()
        if result["explains_labels"]
    ]
    if model and (met := set(model.people) & set(map(name_digest, set(corpus.subjects)))):
        warnings.append(
            f"{len(met)} of these subjects have the name of one that the model was trained on. "
            "If they are the same people, these figures are too good."
        )
    if counts["false_faces"]:
        warnings.append(
            f"A face was found in {counts['false_faces']} of the {counts['empty_pictures']} "
            "pictures labelled none."
        )
    return warnings
