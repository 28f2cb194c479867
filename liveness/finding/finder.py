"""Finding faces: a dense scan proposes windows, landmarks align them, and a check confirms them."""

import functools
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from lightfield.compiled import one_blas_thread

from ..faces.face import BOX_DROP, FACE_WIDTH, Box, Face
from ..lfhog import Layout, overlap, scan_pyramid, suppress
from ..storage import ModelFile, shipped_arrays
from .appearance import appearance, mirrored
from .picture import Searchable, search_picture

FLAT = Layout(theta_bins=1)
"""LFHoG with dz left out, since a window has no nose plane until a face is found in it."""
ROLLS = np.radians([0, -26, 26])
"""The dense scan has a template for each of these rolls of a face."""
STAGE_ZOOMS = (20, 20, 27, 36, 42)
"""The eye distance in the 64 px crop of each stage of the landmark regressor."""
SCREEN_ZOOM, CHECK_ZOOM = 20, 23
"""The same for the networks that judge a face before and after it is aligned."""
SMALLEST_FACE = 48

_WORTH_ALIGNING, _SURE = -5.0, 2.0  # Log odds, from the first and the second network.
_SAME_LANDMARKS, _VOTE_WEIGHT = 0.05, 4.0  # In eye distances; fitted on the dev split.
_LEAST_PROPOSALS, _PIXELS_PER_PROPOSAL = 20, 4000
_SAME_WINDOW, _SAME_FACE, _FITS_THE_BOX = 0.5, 0.45, 0.2  # Overlaps.
# On background the regressor can say anything; these keep its eyes apart and in order.
_LEAST_LANDMARKS = np.array([[-1.2, -1], [0.1, -1], [-1, -1]])
_MOST_LANDMARKS = np.array([[-0.1, 1], [1.2, 1], [1, 1.5]])


@dataclass(frozen=True)
class FaceFinder:
    """The learned parts of face finding. Each matrix has its bias in its last column."""

    templates: np.ndarray
    """A linear SVM for each of the `ROLLS`, offset so that windows above zero are worth a look."""
    stages: np.ndarray
    """Per stage, from `appearance` to the landmarks in face coordinates."""
    screen_hidden: np.ndarray
    screen_output: np.ndarray
    """The two layers of the network that discards most proposals."""
    check_hidden: np.ndarray
    check_output: np.ndarray
    """The two layers of the network that confirms an aligned face."""

    def find(self, picture: np.ndarray, *, scale_step: float = 0.7, stride: int = 4) -> list[Face]:
        """Return the faces in a `search_picture`, from left to right."""
        faces = self.propose(picture, scale_step, stride)
        for stage, zoom in zip(self.stages, STAGE_ZOOMS, strict=True):
            features = appearance(picture, faces, zoom)
            if zoom == SCREEN_ZOOM:  # The first stages' crops also serve to discard background.
                likely = self.may_be_faces(features)
                faces, features = list(compress(faces, likely)), features[likely]
            faces = moved(faces, _linear(stage, features))
        odds = self.check(picture, faces) + _VOTE_WEIGHT * np.log(_votes(faces))
        boxes = np.reshape([face.box for face in faces], (-1, 4))
        kept = suppress(boxes, odds, _SAME_FACE, limit=len(faces), of_smaller=True)
        found = [faces[i] for i in kept if odds[i] > _SURE and _in_view(faces[i], picture.shape)]
        # The last stage is worth repeating for the few that are left: glasses slow it down.
        found = moved(found, _linear(self.stages[-1], appearance(picture, found, STAGE_ZOOMS[-1])))
        return sorted(found, key=lambda face: face.box[0])

    def propose(self, picture: np.ndarray, scale_step: float = 0.7, stride: int = 4) -> list[Face]:
        """Return the most face-like windows of the pyramid, each rolled as its best template is."""
        weights, biases = self.templates[:, :-1], self.templates[:, -1]
        layout = replace(FLAT, stride=stride)
        boxes, scores = scan_pyramid(picture, None, weights, layout, scale_step)
        likely = (scores + biases > 0).any(axis=1)
        boxes, scores = boxes[likely], scores[likely] + biases
        limit = _LEAST_PROPOSALS + picture.size // _PIXELS_PER_PROPOSAL
        kept = suppress(boxes, scores.max(axis=1), _SAME_WINDOW, limit=limit)
        return [rolled_in_box(boxes[i].tolist(), ROLLS[scores[i].argmax()]) for i in kept]

    def may_be_faces(self, features: np.ndarray) -> np.ndarray:
        """Say which roughly placed windows are worth aligning, given their `appearance`."""
        return _network(self.screen_hidden, self.screen_output, features) > _WORTH_ALIGNING

    def align(self, picture: np.ndarray, faces: list[Face]) -> list[Face]:
        """Move each face onto the eyes and nose near it.

        This is the supervised descent method of Xiong and De la Torre (2013): each stage is a
        linear map from what the current crop shows to where the landmarks are in it.
        """
        for stage, zoom in zip(self.stages, STAGE_ZOOMS, strict=False):
            faces = moved(faces, _linear(stage, appearance(picture, faces, zoom)))
        return faces

    def check(self, picture: np.ndarray, faces: list[Face]) -> np.ndarray:
        """Return the log odds that each aligned face is one: the mean over it and its mirror."""
        features = appearance(picture, faces, CHECK_ZOOM)
        layers = self.check_hidden, self.check_output
        return (_network(*layers, features) + _network(*layers, mirrored(features))) / 2

    def to_file(self) -> ModelFile:
        """Return the model as it is stored."""
        return ModelFile.compact("finder", vars(self))


