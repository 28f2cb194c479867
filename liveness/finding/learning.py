"""Learning the face finder from pictures with known landmarks."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from ..faces.alignment import warp
from ..faces.face import Face
from ..lfhog import describe, gradients, overlap
from .finder import CHECK, FLAT, STAGES, FaceFinder, appearance, moved

Example = tuple[np.ndarray, list[Face]]
"""A `search_picture` and all the faces in it."""

_log = logging.getLogger(__name__)


def learn_finder(examples: Sequence[Example], *, seed: int = 0) -> FaceFinder:
    """Train the scan, the landmark regressor and the check, each on what the one before gives."""
    rng = np.random.default_rng(seed)
    nothing = np.empty(0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Passes are limited on purpose.
        finder = FaceFinder(_learn_window(examples, rng), nothing, nothing, nothing)
        finder = replace(finder, stages=_learn_stages(examples, rng))
        return _learn_check(finder, examples, rng)


def _learn_window(examples: Sequence[Example], rng: np.random.Generator) -> np.ndarray:
    """Fit the linear SVM, then twice add the background windows that it likes best."""
    faces = [
        _window(picture, _jittered(face, rng, 0.06, 0.13, 0))
        for picture, known in examples
        for face in known * 2
    ]
    others = [
        _window(picture, face)
        for picture, known in examples
        for face in _background([_anywhere(picture, rng) for _ in range(2)], known)
    ]
    for share in (examples[::6], examples[1::3], ()):
        _log.info("Scan: %d faces against %d other windows", len(faces), len(others))
        svm = LinearSVC(C=0.02, dual=True, tol=0.1, random_state=0)
        svm.fit(np.array(faces + others), [1] * len(faces) + [0] * len(others))
        window = np.column_stack([svm.coef_, svm.intercept_ + 1.05]).astype(np.float32)
        finder = FaceFinder(window, *[np.empty(0)] * 3)
        for picture, known in share:
            others += [_window(picture, f) for f in _background(finder.propose(picture), known)[:6]]
    return window


def _learn_stages(examples: Sequence[Example], rng: np.random.Generator) -> np.ndarray:
    """Fit each stage by ridge regression, from errors a little larger than it will meet."""
    stages = []
    for zoom, spread in zip(STAGES, (1.0, 0.5, 0.25, 0.16), strict=True):
        features, targets = [], []
        for picture, known in examples:
            truths = known * 6
            starts = [_jittered(f, rng, 0.16 * spread, 0.2 * spread, 0.18 * spread) for f in truths]
            features.append(appearance(picture, starts, zoom))
            targets += [
                start.to_face(np.array(list(truth.landmarks.values()))).ravel()
                for start, truth in zip(starts, truths, strict=True)
            ]
        ridge = Ridge(alpha=40, copy_X=False).fit(np.concatenate(features), np.array(targets, "f4"))
        stages.append(np.column_stack([ridge.coef_, ridge.intercept_]))
        _log.info("Landmarks: stage %d from %d crops", len(stages), len(targets))
    return np.array(stages, np.float32)


def _learn_check(
    finder: FaceFinder, examples: Sequence[Example], rng: np.random.Generator
) -> FaceFinder:
    """Fit the network on aligned faces, and on background that the regressor made look like one."""
    features, labels = [], []
    for picture, known in examples:
        faces = [_jittered(face, rng, 0.035, 0.04, 0.04) for face in known * 7]
        others = _background(finder.propose(picture), known, 0.45)[:30]
        others += [_anywhere(picture, rng) for _ in range(3)]
        others = finder.align(picture, others, STAGES[:2])
        others[::2] = finder.align(picture, others[::2], STAGES)
        others = _background(others, known, 0.4)
        features.append(appearance(picture, faces + others, CHECK))
        labels += [1] * len(faces) + [0] * len(others)
    _log.info("Check: %d faces among %d crops", sum(labels), len(labels))
    samples = np.concatenate(features)
    mean = samples.mean(axis=0)
    samples -= mean
    network = MLPClassifier([96], alpha=0.02, batch_size=256, max_iter=14, random_state=0)
    network.fit(samples, labels)
    (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
    return replace(
        finder,
        hidden=np.column_stack([first.T, first_bias - mean @ first]),
        output=np.column_stack([second.T, second_bias]),
    )


def _window(picture: np.ndarray, face: Face) -> np.ndarray:
    x, y, side, _ = face.box
    step = side / FLAT.window
    matrix = np.array([[step, 0, x - step / 2], [0, step, y - step / 2]])
    return describe(gradients(warp(picture, matrix, FLAT.window + 2))[:, 1:-1, 1:-1], FLAT)


def _jittered(
    face: Face,
    rng: np.random.Generator,
    shift: float,
    scale: float,
    turn: float,
) -> Face:
    """Return a face moved, scaled and turned at random about the middle of its box."""
    half = 0.5 * np.exp(complex(rng.normal(0, scale), rng.normal(0, turn)))
    middle = complex(*rng.normal(0, shift, 2)) + 0.4j - 0.8j * half
    points = np.array([[middle - half, middle + half, middle + 1.2j * half]])
    return moved([face], points.view(float))[0]


def _anywhere(picture: np.ndarray, rng: np.random.Generator) -> Face:
    side = np.exp(rng.uniform(np.log(40), np.log(max(min(picture.shape), 40))))
    y, x = rng.uniform(0, np.array(picture.shape)) - side / 2
    return Face.from_box((x, y, side, side))


def _background(candidates: list[Face], known: list[Face], most: float = 0.25) -> list[Face]:
    boxes = np.array([face.box for face in known])
    return [face for face in candidates if overlap(face.box, boxes).max(initial=0) < most]
