"""Heads and sheets before a backdrop, with the parallax that a Lytro would record."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import cv2
import numpy as np

import lightfield as lf

from ..faces.face import Face, Region, Verdict
from ..faces.head import AXIS, AXIS_STEP, FACE_MM
from .heads import depth_at, head_depth
from .portraits import Portrait
from .render import Layer, render
from .sheets import sheet_depth

LENSLET_PITCH = {"f01": 0.014, "illum": 0.020}
"""In millimetres."""
SENSOR_PIXEL = 0.0014
_EARS = np.array([[-1.25, 0.3], [1.25, 0.3]])
_MARGIN = 24


@dataclass(frozen=True)
class Camera:
    """A thin lens before a lenslet array: a lenslet is a pixel, a sensor pixel is a view step."""

    model: str = "illum"
    views: int = 9
    shape: tuple[int, int] = (434, 625)
    focal_length: float = 30.0
    """In millimetres."""
    f_number: float = 2.0
    focus: float = 150.0
    """The width in pixels of a real face at the distance where disparity is zero."""
    blur: float = 0.6
    """The standard deviation of the sharpest point, in pixels."""

    def distance(self, face_width: float) -> float:
        """Return how many millimetres away a real face is if it is this many pixels wide."""
        return self.focal_length * FACE_MM / (face_width * LENSLET_PITCH[self.model])

    def disparity(self, distance: Any) -> Any:
        """Return the disparity of points `distance` millimetres away."""
        gain = self.focal_length * self._baseline / LENSLET_PITCH[self.model]
        return gain * (1 / distance - 1 / self.distance(self.focus))

    @property
    def optics(self) -> lf.Optics:
        """The same geometry as a light field's metadata holds it."""
        lengths = self.focal_length, LENSLET_PITCH[self.model], self._baseline
        focal_length, pixel_size, baseline = (length / 1000 for length in lengths)
        return lf.Optics(focal_length, pixel_size, baseline, self.disparity(np.inf))

    @property
    def _baseline(self) -> float:
        return self.focal_length / self.f_number * SENSOR_PIXEL / LENSLET_PITCH[self.model]


@dataclass(frozen=True)
class Figure:
    """A portrait put in a scene, as a live head or as one of the `ATTACKS`."""

    portrait: Portrait
    center: tuple[float, float]
    """(x, y) of the point between the eyes."""
    width: float
    """Of the face, in pixels."""
    attack: str | None = None
    roll: float = 0.0
    """In degrees."""
    head: str = "scan"
    """The family of head shapes."""
    size: float = 1.0
    """Against a face of 150 mm; a smaller one is nearer for the same `width`."""
    framed: bool = False
    """Show the photograph's own background, as a wall behind a head or a cut-out."""


@dataclass(frozen=True)
class Truth:
    """What a scene really holds at one face."""

    face: Face
    figure: Figure
    distance: float
    """To the nose, in millimetres."""
    nose_disparity: float
    ear_disparity: float
    """The mean of both sides, 1.25 eye distances from the middle."""

    @property
    def label(self) -> Verdict:
        """``"live"`` or ``"spoof"``."""
        return "spoof" if self.figure.attack else "live"


@dataclass(frozen=True)
class Scene:
    """A simulated light field and the truth about its faces."""

    field: lf.LightField
    truths: list[Truth]
    camera: Camera

    @property
    def faces(self) -> list[Face]:
        """The true faces, with the true verdicts."""
        return [replace(truth.face, verdict=truth.label) for truth in self.truths]


def compose(
    camera: Camera, figures: Sequence[Figure], backdrop: np.ndarray, rng: np.random.Generator
) -> Scene:
    """Render figures before a linear RGB backdrop, free of noise."""
    fine = 2 if camera.views > 1 else 1
    layers: list[tuple[float, Layer]] = []
    truths = []
    for figure in figures:
        stage = _Stage(camera, figure, fine)
        if figure.attack:
            depth = sheet_depth(figure.attack, rng)
        else:
            depth = head_depth(figure.portrait, figure.head, rng)
        layers += _surfaces(stage, depth, rng)
        places = np.vstack([figure.portrait.face.to_face(figure.portrait.points[2]), _EARS])
        nose, *ears = stage.disparity(depth_at(depth, places))
        truths.append(Truth(stage.face, figure, stage.distance, float(nose), float(np.mean(ears))))

    farthest = max((truth.distance for truth in truths), default=camera.distance(camera.focus))
    behind = camera.disparity(farthest + 600 / rng.uniform(0.05, 1))
    ordered = [layer for _, layer in sorted(layers, key=lambda entry: entry[0])]
    views = render([*ordered, _backdrop(camera, backdrop, behind)], camera.views, camera.shape)
    metadata = {"simulated": True, "optics": asdict(camera.optics)}
    return Scene(lf.LightField(views, metadata=metadata), truths, camera)