@functools.cache
def shipped_finder() -> FaceFinder:
    """Return the finder that comes with the package."""
    return FaceFinder(**shipped_arrays("finder"))


def find_faces(source: Searchable, *, scale_step: float = 0.7, stride: int = 4) -> list[Face]:
    """Return the faces in a light field, a focal stack or a linear image, not yet judged.

    Faces of 60 px and more are found if they turn by up to 30 degrees and roll by up to 35.

    Examples
    --------
    >>> import skimage.data
    >>> import lightfield as lf
    >>> from liveness import find_faces
    >>> len(find_faces(lf.color.from_srgb(skimage.data.astronaut())))
    1
    """
    with one_blas_thread():
        return shipped_finder().find(search_picture(source), scale_step=scale_step, stride=stride)


def face_in_box(source: Searchable, box: Box) -> Face:
    """Return the face that a box roughly surrounds, with its landmarks.

    Examples
    --------
    >>> import skimage.data
    >>> import lightfield as lf
    >>> from liveness.finding import face_in_box
    >>> face = face_in_box(lf.color.from_srgb(skimage.data.astronaut()), (170, 60, 110, 120))
    >>> round(face.eye_distance, -1)
    40.0
    """
    picture, finder = search_picture(source), shipped_finder()
    found = finder.find(picture)
    shares = overlap(box, np.array([face.box for face in found]))
    if shares.max(initial=0) > _FITS_THE_BOX:
        return found[shares.argmax()]
    return finder.align(picture, [Face.from_box(box)])[0]


def rolled_in_box(box: Box, roll: float) -> Face:
    """Return the face that fills a square box when it is rolled by `roll` radians."""
    x, y, side, _ = box
    across = side / FACE_WIDTH * np.array([np.cos(roll), np.sin(roll)])
    down = np.array([-across[1], across[0]])
    between_eyes = np.array([x, y]) + side / 2 - BOX_DROP * down
    return Face.from_eyes(tuple(between_eyes - across / 2), tuple(between_eyes + across / 2))


def moved(faces: list[Face], landmarks: np.ndarray) -> list[Face]:
    """Return the faces whose landmarks, in the given ones' coordinates, are the rows (n, 6)."""
    points = landmarks.reshape(-1, 3, 2).clip(_LEAST_LANDMARKS, _MOST_LANDMARKS)
    return [
        Face.from_eyes(*(own @ face.frame[:, :2].T + face.frame[:, 2]).tolist())
        for face, own in zip(faces, points, strict=True)
    ]


def _linear(matrix: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ matrix[:, :-1].T + matrix[:, -1]


def _network(hidden: np.ndarray, output: np.ndarray, features: np.ndarray) -> np.ndarray:
    return _linear(output, np.maximum(_linear(hidden, features), 0))[:, 0]


def _votes(faces: list[Face]) -> np.ndarray:
    """Count for each face those that were aligned to the same landmarks, itself included.

    Several windows lead to a real face, whereas on background each goes its own way.
    """
    points = np.reshape([list(face.landmarks.values()) for face in faces], (-1, 3, 2))
    apart = np.linalg.norm(points[:, None] - points, axis=3).mean(axis=2)
    reach = _SAME_LANDMARKS * np.array([face.eye_distance for face in faces])
    return (apart < reach[:, None]).sum(axis=1)


def _in_view(face: Face, shape: tuple[int, ...]) -> bool:
    points = np.array(list(face.landmarks.values()))
    return face.box[2] >= SMALLEST_FACE and bool(((points >= 0) & (points < shape[::-1])).all())
