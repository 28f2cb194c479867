"""Finding faces: a dense scan proposes windows, landmarks align them, and a check confirms them."""

import functools
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..faces.alignment import aligned_crop
from ..faces.face import Box, Face
from ..lfhog import Layout, gradients, histograms, overlap, scan_pyramid, suppress
from ..storage import ModelFile, shipped_arrays
from .picture import Searchable, search_picture

FLAT = Layout(theta_bins=1)
"""LFHoG with dz left out, since a window has no nose plane until a face is found in it."""
STAGES = (20, 27, 36, 42)
"""The eye distance in the 64 px crop of each stage of the landmark regressor."""
CHECK = 23
"""The same for the crop that confirms a face."""
SMALLEST_FACE = 48
_SURE = 2.0  # Log odds.
_PIXELS_PER_PROPOSAL = 4000
# On background the regressor can say anything; these keep its eyes apart and in order.
_LANDMARK_LIMITS = np.array([[[-1.2, -1], [0.1, -1], [-1, -1]], [[-0.1, 1], [1.2, 1], [1, 1.5]]])


@dataclass(frozen=True)
class FaceFinder:
    """The learned parts of face finding. Each matrix has its bias in its last column."""

    window: np.ndarray
    """The linear SVM of the dense scan, offset so that windows above zero are worth a look."""
    stages: np.ndarray
    """Per stage, from `appearance` to the landmarks in face coordinates."""
    hidden: np.ndarray
    output: np.ndarray
    """The two layers of the network that confirms an aligned face."""

    def find(self, picture: np.ndarray, *, scale_step: float = 0.7, stride: int = 4) -> list[Face]:
        """Return the faces in a `search_picture`, from left to right."""
        faces = self.align(picture, self.propose(picture, scale_step, stride), STAGES[:2])
        faces = [
            face for face, odds in zip(faces, self.check(picture, faces), strict=True) if odds > -6
        ]
        faces = self.align(picture, faces)
        odds = self.check(picture, faces)
        boxes = np.reshape([face.box for face in faces], (-1, 4))
        kept = suppress(boxes, odds, 0.45, limit=len(faces), of_smaller=True)
        found = [faces[i] for i in kept if odds[i] > _SURE and _in_view(faces[i], picture.shape)]
        return sorted(found, key=lambda face: face.box[0])

    def propose(self, picture: np.ndarray, scale_step: float = 0.7, stride: int = 4) -> list[Face]:
        """Return the most face-like windows of the pyramid."""
        layout = replace(FLAT, stride=stride)
        boxes, scores = scan_pyramid(picture, None, self.window[:, :-1], layout, scale_step)
        likely = scores[:, 0] + self.window[0, -1] > 0
        boxes, limit = boxes[likely], 20 + picture.size // _PIXELS_PER_PROPOSAL
        kept = suppress(boxes, scores[likely, 0], 0.5, limit=limit)
        return [Face.from_box(box) for box in boxes[kept].tolist()]

    def align(
        self, picture: np.ndarray, faces: list[Face], zooms: tuple[int, ...] = STAGES
    ) -> list[Face]:
        """Move each face onto the eyes and nose near it, by the first ``len(zooms)`` stages."""
        for stage, zoom in zip(self.stages, zooms, strict=False):
            faces = moved(faces, _linear(stage, appearance(picture, faces, zoom)))
        return faces

    def check(self, picture: np.ndarray, faces: list[Face]) -> np.ndarray:
        """Return the log odds that each aligned face is one."""
        hidden = _linear(self.hidden, appearance(picture, faces, CHECK))
        return _linear(self.output, hidden.clip(0))[:, 0]

    def to_file(self) -> ModelFile:
        """Return the model as it is stored."""
        return ModelFile.compact("finder", vars(self))


@functools.cache
def shipped_finder() -> FaceFinder:
    """Return the finder that comes with the package."""
    return FaceFinder(**shipped_arrays("finder"))


def find_faces(source: Searchable, *, scale_step: float = 0.7, stride: int = 4) -> list[Face]:
    """Return the faces in a light field, a focal stack or a linear image, not yet judged.

    Faces of 60 px and more are found if they look towards the camera and roll by up to 15 degrees.
    """
    return shipped_finder().find(search_picture(source), scale_step=scale_step, stride=stride)


def face_in_box(source: Searchable, box: Box) -> Face:
    """Return the face that a box roughly surrounds, with its landmarks."""
    picture, finder = search_picture(source), shipped_finder()
    found = finder.find(picture)
    shares = overlap(box, np.array([face.box for face in found]))
    if shares.max(initial=0) > 0.2:
        return found[shares.argmax()]
    return finder.align(picture, [Face.from_box(box)])[0]


def appearance(picture: np.ndarray, faces: list[Face], zoom: int) -> np.ndarray:
    """Return smooth, contrast-normalised maps of edge direction for each face's aligned crop."""
    features = np.empty((len(faces), 16, 16, 12), np.float32)
    for maps, face in zip(features, faces, strict=True):
        crop = aligned_crop(picture, face, 64, eye_distance=zoom, eye_row=31.5 - 0.35 * zoom)
        maps[:] = cv2.pyrDown(histograms(gradients(crop), 2, 1, 12))
        strength = cv2.GaussianBlur(maps.sum(axis=2), (0, 0), 2)
        maps /= (strength + 0.3 * strength.mean() + 1e-4)[..., None]
    return np.sqrt(features).reshape(len(faces), 16 * 16 * 12)


def moved(faces: list[Face], landmarks: np.ndarray) -> list[Face]:
    """Return the faces whose landmarks, in the given ones' coordinates, are the rows (n, 6)."""
    points = landmarks.reshape(-1, 3, 2).clip(*_LANDMARK_LIMITS)
    return [
        Face.from_eyes(*(own @ face.frame[:, :2].T + face.frame[:, 2]).tolist())
        for face, own in zip(faces, points, strict=True)
    ]


def _linear(matrix: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ matrix[:, :-1].T + matrix[:, -1]


def _in_view(face: Face, shape: tuple[int, ...]) -> bool:
    points = np.array(list(face.landmarks.values()))
    return face.box[2] >= SMALLEST_FACE and bool(((points >= 0) & (points < shape[::-1])).all())