class _Stage:
    """Carries pictures and depth maps from a portrait's coordinates into the scene's."""

    def __init__(self, camera: Camera, figure: Figure, fine: int) -> None:
        self.camera, self.figure, self.fine = camera, figure, fine
        own = figure.portrait.face
        self.scale = figure.width / own.box[2]
        turn = np.degrees(np.arctan2(own.frame[1, 0], own.frame[0, 0])) - figure.roll
        self.matrix = cv2.getRotationMatrix2D(tuple(own.frame[:, 2]), turn, self.scale)
        self.matrix[:, 2] += np.subtract(figure.center, own.frame[:, 2])
        self.face = Face.from_eyes(*map(tuple, self._to_scene(figure.portrait.points[:3])))
        self.distance = camera.distance(figure.width) * figure.size

    def disparity(self, depth: np.ndarray) -> np.ndarray:
        return self.camera.disparity(self.distance - np.minimum(depth, 150) * self.figure.size)

    def layer(self, image: np.ndarray, mask: np.ndarray, depth: np.ndarray) -> tuple[float, Layer]:
        """Return how far away a part of the photograph is, and that part as a layer."""
        left, top, width, height = self._region()
        size = (width * self.fine, height * self.fine)
        to_layer = self.fine * np.array([[1, 0, -left], [0, 1, -top]], float)

        middle = depth[len(AXIS) // 2, len(AXIS) // 2]
        sigma = _blur(self.camera, float(self.disparity(middle))) / self.scale
        picture = cv2.GaussianBlur(np.dstack([image * mask[..., None], mask]), (0, 0), sigma)
        matrix = to_layer @ np.vstack([self.matrix, [0, 0, 1]])
        samples = np.empty((*size[::-1], 5), np.float32)
        samples[..., :4] = cv2.warpAffine(picture, matrix, size, flags=cv2.INTER_CUBIC)

        from_axis = np.array([[AXIS_STEP, 0, AXIS[0]], [0, AXIS_STEP, AXIS[0]], [0, 0, 1]])
        matrix = to_layer @ np.vstack([self.face.frame @ from_axis, [0, 0, 1]])
        disparity = self.disparity(depth).astype(np.float32)
        samples[..., 4] = cv2.warpAffine(disparity, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        return self.distance - middle, Layer(samples, (left, top), self.fine)

    def _region(self) -> Region:
        rows, cols = self.figure.portrait.mask.shape
        corners = self._to_scene(np.array([[0, 0], [cols, 0], [0, rows], [cols, rows]]))
        limit = self.camera.shape[::-1]
        low = np.clip(corners.min(axis=0), 0, limit).astype(int) - _MARGIN
        high = np.clip(corners.max(axis=0), 0, limit).astype(int) + _MARGIN
        left, top, width, height = (int(value) for value in (*low, *(high - low)))
        return left, top, width, height

    def _to_scene(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix[:, :2].T + self.matrix[:, 2]


def _surfaces(
    stage: _Stage, depth: np.ndarray, rng: np.random.Generator
) -> list[tuple[float, Layer]]:
    """Return the layers of one figure. The face's own pixels are the same whatever it is."""
    figure = stage.figure
    image, mask = figure.portrait.image, figure.portrait.mask
    x, y = figure.portrait.face.coordinates((0, 0, mask.shape[1], mask.shape[0]))
    pixels = figure.portrait.face.eye_distance

    def rectangle(half_width: float, half_height: float, middle: float = 0) -> np.ndarray:
        inside = np.minimum(half_width - np.abs(x), half_height - np.abs(y - middle))
        return np.clip(inside * pixels + 0.5, 0, 1, dtype=np.float32)

    paper = rectangle(2.3, 2.4)
    if figure.attack not in (None, "cutout", "held"):
        if figure.attack == "screen":
            image = image * rectangle(2.1, 2.1)[..., None]
        return [stage.layer(image, paper, depth)]

    mask = mask * ((np.abs(x) < 2.3) | (y > 1.5))
    if figure.attack == "held":
        body = head_depth(figure.portrait, figure.head, rng) + depth.min(initial=0).clip(-90) - 40
        patch = rectangle(rng.uniform(1.1, 1.5), rng.uniform(1.5, 1.9), 0.3)
        layers = [stage.layer(image, patch, depth)]
        layers.append(stage.layer(image, mask, body))
    else:
        layers = [stage.layer(image, mask, depth)]
    if figure.framed:
        wall = np.full_like(depth, -rng.uniform(300, 550))
        seen = 1 - mask[..., None]
        shade = (image * seen).sum(axis=(0, 1)) / (seen.sum() + 1)
        layers.append(stage.layer(image * seen + shade * (1 - seen), paper, wall))
    return layers


def _backdrop(camera: Camera, picture: np.ndarray, disparity: float) -> Layer:
    rows, cols = (side + 2 * _MARGIN for side in camera.shape)
    picture = cv2.resize(picture, (cols, rows), interpolation=cv2.INTER_AREA)
    samples = np.full((rows, cols, 5), [0, 0, 0, 1, disparity], np.float32)
    samples[..., :3] = cv2.GaussianBlur(picture, (0, 0), _blur(camera, disparity))
    return Layer(samples, (-_MARGIN, -_MARGIN), 1)


def _blur(camera: Camera, disparity: float) -> float:
    """Each view gathers light over one view step, which blurs what is out of focus."""
    return float(np.hypot(camera.blur, disparity / np.sqrt(12)))
