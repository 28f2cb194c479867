"""Measure a method, a trained model or a detector on people that it has not met."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

import lightfield as lf

from ...detection import ModelLike, detect, open_model
from ...faces.face import NO_EVIDENCE, Face
from ...manifests import Row
from ...model import Model
from ...presentation import Presentation
from ...verdict import decide
from ..cache import FeatureCache
from ..dataset import Dataset, Measurements, blaming, name_digest, read_rows
from ..protocols import Split, fold_splits, paper_splits
from ..samples import Detector, Progress, Sample, Sampler, no_progress
from ..trainer import training_descriptors
from .results import Evaluation, Trial
from .shortcuts import score_shortcuts, shortcuts_of

_REPEATS = 5
_YES = {"yes", "true", "1"}


def evaluate(
    manifest: lf.files.PathLike,
    method: str | None = None,
    *,
    model: ModelLike | None = None,
    detector: Detector | None = None,
    repeats: int | None = None,
    folds: int | None = None,
    leave_one_attack_out: bool = False,
    seed: int = 0,
    blur_map: bool = True,
    stack: bool = False,
    calibration: Any = None,
    pair_options: dict[str, Any] | None = None,
    cache: bool = True,
    progress: Progress = no_progress,
) -> Evaluation:
    """Return the error rates of a `method`, a `model` or a `detector`; by default, of `detect`.

    Parameters
    ----------
    manifest : path
    method : {"lfhog", "defocus", "combined"}, optional
        Trained afresh in each split, on features that are computed once. The split is the
        manifest's own if it has one, and otherwise five `repeats`.
    model : path or model, optional
        Anything that `liveness.detect` takes as a model.
    detector : callable, optional
        Such as `liveness.detect`. It or the model is scored as it is: on the test rows if the
        manifest names any, and otherwise on all.
    repeats : int, optional
        Run the defocus paper's protocol so many times: people are split 30 / 30 / 40 % between
        training, development and test.
    folds : int, optional
        Test each person once, in so many folds.
    leave_one_attack_out : bool
        In each split, test each type of attack on a model that was trained without it.
    seed : int
        Decides the splits.
    blur_map, stack, calibration, pair_options, cache, progress
        As for `train`.

    Examples
    --------
    >>> evaluation = evaluate("captures.csv", "combined", folds=5)  # doctest: +SKIP
    >>> evaluation.summary["hter"], evaluation.summary["intervals"]["hter"]  # doctest: +SKIP
    """
    if detector is not None and (method, model) != (None, None):
        raise ValueError("give a detector, or a method or model, but not both.")
    trains = method is not None and model is None
    training_options = {
        "repeats": repeats is not None,
        "folds": folds is not None,
        "leave_one_attack_out": leave_one_attack_out,
        "blur_map": not blur_map,
        "pair_options": bool(pair_options),
    }
    if not trains and (given := [name for name, is_set in training_options.items() if is_set]):
        raise ValueError(f"{given[0]} applies only with a method to train, and no model.")

    sampler = Sampler(calibration=calibration, cache=FeatureCache() if cache else None)
    if trains:
        descriptors = training_descriptors(str(method), blur_map)
        sampler = replace(sampler, descriptors=descriptors, pair_options=pair_options or {})
    elif model := open_model(method, model):
        method, options = model.method, model.pair_options
        sampler = replace(sampler, descriptors=model.descriptors, model=model, pair_options=options)
    else:
        sampler = replace(sampler, detector=detector or detect)

    with blaming(manifest):
        rows = read_rows(manifest, stack)
        if trains:
            dataset = Dataset(rows)
            protocol, splits = _protocol(dataset, repeats, folds, seed)
            plan = _plan(dataset, splits, leave_one_attack_out)
            protocol += ", each type of attack unseen in turn" if leave_one_attack_out else ""
        else:
            protocol, rows = _rows_to_score(rows, sampler.detector)
            dataset = Dataset(rows)
            splits = paper_splits(dataset.subjects, dataset.live, seed=seed)
        empty = [row for row in rows if row.label == "none"]
        samples = sampler.run([*dataset.rows, *empty], progress)
        samples, strays = samples[: len(dataset.rows)], samples[len(dataset.rows) :]
        measured = Measurements(dataset, samples)
        if trains:
            trials = []
            for unseen, split in progress(plan, "Training and testing", len(plan)):
                trained = measured.fit(str(method), split, sampler.pair_options)
                trials.append(replace(_trial(measured, trained, split.test), unseen=unseen))
        else:
            trials = [_trial(measured, model, np.ones(len(samples), bool))]

    shortcuts, counts = _shortcuts(measured, splits), _counts(dataset, samples, strays)
    return Evaluation(
        Path(manifest).absolute(),
        method or "detector",
        protocol,
        dataset,
        trials,
        partial(_thumbnail, sampler, dataset.rows, samples),
        shortcuts,
        counts,
        _warnings(dataset, model, shortcuts, counts),
    )


def _protocol(
    dataset: Dataset, repeats: int | None, folds: int | None, seed: int
) -> tuple[str, list[Split]]:
    if repeats is not None and folds is not None:
        raise ValueError("give repeats or folds, not both.")
    if repeats is not None and repeats < 1:
        raise ValueError(f"repeats is {repeats}; it must be at least 1.")
    if folds is not None:
        name = f"{folds} folds by person"
        splits = fold_splits(dataset.subjects, dataset.live, folds=folds, seed=seed)
    elif repeats is None and dataset.has_split:
        name, splits = "the manifest's own split", [dataset.own_split()]
    else:
        splits = paper_splits(
            dataset.subjects, dataset.live, repeats=repeats or _REPEATS, seed=seed
        )
        name = f"30 / 30 / 40 % by person, {len(splits)} repeat{'s' * (len(splits) > 1)}"
    for split in splits:
        if not split.test.any():
            raise lf.InputError(f"{name} leaves nobody to test.")
    return name, splits


def _plan(dataset: Dataset, splits: list[Split], leave_out: bool) -> list[tuple[str, Split]]:
    """Return each trial's unseen type of attack, if any, and its split. Refuse what cannot work."""
    plan = [("", split) for split in splits]
    if leave_out:
        types = np.unique(dataset.attacks[~dataset.live]).tolist()
        if len(types) < 2:
            raise lf.InputError(
                "leaving one attack out needs two types or more; name them in the column attack."
            )
        plan = [
            (name, split.leaving_out(~dataset.live & (dataset.attacks == name), dataset.live))
            for name in types
            for split in splits
        ]
    for _, split in plan:
        split.inner_folds(dataset.subjects, dataset.live)
    return plan


