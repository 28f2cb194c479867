"""What the finder's learned parts see of a face: maps of edge direction in an aligned crop."""

import math

import cv2
import numpy as np

from lightfield.compiled import in_bands

from ..faces.alignment import aligned_crop
from ..faces.face import Face
from ..lfhog import gradients, histograms

_CROP, _CELLS, _DIRECTIONS = 64, 16, 12
FEATURES = _CELLS * _CELLS * _DIRECTIONS
"""The length of a row of `appearance`."""
_CENTER_DROP = 0.35  # How far below the eyes a crop's centre lies, in eye distances.
_INNER = slice(18, 46)  # The part of a crop that is all face.
_TONE_RANGE = 3.0  # In standard deviations of that part. Tones beyond it are compressed.
_FAINTEST = 0.004  # The least such deviation, on the scale of a search picture.
_CONTRAST_FLOOR = 0.3  # Of the crop's mean edge strength; keeps plain skin from being amplified.
_BATCH = 8
# Filters along one axis, as matrices: a step down a Gaussian pyramid, and a Gaussian blur.
_HALVE = cv2.filter2D(np.eye(2 * _CELLS, dtype=np.float32), -1, np.c_[[1, 4, 6, 4, 1]] / 16)[::2]
_SMOOTH = cv2.filter2D(np.eye(_CELLS, dtype=np.float32), -1, cv2.getGaussianKernel(17, 2))


def appearance(picture: np.ndarray, faces: list[Face], zoom: int) -> np.ndarray:
    """Return a row of `FEATURES` for each face, from a crop in which its eyes are `zoom` px apart.

    These are histograms of oriented gradients (Dalal and Triggs, 2005), smoothed and divided by
    the local contrast. First the face's own tones are stretched and all others compressed (as by
    Tan and Triggs, 2010), so that a bright wall does not drown a dark face.
    """
    features = np.empty((len(faces), FEATURES), np.float32)
    eye_row = (_CROP - 1) / 2 - _CENTER_DROP * zoom

    def describe(start: int, stop: int) -> None:
        for index in range(start, stop):
            batch = slice(index * _BATCH, (index + 1) * _BATCH)
            crops = [
                aligned_crop(picture, face, _CROP, eye_distance=zoom, eye_row=eye_row)
                for face in faces[batch]
            ]
            features[batch] = _normalized(_edge_maps(_tone_mapped(np.array(crops))))

    in_bands(describe, math.ceil(len(faces) / _BATCH))
    return features


def mirrored(features: np.ndarray) -> np.ndarray:
    """Return the `appearance` of the same crops with left and right swapped."""
    maps = features.reshape(len(features), _CELLS, _CELLS, _DIRECTIONS)
    mirror_directions = (_DIRECTIONS // 2 - 1 - np.arange(_DIRECTIONS)) % _DIRECTIONS
    return maps[:, :, ::-1, mirror_directions].reshape(features.shape)


def _tone_mapped(crops: np.ndarray) -> np.ndarray:
    inner = crops[:, _INNER, _INNER]
    mean, deviation = inner.mean(axis=(1, 2), keepdims=True), inner.std(axis=(1, 2), keepdims=True)
    return np.tanh((crops - mean) / (_TONE_RANGE * (deviation + _FAINTEST)))


def _edge_maps(crops: np.ndarray) -> np.ndarray:
    """Return smooth histograms of edge direction, of shape (crops, cells, cells, directions)."""
    gradient = gradients(crops.reshape(-1, _CROP))  # One tall picture is quicker than many.
    gradient[1, ::_CROP] = gradient[1, _CROP - 1 :: _CROP] = 0  # The seams between the crops.
    fine = histograms(gradient, 2, 1, _DIRECTIONS).reshape(len(crops), _CROP // 2, -1)
    halved = (_HALVE @ fine).reshape(len(crops), _CELLS, _CROP // 2, _DIRECTIONS)
    return _HALVE @ halved


def _normalized(maps: np.ndarray) -> np.ndarray:
    """Return the roots of edge maps over their local strength, as a row for each crop."""
    strength = _SMOOTH @ maps.sum(axis=3) @ _SMOOTH.T
    strength += _CONTRAST_FLOOR * strength.mean(axis=(1, 2), keepdims=True) + 1e-3
    return np.sqrt(maps / strength[..., None]).reshape(len(maps), FEATURES)
