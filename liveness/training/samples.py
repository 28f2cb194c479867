"""From a manifest's rows to measurements, reading each file once at most."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import lightfield as lf

from ..detection import detect
from ..faces.alignment import face_crop
from ..faces.face import Face
from ..finding import face_in_box, find_faces
from ..lfhog import overlap
from ..manifests import Row, refuse_rows
from ..model import Descriptors, Model, describe
from ..pairs import SIZE
from ..presentation import ALIGNED_FACE, Presentation, Recording, images_of
from ..verdict import DepthFinding
from .cache import FeatureCache, digest

Detector = Callable[[Any], list[Face]]
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Wraps an iterable, given a description and a total, as `lightfield.terminal.progress` does."""

_FILLS_FRAME = 0.6
"""A picture is a tight crop if the face's box covers this share of its shorter side."""
_SAME_FACE = 0.2
"""Two boxes that overlap by this share are on the same face."""

log = logging.getLogger(__name__)


def no_progress(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    """Show nothing."""
    return items


@dataclass(frozen=True)
class Sample:
    """What was measured of one row.

    Attributes
    ----------
    face : Face or None
        None if no face was found. A detector's face has its verdict.
    kind : {"field", "stack", "pair"}
    features : dict of str to ndarray
    depth : DepthFinding or None
    shortcuts : dict of str to list
        The face's mean colour, size and distance, which say nothing of liveness.
    coverage : float
        The side of the face's box over the picture's shorter side.
    assumed : bool
        Whether no face was found or given, and the whole picture was taken as one.
    simulated : bool
        Whether the file says that it was simulated.
    """

    face: Face | None = None
    kind: str = ""
    features: dict[str, np.ndarray] = field(default_factory=dict)
    depth: DepthFinding | None = None
    shortcuts: dict[str, list[float]] = field(default_factory=dict)
    coverage: float = 0.0
    assumed: bool = False
    simulated: bool = False

    def facts(self) -> dict[str, Any]:
        """Return all but the features, as JSON can hold it."""
        facts = {own.name: getattr(self, own.name) for own in fields(self)}
        del facts["features"]
        facts["face"] = self.face and asdict(self.face)
        facts["depth"] = self.depth and asdict(self.depth)
        return facts

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> "Sample":
        """Return the sample that `facts` described."""
        facts = dict(facts)
        facts["face"] = facts["face"] and Face(**facts["face"])
        facts["depth"] = facts["depth"] and DepthFinding(**facts["depth"])
        return cls(**facts)


@dataclass(frozen=True)
class Sampler:
    """How rows are read and measured.

    Attributes
    ----------
    descriptors : dict
        The features to compute.
    model : Model, optional
        The model that they are for, if it is trained already.
    detector : callable, optional
        If given, it finds and judges the faces instead.
    pair_options, calibration
        As for `train`.
    cache : FeatureCache, optional
    """

    descriptors: Descriptors = field(default_factory=dict)
    model: Model | None = None
    detector: Detector | None = None
    pair_options: dict[str, Any] = field(default_factory=dict)
    calibration: Any = None
    cache: FeatureCache | None = None

    def run(self, rows: Sequence[Row], progress: Progress) -> list[Sample]:
        """Return a sample for each row. One error lists all the rows that cannot be read."""
        by_file = defaultdict(list)
        for row in rows:
            by_file[row.path, row.ear_path, row.kind].append(row)
        measure = partial(self._measure_file, white_images=self._white_images(rows))
        results: dict[int, Any] = {}
        pool = ThreadPoolExecutor(lf.compiled.thread_count())
        try:
            with lf.compiled.one_blas_thread():
                outcomes = pool.map(measure, by_file.values())
                for outcome in progress(outcomes, "Measuring faces", len(by_file)):
                    results |= outcome
        finally:
            pool.shutdown(cancel_futures=True)
        if self.cache:
            self.cache.prune()
        problems = {line: own for line, own in sorted(results.items()) if isinstance(own, str)}
        refuse_rows([f"line {line}: {problem}" for line, problem in problems.items()])
        return _keep_assumed_crops([results[row.line] for row in rows])

    def load(self, row: Row) -> Recording:
        """Read a row's file."""
        if row.ear_path is not None:
            return lf.formats.read_image(row.path), lf.formats.read_image(row.ear_path)
        if row.kind == "stack":
            return lf.load_stack(row.path)
        read = lf.load if row.kind == "field" else lf.formats.load_any
        return read(row.path, self.calibration)

    def _measure_file(
        self, rows: list[Row], white_images: dict[Path, str]
    ) -> dict[int, Sample | str]:
        """Return each row's sample, or what is wrong with it, by its line."""

        @cache
        def opened() -> tuple[Recording, list[Face] | None]:
            source = self.load(rows[0])
            return source, None if self.detector is None else self.detector(source)

        results: dict[int, Sample | str] = {}
        for row in rows:
            try:
                key = self._cache_key(row, white_images.get(row.path, ""))
                results[row.line] = self._recall_or_measure(row, key, opened)
            except (lf.InputError, OSError) as error:
                results[row.line] = str(error)
        return results

    def _recall_or_measure(self, row: Row, key: str, opened: Callable[[], Any]) -> Sample:
        """Take from the cache what it has of a row, and compute the rest."""
        entry = self.cache.read(key) if self.cache and key else None
        labels = {name: digest(name, options) for name, options in self.descriptors.items()}
        stored = entry[1] if entry else {}
        missing = {name: self.descriptors[name] for name in labels if labels[name] not in stored}
        sample = Sample.from_facts(entry[0]) if entry else None
        if sample is None or (sample.depth and missing):
            source, found = opened()
            sample = self._measure(row, source, found, missing)
            stored |= {labels[name]: values for name, values in sample.features.items()}
            if self.cache and key:
                self.cache.write(key, sample.facts(), stored)
        if sample.depth is None:
            return sample
        if self.model:
            self.model.check_kind(sample.kind)
        return replace(sample, features={name: stored[label] for name, label in labels.items()})

    def _measure(
        self, row: Row, source: Recording, found: list[Face] | None, descriptors: Descriptors
    ) -> Sample:
        height, width = images_of(source)[0].shape[:2]
        simulated = not isinstance(source, tuple) and bool(source.metadata.get("simulated"))
        given = Face.from_eyes(*row.eyes) if row.eyes else row.box and Face.from_box(row.box)
        if given and not overlap(given.box, np.array([[0, 0, width, height]]))[0] > 0:
            raise lf.InputError(f"the face lies outside the picture of {width} x {height} pixels.")
        face = _locate(row, source, given) if found is None else _match(found, given)
        assumed = face is None and found is None and row.label != "none"
        if assumed:
            face = Face.from_box((0, 0, width, height))
        if face is None:
            return Sample(simulated=simulated)
        sample = Sample(replace(face, evidence={}, picture=None), simulated=simulated)
        if row.label == "none":
            return sample

        shown = Presentation(source, face, self.pair_options)
        if found is None:
            features = describe(self.model.adapted(shown) if self.model else shown, descriptors)
            sample = replace(sample, features=features, depth=shown.depth)
        return replace(
            sample,
            kind=shown.kind,
            shortcuts=_shortcuts(shown),
            coverage=float(face.box[2] / min(height, width)),
            assumed=assumed,
        )

    def _cache_key(self, row: Row, white_image: str) -> str:
        """Return the name of a row's entry, or "" where it depends on something without a name."""
        if not self._is_cacheable:
            return ""
        files = [
            (path, lf.batch.input_digest(path, stack=row.kind == "stack", package="liveness"))
            for path in (row.path, row.ear_path)
            if path is not None
        ]
        face = row.kind, row.box, row.eyes, row.label == "none"
        # A model of pairs describes a field or a stack by its pair, which gives other features.
        kinds = self.model.kinds if self.model and row.ear_path is None else ()
        settings = self.pair_options, self.detector is None, kinds if "pair" in kinds else ()
        return digest(files, white_image, face, settings)

    @property
    def _is_cacheable(self) -> bool:
        named_calibration = isinstance(self.calibration, str | os.PathLike | None)
        return self.cache is not None and named_calibration and self.detector in (None, detect)

    def _white_images(self, rows: Sequence[Row]) -> dict[Path, str]:
        """Return, for each camera file, a text that changes with the white image that it gets."""
        if not self._is_cacheable:
            return {}
        paths = [row.path for row in rows if row.kind in ("", "field") and row.path.is_file()]
        sources = lf.batch.find_sources(dict.fromkeys(paths), calibration=self.calibration)
        return {source.path: source.white_image for source in sources}


def _shortcuts(shown: Presentation) -> dict[str, list[float]]:
    """Return a face's mean colour, its size, and the plane on which it is sharp."""
    crop = face_crop(shown.middle_image, shown.face.box)
    colour = lf.color.to_srgb(crop[::2, ::2].mean(axis=(0, 1))) * np.ones(3)
    values = {"mean_colour": colour.tolist(), "face_size": [float(shown.face.box[2])]}
    if shown.kind != "pair":
        values["face_distance"] = [float(shown.nose_plane)]
    return values


def _locate(row: Row, source: Recording, given: Face | None) -> Face | None:
    picture = source[0] if isinstance(source, tuple) else source
    if row.eyes:
        return given
    if isinstance(source, tuple) and all(image.shape[:2] == (SIZE, SIZE) for image in source):
        return None if row.label == "none" else ALIGNED_FACE
    return face_in_box(picture, row.box) if row.box else _match(find_faces(picture), None)


def _match(found: list[Face], given: Face | None) -> Face | None:
    """Return the found face that is the given one or, with none given, the largest."""
    if given is None or not found:
        return max(found, key=lambda face: face.box[2], default=None)
    shares = overlap(given.box, np.array([face.box for face in found]))
    return found[shares.argmax()] if shares.max() > _SAME_FACE else None


def _keep_assumed_crops(samples: list[Sample]) -> list[Sample]:
    """Keep whole pictures as faces only in a set of face crops, judging by the faces found."""
    found = [sample.coverage for sample in samples if sample.coverage and not sample.assumed]
    if found and np.median(found) < _FILLS_FRAME:
        return [Sample(simulated=own.simulated) if own.assumed else own for own in samples]
    if count := sum(sample.assumed for sample in samples):
        log.info("Pictures taken as tight crops because no face was found: %d.", count)
    return samples
