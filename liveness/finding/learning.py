"""Learning the face finder from pictures with known landmarks."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge, SGDClassifier
from sklearn.neural_network import MLPClassifier

from ..faces.alignment import aligned_crop
from ..faces.face import BOX_DROP, FACE_WIDTH, Face
from ..lfhog import describe, gradients, overlap
from .appearance import appearance
from .finder import CHECK_ZOOM, FLAT, ROLLS, SCREEN_ZOOM, STAGE_ZOOMS, FaceFinder, rolled_in_box

Example = tuple[np.ndarray, list[Face]]
"""A `search_picture` and all the faces in it."""


class Jitter(NamedTuple):
    """The standard deviations by which a face is displaced."""

    shift: float
    """In eye distances."""
    scale: float
    """Of the logarithm of its size."""
    roll: float
    """In radians."""


_BETWEEN_WINDOWS = Jitter(0.06, 0.12, 0.14)  # How far the scan's nearest window is from a face.
_PROPOSED = Jitter(0.18, 0.2, 0.25)
_ALIGNED = Jitter(0.04, 0.045, 0.045)
_STAGE_ERRORS = 1.0, 0.65, 0.4, 0.22, 0.15  # What each stage starts from, as shares of `_PROPOSED`.
_NEAR_A_FACE = 0.3  # A window that overlaps a face by more is not taught as background.
_WINDOWS_MISSED = 0.01  # The share of faces' windows that score below the scan's threshold.
_NOT_LEARNED = np.empty(0)

_log = logging.getLogger(__name__)


def learn_finder(examples: Sequence[Example], *, seed: int = 0) -> FaceFinder:
    """Train the scan, the landmark regressor and the networks, each on what those before give."""
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Passes are limited on purpose.
        finder = _scanner(_learn_templates(examples, rng))
        finder = replace(finder, stages=_learn_stages(examples, rng))
        false_proposals = [
            _background(finder.propose(picture), known)
            or _background([_anywhere(picture, rng)], known)
            for picture, known in examples
        ]
        hidden, output = _learn_screen(examples, false_proposals, rng)
        finder = replace(finder, screen_hidden=hidden, screen_output=output)
        hidden, output = _learn_check(finder, examples, false_proposals, rng)
        return replace(finder, check_hidden=hidden, check_output=output)


def _scanner(templates: np.ndarray) -> FaceFinder:
    """Return a finder that can only propose windows."""
    return FaceFinder(templates, *[_NOT_LEARNED] * 5)


def _learn_templates(examples: Sequence[Example], rng: np.random.Generator) -> np.ndarray:
    """Fit the linear SVMs, then twice add the background windows that they like best."""
    faces_by_roll = [
        [
            _window(picture, _jittered(face, _BETWEEN_WINDOWS, rng, roll=-roll))
            for picture, known in examples
            for face in known * 2
        ]
        for roll in ROLLS
    ]
    others = [
        _window(picture, face)
        for picture, known in examples
        for face in _background([_anywhere(picture, rng)], known)
    ]
    for mined in (examples[::8], examples[1::4], ()):
        _log.info("Scan: %d faces against %d other windows", len(faces_by_roll[0]), len(others))
        templates = np.array([_linear_svm(faces, others) for faces in faces_by_roll], np.float32)
        for picture, known in mined:
            mistakes = _background(_scanner(templates).propose(picture), known)[:6]
            others += [_window(picture, rolled_in_box(face.box, 0)) for face in mistakes]
    return templates


def _learn_stages(examples: Sequence[Example], rng: np.random.Generator) -> np.ndarray:
    """Fit each stage by ridge regression, from errors a little larger than it will meet."""
    stages = []
    for zoom, share in zip(STAGE_ZOOMS, _STAGE_ERRORS, strict=True):
        jitter = Jitter(*(share * spread for spread in _PROPOSED))
        features, targets = [], []
        for picture, known in examples:
            truths = known * 5
            starts = [_jittered(face, jitter, rng) for face in truths]
            features.append(appearance(picture, starts, zoom))
            targets += [
                start.to_face(np.array(list(truth.landmarks.values()))).ravel()
                for start, truth in zip(starts, truths, strict=True)
            ]
        ridge = Ridge(alpha=40, copy_X=False).fit(np.concatenate(features), np.array(targets, "f4"))
        stages.append(np.column_stack([ridge.coef_, ridge.intercept_]))
        _log.info("Landmarks: stage %d from %d crops", len(stages), len(targets))
    return np.array(stages, np.float32)


def _learn_screen(
    examples: Sequence[Example], false_proposals: list[list[Face]], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the first network on faces as roughly placed as the scan's, and on its mistakes."""
    candidates = (
        (
            picture,
            [_jittered(face, _PROPOSED, rng) for face in known * 5],
            mistakes[:6],
        )
        for (picture, known), mistakes in zip(examples, false_proposals, strict=True)
    )
    return _network(candidates, SCREEN_ZOOM, units=48, passes=8)


