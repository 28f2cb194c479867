"""A manifest's faces as arrays, and the model that they train."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

import lightfield as lf

from ..manifests import Row, read_manifest, refuse_rows
from ..manifests.tables import decimal
from ..pairs import RULES
from .features import METHODS
from .fitting import fit_model
from .model import Model, name_digest
from .protocols import Split, named_split
from .samples import Describer, Progress, Sample, Sampler, no_progress

log = logging.getLogger(__name__)


class Corpus:
    """The rows of a manifest that show faces, with their labels as arrays."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [row for row in rows if row.label != "none"]
        if not self.rows:
            raise lf.InputError("no row to use is labelled live or spoof.")
        self.live = np.array([row.label == "live" for row in self.rows])
        self.subjects = np.array([row.person for row in self.rows])
        self.attacks = np.array([row.attack or row.label for row in self.rows])

    @property
    def has_split(self) -> bool:
        """Whether the manifest says which rows are for what."""
        return any(row.split for row in self.rows)

    def pair_options(self) -> dict[str, Any]:
        """Return how ``liveness pairs`` made the pairs, if it says so alike for all of them."""
        options: dict[str, Any] = {}
        for name, parse in (("aperture", decimal), ("rule", str.casefold)):
            with suppress(KeyError, ValueError):
                [options[name]] = {parse(row.extra[name]) for row in self.rows if row.ear_path}
        # A lab's own column of that name may hold f-numbers, for instance.
        return options if options.get("rule") in RULES else {}

    def own_split(self) -> Split:
        """Return the manifest's split, if it gives every row a part and every person just one."""
        first: dict[str, Row] = {}
        problems = []
        for row in self.rows:
            if not row.split:
                problems.append(f"line {row.line}: split is empty, but other rows have one")
            elif (other := first.setdefault(row.person, row)).split != row.split:
                problems.append(
                    f"line {row.line}: subject {row.subject!r} is in {row.split} here "
                    f"and in {other.split} on line {other.line}"
                )
        refuse_rows(problems)
        return named_split([row.split for row in self.rows])


class Measurements:
    """The features of those faces of a corpus that were found, ready for many fits."""

    def __init__(self, corpus: Corpus, samples: Sequence[Sample]) -> None:
        self.corpus = corpus
        self.found = np.array([sample.face is not None for sample in samples])
        self.samples = [sample for sample in samples if sample.face is not None]
        by_cue = defaultdict(list)
        for sample in self.samples:
            while sample.features:  # Moved, not copied: they are most of the memory in use.
                cue, values = sample.features.popitem()
                by_cue[cue].append(values)
        self.features = {cue: np.array(by_cue.pop(cue), np.float32) for cue in list(by_cue)}

    def fit(self, method: str, split: Split, pair_options: dict[str, Any]) -> Model:
        """Return a model of the split's training and development people."""
        if not self.samples:
            raise lf.InputError("no face was found; give boxes or eye positions.")
        corpus, found = self.corpus, self.found
        people = np.unique(corpus.subjects[split.train | split.dev])
        return fit_model(
            method,
            self.features,
            corpus.live[found],
            corpus.subjects[found],
            attacks=corpus.attacks[found],
            split=split.within(found),
            kinds=tuple(sorted({sample.kind for sample in self.samples})),
            pair_options=corpus.pair_options() | pair_options,
            people=tuple(sorted(map(name_digest, people))),
        )


def train(
    manifest: lf.files.PathLike,
    method: str = "combined",
    *,
    blur_map: bool = True,
    stack: bool = False,
    calibration: Any = None,
    pair_options: dict[str, Any] | None = None,
    progress: Progress = no_progress,
) -> Model:
    """Train a model on the faces that a manifest lists.

    If the manifest has a split, its test rows are left unread and its dev rows set the threshold.
    Without dev rows, five folds of people take turns at that, and the final fit is on all of them.

    Parameters
    ----------
    manifest : path
    method : {"combined", "lfhog", "defocus"}
    blur_map : bool
        Weigh the `BlurMap` beside Fusion.ver1. Without it, the defocus method is the paper's.
    stack : bool
        Folders hold focal slices, in rows that state no ``kind``.
    calibration : path, optional
        White images for camera files, as for `lightfield.load`.
    pair_options : dict, optional
        Arguments of `defocus_pair`, such as ``aperture``. The model keeps them.
    progress : callable, optional
        For instance `lightfield.terminal.progress`.
    """
    sampler = Sampler(describer(method, blur_map), None, pair_options or {}, calibration)
    with blaming(manifest):
        corpus = Corpus(read_rows(manifest, stack))
        if corpus.has_split:
            corpus.own_split()
            corpus = Corpus([row for row in corpus.rows if row.split != "test"])
        split = named_split([row.split or "train" for row in corpus.rows])
        split.rehearsals(corpus.subjects, corpus.live)
        measured = Measurements(corpus, sampler.run(corpus.rows, progress))
        if lost := [
            row.line for row, ok in zip(corpus.rows, measured.found, strict=True) if not ok
        ]:
            log.warning("No face found, so left out: line %s.", ", ".join(map(str, lost)))
        log.info("Fitting to %d faces.", len(measured.samples))
        return measured.fit(method, split, sampler.pair_options)


def describer(method: str, blur_map: bool) -> Describer:
    """Return the function that computes all the features of a method."""
    if method not in METHODS:
        raise ValueError(f"method is {method!r}; choose one of {', '.join(METHODS)}.")
    cues = [cue for cue in METHODS[method] if blur_map or cue != "blur"]
    return lambda shown: {cue: shown.describe(cue) for cue in cues}


def read_rows(manifest: lf.files.PathLike, stack: bool) -> list[Row]:
    """Return a manifest's rows in an order of their own, so that sorting it changes no result."""
    rows = [
        replace(row, kind="stack") if stack and not row.kind and row.path.is_dir() else row
        for row in read_manifest(manifest)
    ]
    return sorted(rows, key=lambda row: (row.path, row.box or (), row.eyes or ()))


@contextmanager
def blaming(manifest: lf.files.PathLike) -> Iterator[None]:
    """Name the manifest in input errors that name no file."""
    try:
        yield
    except lf.InputError as error:
        if error.path is not None:
            raise
        raise lf.InputError(error.cause, manifest) from error
