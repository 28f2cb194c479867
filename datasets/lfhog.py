"""Train the two shipped LFHoG detectors: the default one, and the paper's one-pass procedure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from liveness import Face, LFHoGDetector
from liveness.finding import search_picture, shipped_finder
from liveness.lfhog import DepthGradient, Layout, describe, face_window, gradients, overlap
from liveness.lfhog.onepass import NoseSlices, face_lead, focus_on_noses, scan_slices
from liveness.relief import measure_parallax
from liveness.simulation import Scene

LAYOUT = Layout()
_LIVE_PASSED = 0.98
"""The share of unseen live faces that each SVM is set to pass. The relief test must agree too."""
_BACKGROUND_OVERLAP = 0.3
"""A window that shares less than this with every face is background."""
_FOLDS = 4

Example = tuple[np.ndarray, str, int]
"""The gradients of a window, its class, and the number of its scene."""


@dataclass(frozen=True)
class Lesson:
    """The little of a scene that training needs."""

    windows: list[tuple[np.ndarray, str]]
    """Aligned windows under the default dz, each with its class."""
    slices: NoseSlices
    faces: list[Face]


def lesson_of(scene: Scene) -> Lesson:
    """Measure each face where the finder puts it, and the most face-like background window."""
    field, finder, picture = scene.field, shipped_finder(), search_picture(scene.field)
    aligned = finder.align(picture, scene.faces) if scene.faces else []
    labelled = [(face, true.verdict) for face, true in zip(aligned, scene.faces, strict=True)]
    proposals = [face for face in finder.propose(picture) if _is_clear(face.box, scene.faces)]
    labelled += [(face, "background") for face in proposals[:1]]
    windows = [
        (face_window(field, measure_parallax(field, face), DepthGradient(), LAYOUT.window), label)
        for face, label in labelled
    ]
    return Lesson(windows, focus_on_noses(field), scene.faces)


def fit_default(lessons: Sequence[Lesson]) -> LFHoGDetector:
    """Return the detector whose dz is each edge's depth from the nose."""
    examples = [
        (seen, label, number)
        for number, lesson in enumerate(lessons)
        for window, label in lesson.windows
        for seen in (window, _mirrored(window))
    ]
    return _fitted(LFHoGDetector(), examples, set_threshold=True)


def fit_published(lessons: Sequence[Lesson]) -> LFHoGDetector:
    """Return the detector for the paper's scan, after one round of mining hard negatives."""
    rng, examples = np.random.default_rng(0), []
    for number, lesson in enumerate(lessons):
        examples += [(*example, number) for example in _first_windows(lesson, rng)]
    weights = _fitted(LFHoGDetector(dz="published"), examples, set_threshold=False).weights_
    for number, lesson in enumerate(lessons):
        boxes, scores = scan_slices(lesson.slices, weights)
        lead = np.where(_is_clear(boxes, lesson.faces), face_lead(scores), -np.inf)
        if lead.max() > -1:  # Within the SVM's margin.
            examples.append((_window(lesson.slices, boxes[lead.argmax()]), "background", number))
    return _fitted(LFHoGDetector(dz="published"), examples, set_threshold=True)


def _first_windows(lesson: Lesson, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, str]]:
    """Yield each face as far off as the pyramid can leave it, and a random background window."""
    for face in lesson.faces:
        for mirror in (False, True):
            x, y, side, _ = face.box
            seen = side * rng.uniform(0.84, 1.2)
            corner = np.array([x, y]) + (side - seen) / 2 + rng.uniform(-0.03, 0.03, 2) * seen
            window = _window(lesson.slices, np.array([*corner, seen, seen]))
            yield _mirrored(window) if mirror else window, face.verdict
    shape = np.array(lesson.slices.nose.shape[::-1])
    side = rng.uniform(LAYOUT.window, max(0.7 * shape.min(), LAYOUT.window))
    box = np.array([*rng.random(2) * (shape - side), side, side])
    if _is_clear(box, lesson.faces):
        yield _window(lesson.slices, box), "background"


def _window(slices: NoseSlices, box: np.ndarray) -> np.ndarray:
    """Return the gradients of a window as the scan sees it: at its own nose plane."""
    side, scale = LAYOUT.window, LAYOUT.window / float(box[2])
    (index,) = slices.index_of(box[None])
    left, top = np.rint((box[:2] + 0.5) * scale).astype(int) + side
    level = (
        cv2.resize(own, None, None, scale, scale, cv2.INTER_AREA) for own in slices.planes(index)
    )
    padded = (np.pad(own, side, "edge") for own in level)
    return gradients(*padded)[:, top : top + side, left : left + side].copy()


def _fitted(
    detector: LFHoGDetector, examples: Sequence[Example], *, set_threshold: bool
) -> LFHoGDetector:
    """Fit the SVM, and perhaps move its boundary between live and spoof to `_LIVE_PASSED`.

    The boundary is set on scenes that a trial fit has not seen.
    """
    windows, names, scenes = zip(*examples, strict=True)
    descriptors, labels = np.array([describe(own, LAYOUT) for own in windows]), np.array(names)
    shift = 0.0
    if set_threshold:
        unseen = np.array(scenes) // 2 % _FOLDS == _FOLDS - 1  # Twins stay together.
        detector.fit_descriptors(descriptors[~unseen], labels[~unseen])
        live, spoof, _ = detector.class_scores(descriptors[unseen & (labels == "live")]).T
        shift = max(-float(np.quantile(live - spoof, 1 - _LIVE_PASSED)), 0)
    detector.fit_descriptors(descriptors, labels)
    detector.weights_[:2, -1] += [shift / 2, -shift / 2]
    return detector


def _is_clear(boxes: Sequence[float] | np.ndarray, faces: Sequence[Face]) -> np.ndarray:
    """Return which of the boxes hold no face."""
    boxes = np.reshape(boxes, (-1, 4))
    shared = [overlap(face.box, boxes) for face in faces]
    return np.max([np.zeros(len(boxes)), *shared], axis=0) < _BACKGROUND_OVERLAP


def _mirrored(window: np.ndarray) -> np.ndarray:
    """Return the gradients of the mirror image, in which dx changes its sign."""
    return window[:, :, ::-1] * np.array([-1, 1, 1], np.float32)[:, None, None]