def _learn_check(
    finder: FaceFinder,
    examples: Sequence[Example],
    false_proposals: list[list[Face]],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the second on aligned faces, and on background that the regressor made look like one."""
    candidates = []
    for (picture, known), mistakes in zip(examples, false_proposals, strict=True):
        likely = compress(mistakes, finder.may_be_faces(appearance(picture, mistakes, SCREEN_ZOOM)))
        hard = finder.align(picture, list(likely)[:6] + mistakes[-1:])
        others = [_jittered(face, _ALIGNED, rng) for face in hard * 2] + hard
        faces = [_jittered(face, _ALIGNED, rng) for face in known * 6]
        candidates.append((picture, faces, _background(others, known)))
    return _network(candidates, CHECK_ZOOM, units=96, passes=10)


def _linear_svm(faces: list[np.ndarray], others: list[np.ndarray]) -> np.ndarray:
    """Return weights and then a bias, which is set so that nearly all faces score above zero."""
    samples, labels = np.array(faces + others), np.arange(len(faces + others)) < len(faces)
    samples -= samples.mean(axis=0)
    svm = SGDClassifier(alpha=4e-3, average=len(samples), max_iter=6, tol=None, random_state=0)
    weights = svm.fit(samples, labels).coef_[0]
    return np.r_[weights, -np.quantile(np.array(faces) @ weights, _WINDOWS_MISSED)]


def _network(
    candidates: Iterable[tuple[np.ndarray, list[Face], list[Face]]],
    zoom: int,
    *,
    units: int,
    passes: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the two layers that tell each picture's faces from its other windows."""
    features, labels = [], []
    for picture, faces, others in candidates:
        features.append(appearance(picture, faces + others, zoom).astype(np.float16))
        labels += [True] * len(faces) + [False] * len(others)
    _log.info("Network: %d faces among %d crops", sum(labels), len(labels))
    samples = np.concatenate(features, dtype=np.float32)
    mean = samples.mean(axis=0)
    samples -= mean
    batch_size = min(256, len(samples))
    network = MLPClassifier(
        [units], alpha=0.02, batch_size=batch_size, max_iter=passes, random_state=0
    ).fit(samples, labels)
    (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
    hidden = np.column_stack([first.T, first_bias - mean @ first])
    return hidden, np.column_stack([second.T, second_bias])


def _window(picture: np.ndarray, face: Face) -> np.ndarray:
    """Return the scan's descriptor of a face's box, turned with the face."""
    size, eye_distance = FLAT.window + 2, FLAT.window / FACE_WIDTH  # A pixel more for gradients.
    eye_row = (size - 1) / 2 - BOX_DROP * eye_distance
    crop = aligned_crop(picture, face, size, eye_distance=eye_distance, eye_row=eye_row)
    return describe(gradients(crop)[:, 1:-1, 1:-1], FLAT)


def _jittered(face: Face, jitter: Jitter, rng: np.random.Generator, roll: float = 0) -> Face:
    """Return a face moved, scaled and rolled at random about the middle of its box."""
    x, y, side, _ = face.box
    middle = np.array([x, y]) + side / 2 + rng.normal(0, jitter.shift * face.eye_distance, 2)
    side *= np.exp(rng.normal(0, jitter.scale))
    roll += np.arctan2(face.frame[1, 0], face.frame[0, 0]) + rng.normal(0, jitter.roll)
    return rolled_in_box((middle[0] - side / 2, middle[1] - side / 2, side, side), roll)


def _anywhere(picture: np.ndarray, rng: np.random.Generator) -> Face:
    side = np.exp(rng.uniform(np.log(40), np.log(max(min(picture.shape), 40))))
    y, x = rng.uniform(0, np.array(picture.shape)) - side / 2
    return Face.from_box((x, y, side, side))


def _background(candidates: list[Face], known: list[Face]) -> list[Face]:
    boxes = np.array([face.box for face in known])
    return [face for face in candidates if overlap(face.box, boxes).max(initial=0) < _NEAR_A_FACE]
