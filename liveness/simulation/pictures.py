"""Single pictures with known landmarks: what the face finder learns from."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import skimage.data

import lightfield as lf

from ..face import Face
from ..finding import search_picture
from .corpus import Corpus
from .recipe import Recipe

# Photographs without people that scikit-image installs; all are CC0 or in the public domain.
_THINGS = ("brick", "chelsea", "coffee", "coins", "grass", "gravel", "page", "rocket", "text")


def finder_examples(
    recipe: Recipe, assets: lf.files.PathLike, count: int
) -> Iterator[tuple[np.ndarray, list[Face]]]:
    """Yield `count` scenes of a recipe's people, and a tenth as many pictures of things.

    Each is mirrored, stretched, blurred and changed in contrast at random.
    """
    flat = replace(recipe, scenes=2 * count, views=(1,), decoded=0, roll=22, face_size=(52, 170))
    roomy, tight = Corpus(replace(flat, frame=(256, 384)), assets), Corpus(flat, assets)
    rng = np.random.default_rng(recipe.seed)
    for index in range(count):
        scene = (tight if rng.random() < 0.25 else roomy)[2 * index]
        yield _varied(scene.field.center_view, [truth.face for truth in scene.truths], rng)
    things = [lf.color.from_srgb(getattr(skimage.data, name)()) for name in _THINGS]
    for index in range(count // 10):
        scale = rng.uniform(0.4, 1)
        thing = np.rot90(things[index % len(things)], rng.integers(4))
        yield _varied(cv2.resize(thing, None, None, scale, scale, cv2.INTER_AREA), [], rng)


def _varied(
    image: np.ndarray, faces: list[Face], rng: np.random.Generator
) -> tuple[np.ndarray, list[Face]]:
    rows, cols = image.shape[:2]
    wide = round(cols * rng.uniform(0.9, 1.12))
    image = cv2.resize(image, (wide, rows), interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.6))
    picture = search_picture(image) ** np.float32(np.exp(rng.normal(0, 0.3)))
    points = np.reshape([list(face.landmarks.values()) for face in faces], (-1, 3, 2))
    points[..., 0] = (points[..., 0] + 0.5) * wide / cols - 0.5
    if rng.random() < 0.5:
        picture = picture[:, ::-1].copy()
        points = points[:, [1, 0, 2]] * [-1, 1] + [wide - 1, 0]
    return picture, [Face.from_eyes(*own) for own in points.tolist()]
