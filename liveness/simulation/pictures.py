"""Single pictures with known landmarks: what the face finder learns from."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import skimage.data

import lightfield as lf

from ..faces.face import Face
from ..finding import search_picture
from .backdrops import any_picture, random_crop
from .corpus import Corpus
from .recipe import Recipe

# Photographs without people that scikit-image installs; all are CC0 or in the public domain.
_THINGS = ("brick", "chelsea", "coffee", "coins", "grass", "gravel", "page", "rocket", "text")
_SHAPE = (256, 384)


def finder_examples(
    recipe: Recipe, assets: lf.files.PathLike, count: int
) -> Iterator[tuple[np.ndarray, list[Face]]]:
    """Yield `count` scenes of a recipe's people, and as many pictures without a face.

    Each is mirrored, stretched, blurred and changed in contrast at random.
    """
    flat = replace(recipe, scenes=2 * count, views=(1,), decoded=0, roll=22, face_size=(52, 170))
    roomy = Corpus(replace(flat, frame=_SHAPE), assets)
    close = Corpus(replace(flat, faces=(1,), face_size=(60, 500)), assets)
    rng = np.random.default_rng(recipe.seed)
    for index in range(count):
        is_close = rng.random() < 0.35
        scene = (close if is_close else roomy)[2 * index]
        image, faces = scene.field.center_view, scene.faces
        if is_close and rng.random() < 0.7:
            image, faces = _cut_close(image, faces[0], rng)
        yield _varied(image, faces, rng)
    things = [lf.color.from_srgb(getattr(skimage.data, name)()) for name in _THINGS]
    for index in range(count):
        if index % 3 == 0:
            picture, angle = things[rng.integers(len(things))], rng.uniform(0, 360)
        elif index % 3 == 1 and roomy.backdrops:
            picture, angle = any_picture(roomy.backdrops, rng), rng.uniform(0, 360)
        else:  # Hair, clothes and skin, with the face too far from upright to count as one.
            picture, angle = any_picture(roomy.people, rng), rng.uniform(90, 270)
        yield _varied(random_crop(picture, _SHAPE, angle, rng.uniform(0.6, 2), rng), [], rng)


def _cut_close(
    image: np.ndarray, face: Face, rng: np.random.Generator
) -> tuple[np.ndarray, list[Face]]:
    """Cut each side of a picture near the face's box, as tight face crops are."""
    x, y, side, _ = face.box
    edges = np.array([x, y, x + side, y + side]) + side * rng.uniform(-0.1, 0.13, 4) * [
        1,
        1,
        -1,
        -1,
    ]
    left, top, right, bottom = edges.clip(0).astype(int)
    points = np.array(list(face.landmarks.values())) - (left, top)
    return image[top:bottom, left:right], [Face.from_eyes(*points.tolist())]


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