def _rows_to_score(rows: list[Row], detector: Detector | None) -> tuple[str, list[Row]]:
    if detector and any(row.kind == "pair" for row in rows):
        raise lf.InputError(
            "the detector needs fields or stacks; for pairs give a method or model."
        )
    if any(row.split == "test" for row in rows):
        Dataset(rows).own_split()
        return "scored as it is, on the test rows", [row for row in rows if row.split == "test"]
    return "scored as it is", rows


def _trial(measured: Measurements, model: Model | None, test: np.ndarray) -> Trial:
    """Judge the `test` rows by a model or, without one, take the detector's verdicts."""
    chosen = test[measured.found]
    samples = list(compress(measured.samples, chosen))
    faces = [sample.face for sample in samples]
    if model is not None and samples:
        features = {name: measured.features[name][chosen] for name in model.descriptors}
        opinions = model.opinions(features, count=len(samples))
        faces = [
            decide(sample.face, opinion, sample.depth, model.demand)
            for sample, opinion in zip(samples, opinions, strict=True)
            if sample.face and sample.depth
        ]
    rows = np.flatnonzero(test)
    judged: dict[int, Face | None] = dict(zip(rows[measured.found[rows]], faces, strict=True))
    answers = [judged.get(row) for row in rows.tolist()]
    return Trial(
        rows,
        np.array([face.verdict if face else "not found" for face in answers], str),
        np.array([face.score if face else NO_EVIDENCE for face in answers]),
        np.array([face.reason if face else "no face was found" for face in answers], object),
        model.weights if model else {},
    )


def _counts(dataset: Dataset, samples: list[Sample], strays: list[Sample]) -> dict[str, int]:
    """Count the faces, and the `strays` that were measured in pictures without any."""
    simulated = (
        sample.simulated or str(row.extra.get("simulated", "")).casefold() in _YES
        for sample, row in zip(samples, dataset.rows, strict=True)
    )
    return {
        "faces": len(samples),
        "people": len(set(dataset.subjects)),
        "simulated_faces": sum(simulated),
        "faces_assumed": sum(sample.assumed for sample in samples),
        "empty_pictures": len(strays),
        "false_faces": sum(sample.face is not None for sample in strays),
    }


def _thumbnail(
    sampler: Sampler, rows: list[Row], samples: list[Sample], index: int
) -> np.ndarray | None:
    face = samples[index].face
    if face is None:
        return None
    try:
        return Presentation(sampler.load(rows[index]), face).thumbnail()
    except (lf.InputError, OSError):  # The file has gone since; the figures still stand.
        return None


def _shortcuts(measured: Measurements, splits: Sequence[Split]) -> dict[str, dict[str, Any]]:
    dataset, found = measured.dataset, measured.found
    with suppress(lf.InputError):  # Too few people to train the baselines.
        return score_shortcuts(
            list(map(shortcuts_of, measured.samples, compress(dataset.rows, found))),
            dataset.live[found],
            dataset.subjects[found],
            [split.within(found) for split in splits],
        )
    return {}


def _warnings(
    dataset: Dataset, model: Model | None, shortcuts: dict[str, Any], counts: dict[str, int]
) -> list[str]:
    warnings = [
        f"Shortcut: {name.replace('_', ' ')} alone explains the labels (HTER {result['hter']:.1%})."
        " A model may lean on it and fail elsewhere; capture live faces and attacks alike in this."
        for name, result in shortcuts.items()
        if result["explains_labels"]
    ]
    if model and (met := set(model.people) & set(map(name_digest, set(dataset.subjects)))):
        warnings.append(
            f"{len(met)} of these subjects have the name of one that the model was trained on. "
            "If they are the same people, these figures are too good."
        )
    if counts["simulated_faces"]:
        warnings.append(
            f"{counts['simulated_faces']} of the {counts['faces']} faces are simulated. "
            "The figures do not show how a real camera would do."
        )
    if counts["false_faces"]:
        warnings.append(
            f"A face was found in {counts['false_faces']} of the {counts['empty_pictures']} "
            "pictures labelled none."
        )
    return warnings
