"""The surfaces that heads and attacks are made of, and the raster that they are drawn on.

Places are in millimetres on a life-size face: x to the right and y downwards from the point
between the eyes, and depth towards the camera. Depth maps are sampled at `X`, `Y`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from ..faces.face import Face, Region
from ..faces.head import AXIS, AXIS_STEP, EYES_MM

X, Y = np.meshgrid(np.float32(AXIS * EYES_MM), np.float32(AXIS * EYES_MM))
STEP_MM = float(AXIS_STEP * EYES_MM)


@dataclass(frozen=True)
class Surface:
    """A picture on a `Canvas`, with an outline and a shape."""

    image: np.ndarray
    """Linear light, of shape (rows, cols, 3)."""
    mask: np.ndarray
    """Opacity, of shape (rows, cols)."""
    depth: np.ndarray
    """A depth map."""
    reflection: np.ndarray | None = None
    """Mirrored light, and its change per radian of viewing angle along x and y: (rows, cols, 3)."""


@dataclass(frozen=True)
class Canvas:
    """The part of a scene around one face, sampled more finely than the views are."""

    face: Face
    region: Region
    """In view pixels."""
    oversampling: int
    distance: float
    """From the camera, in the millimetres of a life-size face."""

    @cached_property
    def xy(self) -> tuple[np.ndarray, np.ndarray]:
        """The place of every sample."""
        cols, rows = (np.arange(count, dtype=np.float32) for count in self._size)
        to_mm = EYES_MM * cv2.invertAffineTransform(self._from_face)
        x, y = (a * cols + (b * rows[:, None] + c) for a, b, c in to_mm.tolist())
        return x, y

    def resample(self, values: np.ndarray) -> np.ndarray:
        """Return values that are given at `X`, `Y` at every sample."""
        from_grid = np.array([[AXIS_STEP, 0, AXIS[0]], [0, AXIS_STEP, AXIS[0]], [0, 0, 1]])
        matrix, values = self._from_face @ from_grid, values.astype(np.float32)
        return cv2.warpAffine(values, matrix, self._size, borderMode=cv2.BORDER_REPLICATE)

    def coverage(self, inside: np.ndarray) -> np.ndarray:
        """Return the opacity of a shape, given how many millimetres inside it each sample is."""
        per_millimetre = self.oversampling * self.face.eye_distance / EYES_MM
        return np.clip(inside * per_millimetre + 0.5, 0, 1, dtype=np.float32)

    @property
    def _size(self) -> tuple[int, int]:
        return self.region[2] * self.oversampling, self.region[3] * self.oversampling

    @property
    def _from_face(self) -> np.ndarray:
        """The matrix from face coordinates to samples."""
        matrix = self.face.frame.copy()
        matrix[:, 2] -= self.region[:2]
        return self.oversampling * matrix


def depth_at(depth: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return a depth map's values at places of shape (n, 2)."""
    index = (places.T[::-1] - X[0, 0]) / STEP_MM
    return ndimage.map_coordinates(depth, index, order=1, mode="nearest")


def inside_oval(
    xy: tuple[np.ndarray, np.ndarray],
    center: Sequence[float] | np.ndarray,
    radii: Sequence[float] | np.ndarray,
    squareness: float = 2.0,
) -> np.ndarray:
    """Return about how far inside a superellipse each place is; negative outside it."""
    across = np.abs(xy[0] - float(center[0])) / float(radii[0])
    down = np.abs(xy[1] - float(center[1])) / float(radii[1])
    radius = (across**squareness + down**squareness) ** (1 / squareness)
    return (1 - radius) * float(min(radii))


def inside_rectangle(
    xy: tuple[np.ndarray, np.ndarray], half_width: float, half_height: float, middle: float = 0
) -> np.ndarray:
    """Return how far inside a rectangle each place is; its centre is `middle` below the eyes."""
    return np.minimum(half_width - np.abs(xy[0]), half_height - np.abs(xy[1] - middle))


def photographed(surfaces: Sequence[Surface]) -> Surface:
    """Return one picture of surfaces listed from near to far, with the farthest one's shape."""
    image, mask = surfaces[-1].image, surfaces[-1].mask
    for surface in reversed(surfaces):
        if surface is not surfaces[-1]:
            image = cv2.blendLinear(surface.image, image, surface.mask, 1 - surface.mask)
            mask = np.maximum(mask, surface.mask)
        if surface.reflection is not None:
            image = image + cv2.cvtColor(surface.reflection[..., 0], cv2.COLOR_GRAY2RGB)
    return Surface(image, mask, surfaces[-1].depth)
