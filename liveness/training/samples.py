"""From a manifest's rows to measurements, reading each file once."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import lightfield as lf

from ..faces.alignment import aligned_crop
from ..faces.face import Face
from ..finding import face_in_box, find_faces
from ..lfhog import overlap
from ..manifests import Row, refuse_rows
from ..pairs import SIZE
from .features import ALIGNED_FACE, Presentation, Source
from .shortcuts import measure_shortcuts

Detector = Callable[[Any], list[Face]]
Describer = Callable[[Presentation], dict[str, np.ndarray]]
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Wraps an iterable, given a description and a total, as `lightfield.terminal.progress` does."""

_FILLS_FRAME = 0.6
_SAME_FACE = 0.2

log = logging.getLogger(__name__)


def no_progress(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    """Show nothing."""
    return items


@dataclass(frozen=True)
class Sample:
    """What was measured of one row. `face` is None if no face was found."""

    face: Face | None = None
    kind: str = ""
    features: dict[str, np.ndarray] = field(default_factory=dict)
    shortcuts: dict[str, np.ndarray] = field(default_factory=dict)
    has_depth: bool = False
    thumbnail: str = ""
    """A data URI."""
    coverage: float = 0.0
    """The side of the face's box over the picture's shorter side."""
    assumed: bool = False
    """Whether no face was found or given, and the whole picture was taken as one."""


@dataclass(frozen=True)
class Sampler:
    """How rows are read and measured: by `describe`, or else judged by `detector`."""

    describe: Describer | None = None
    detector: Detector | None = None
    pair_options: dict[str, Any] = field(default_factory=dict)
    calibration: Any = None

    def run(self, rows: Sequence[Row], progress: Progress) -> list[Sample]:
        """Return a sample for each row. One error lists all the rows that cannot be read."""
        by_file = defaultdict(list)
        for row in rows:
            by_file[row.path, row.ear_path, row.kind].append(row)
        results: dict[int, Any] = {}
        pool = ThreadPoolExecutor(lf.compiled.thread_count())
        try:
            outcomes = pool.map(self._measure_file, by_file.values())
            for outcome in progress(outcomes, "Measuring faces", len(by_file)):
                results |= outcome
        finally:
            pool.shutdown(cancel_futures=True)
        refuse_rows([f"line {n}: {e}" for n, e in sorted(results.items()) if isinstance(e, str)])
        return _keep_assumed_crops([results[row.line] for row in rows])

    def _measure_file(self, rows: list[Row]) -> dict[int, Sample | str]:
        try:
            source = self._load(rows[0])
            found = None if self.detector is None else self.detector(source)
        except (lf.InputError, OSError) as error:
            return {row.line: str(error) for row in rows}
        results: dict[int, Sample | str] = {}
        for row in rows:
            try:
                results[row.line] = self._measure(row, source, found)
            except lf.InputError as error:
                results[row.line] = str(error)
        return results

    def _load(self, row: Row) -> Source:
        if row.ear_path is not None:
            return lf.formats.read_image(row.path), lf.formats.read_image(row.ear_path)
        if row.kind == "stack":
            return lf.load_stack(row.path)
        read = lf.load if row.kind == "field" else lf.formats.load_any
        return read(row.path, self.calibration)

    def _measure(self, row: Row, source: Source, found: list[Face] | None) -> Sample:
        height, width = Presentation(source, ALIGNED_FACE).images[0].shape[:2]
        given = Face.from_eyes(*row.eyes) if row.eyes else row.box and Face.from_box(row.box)
        if given and not overlap(given.box, np.array([[0, 0, width, height]]))[0] > 0:
            raise lf.InputError(f"the face lies outside the picture of {width} x {height} pixels.")
        face = _locate(row, source, given) if found is None else _match(found, given)
        assumed = face is None and found is None and row.label != "none"
        if assumed:
            face = Face.from_box((0, 0, width, height))
        if face is None or row.label == "none":
            return Sample(face)
        shown = Presentation(source, face, self.pair_options)
        picture = shown.images[len(shown.images) // 2]
        thumbnail = aligned_crop(picture, face, 128, eye_distance=44, eye_row=50)
        return Sample(
            replace(face, evidence={}),
            shown.kind,
            self.describe(shown) if self.describe else {},
            measure_shortcuts(shown, row.extra),
            shown.has_depth,
            lf.formats.image_uri(thumbnail, quality=80),
            face.box[2] / min(height, width),
            assumed,
        )


def _locate(row: Row, source: Source, given: Face | None) -> Face | None:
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
        return [Sample() if sample.assumed else sample for sample in samples]
    if count := sum(sample.assumed for sample in samples):
        log.info("Pictures taken as tight crops because no face was found: %d.", count)
    return samples
