"""What the finder's learned parts see of a face: maps of edge direction in an aligned crop."""

import cv2
import numpy as np

from ..faces.alignment import aligned_crop
from ..faces.face import Face
from ..lfhog import gradients, histograms

_CROP, _CELLS, _DIRECTIONS = 64, 16, 12
FEATURES = _CELLS * _CELLS * _DIRECTIONS
"""The length of a row of `appearance`."""
_CENTER_DROP = 0.35  # How far below the eyes a crop's centre lies, in eye distances.
_INNER = np.s_[18:46, 18:46]  # The part of a crop that is all face.
_TONE_RANGE = 3.0  # In standard deviations of that part. Tones beyond it are compressed.
_FAINTEST = 0.004  # The least such deviation, on the scale of a search picture.
_CONTRAST_FLOOR = 0.3  # Of the crop's mean edge strength; keeps plain skin from being amplified.


def appearance(picture: np.ndarray, faces: list[Face], zoom: int) -> np.ndarray:
    """Return a row of `FEATURES` for each face, from a crop in which its eyes are `zoom` px apart.

    These are histograms of oriented gradients (Dalal and Triggs, 2005), smoothed and divided by
    the local contrast. First the face's own tones are stretched and all others compressed (as by
    Tan and Triggs, 2010), so that a bright wall does not drown a dark face.
    """
    features = np.empty((len(faces), _CELLS, _CELLS, _DIRECTIONS), np.float32)
    eye_row = (_CROP - 1) / 2 - _CENTER_DROP * zoom
    for maps, face in zip(features, faces, strict=True):
        crop = aligned_crop(picture, face, _CROP, eye_distance=zoom, eye_row=eye_row)
        mean, deviation = (value.item() for value in cv2.meanStdDev(crop[_INNER]))
        crop = np.tanh((crop - mean) / (_TONE_RANGE * (deviation + _FAINTEST)))
        maps[:] = cv2.pyrDown(histograms(gradients(crop), 2, 1, _DIRECTIONS))
        strength = cv2.GaussianBlur(maps.sum(axis=2), (0, 0), 2)
        maps /= (strength + _CONTRAST_FLOOR * strength.mean() + 1e-3)[..., None]
    return np.sqrt(features).reshape(len(faces), FEATURES)


def mirrored(features: np.ndarray) -> np.ndarray:
    """Return the `appearance` of the same crops with left and right swapped."""
    maps = features.reshape(len(features), _CELLS, _CELLS, _DIRECTIONS)
    mirror_directions = (_DIRECTIONS // 2 - 1 - np.arange(_DIRECTIONS)) % _DIRECTIONS
    return maps[:, :, ::-1, mirror_directions].reshape(features.shape)
