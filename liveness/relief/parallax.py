"""Small differences in disparity over a face, from how its views change with the viewpoint."""

from dataclasses import dataclass

import cv2
import numpy as np

import lightfield as lf

from ..faces.face import Face, Region
from ..faces.head import FACE_MM

LYTRO_STEP = 6.5e-4
"""Pixel size times baseline over focal length, in millimetres: nearly the same on both Lytros."""


@dataclass(frozen=True)
class Parallax:
    """Least-squares evidence about the disparity at each pixel around a face.

    With the views sheared to `plane`, a point that is ``d`` nearer changes from view to view by
    ``d`` times the picture's gradient. The first axis of `change` and `gradient` tells the
    vertical parallax (0) from the horizontal (1).
    """

    face: Face
    region: Region
    plane: float
    image: np.ndarray
    """The grey picture focused on `plane`."""
    change: np.ndarray
    """Change in brightness per view step, over the noise in that change."""
    gradient: np.ndarray
    """Change in brightness per pixel, over the same noise."""
    x: np.ndarray
    y: np.ndarray
    """Face coordinates."""
    per_millimetre: float
    """The disparity that a millimetre of depth makes on a real face of this size."""
    noise_area: float
    """Over how many pixels the noise is correlated."""
    has_depth: bool
    """False when there is one view, or all views are the same."""

    def disparity(self, mask: np.ndarray, axis: int | slice = slice(None)) -> float:
        """Return the disparity that fits best where `mask` is true, or weighted by it."""
        weighted = self.gradient[axis] * mask
        energy = np.vdot(weighted, self.gradient[axis])
        return self.plane + float(np.vdot(weighted, self.change[axis]) / (energy + 1e-3))

    @property
    def nose_disparity(self) -> float:
        """The disparity around the tip of the nose."""
        x, y = self.face.to_face(np.array(self.face.landmarks["nose"])).tolist()
        return self.disparity(np.exp(((self.x - x) ** 2 + (self.y - y) ** 2) / -(2 * 0.14**2)))

    @property
    def inner_face(self) -> np.ndarray:
        """The mask of the part from the brows to the mouth."""
        return np.hypot(self.x / 0.75, self.y - 0.4) < 1


def measure_parallax(field: lf.LightField, face: Face, *, scale: float = 1.3) -> Parallax:
    """Shear a field to a face's plane and measure what parallax is left.

    The measured region is the face's box enlarged `scale` times.
    """
    region = face.region(scale)
    plane = _rough_plane(field, face)
    for _ in range(4):
        sheared = lf.shear(field, plane, region=region)
        parallax = _measure(field, sheared, face, region, plane, max(0.9, face.box[2] / 200))
        plane = parallax.disparity(parallax.inner_face)
        if abs(plane - parallax.plane) * max(field.shape[:2]) < 0.3:
            break
    return parallax


def _rough_plane(field: lf.LightField, face: Face) -> float:
    """Find the face's plane from the middle views, starting with a blur that allows 4 px."""
    left, top, width, height = face.region(0.8)
    middle = tuple(slice(max((n - 3) // 2, 0), (n + 4) // 2) for n in field.shape[:2])
    left, top = min(max(left, 0), field.shape[3] - 1), min(max(top, 0), field.shape[2] - 1)
    crop = field.views[(*middle, slice(top, top + height), slice(left, left + width))]
    near = lf.LightField(lf.color.to_grey(crop))
    region = (left, top, near.shape[3], near.shape[2])
    plane = 0.0
    for sigma in (4, 2, 1.2):
        parallax = _measure(field, lf.shear(near, plane), face, region, plane, sigma)
        plane = float(np.clip(parallax.disparity(parallax.inner_face), plane - 8, plane + 8))
    return plane


def _measure(
    field: lf.LightField,
    sheared: lf.LightField,
    face: Face,
    region: Region,
    plane: float,
    sigma: float,
) -> Parallax:
    terms = np.tensordot(_angular_terms(sheared), sheared.views.reshape(-1, *sheared.shape[2:]), 1)
    image, down, right, curve = _cleanest_grey(terms)

    # A Gaussian and its exact derivative: a mismatch would scale disparity with texture.
    taps = np.arange(-np.ceil(4 * sigma), np.ceil(4 * sigma) + 1)
    bell = np.exp(-0.5 * (taps / sigma) ** 2)
    bell, slope = bell / bell.sum(), bell * taps / (bell @ taps**2)
    smooth, down, right, curve = (
        cv2.sepFilter2D(term, -1, bell, bell) for term in (image, down, right, curve)
    )
    gradient = [cv2.sepFilter2D(image, -1, bell, slope), cv2.sepFilter2D(image, -1, slope, bell)]

    # Views differ in brightness, slowly across the picture. Take that out of both sides.
    reach = max(round(face.box[2] / 5), 9)
    level = _local_mean(smooth, reach)
    floor = 1e-4 * float(np.abs(level).mean()) + 1e-12
    shape = smooth / np.maximum(level, floor)
    down, right, curve, *gradient = (
        term - shape * _local_mean(term, reach) for term in (down, right, curve, *gradient)
    )

    # The curvature over the aperture holds no parallax of the first order, only noise.
    noise = np.sqrt(_local_mean(curve**2, reach).clip(0) + (floor / 4) ** 2)
    x, y = face.coordinates(region)
    rows, cols = (np.arange(region[k], region[k] + region[k + 2]) for k in (1, 0))
    edge = 2 + 2 * sigma + abs(plane) * (max(sheared.shape[:2]) - 1) / 2
    inside = np.outer(
        *(
            (at >= edge) & (at < n - edge)
            for at, n in zip((rows, cols), field.shape[2:4], strict=True)
        )
    )
    weight = inside / noise
    seen = (np.array(sheared.shape[:2]) > 1)[:, None, None]
    change = np.array([down, right])

    optics = field.optics
    step = 1e3 * optics.pixel_size * optics.baseline / optics.focal_length if optics else LYTRO_STEP
    per_millimetre = step * (face.box[2] / FACE_MM) ** 2
    has_depth = abs(plane) > 1e-3 or float(np.abs(change).mean()) > floor / 100
    return Parallax(
        face, region, plane, lf.color.to_grey(terms[0]), change * weight, gradient * weight * seen,
        x, y, per_millimetre, 2 * np.pi * sigma**2, has_depth,
    )  # fmt: skip


def _angular_terms(field: lf.LightField) -> np.ndarray:
    """Return weights over the views for their mean, both slopes, and a curvature.

    The curvature is scaled to hold as much noise as the slopes do.
    """
    du, dv = (offsets.ravel() for offsets in np.meshgrid(*field.view_offsets, indexing="ij"))
    root = np.sqrt(field.view_weights.ravel())
    bend = du * dv if du.any() and dv.any() else du**2 + dv**2
    terms = np.linalg.pinv(np.column_stack([np.ones_like(du), du, dv, bend]) * root[:, None])
    norms = np.linalg.norm(terms, axis=1)
    terms[3] *= norms[1:3].max() / max(norms[3], 1e-9)
    return (terms * root).astype(np.float32)


def _cleanest_grey(terms: np.ndarray) -> np.ndarray:
    """Mix the colours of the angular terms to get the most of the face for the least noise.

    White balance and the colour matrix make some mixtures far noisier than others.
    """
    if terms.shape[3] == 1:
        return terms[..., 0]
    middle = tuple(slice(n // 4, n - n // 4) for n in terms.shape[1:3])
    noise = cv2.blur(terms[3][middle], (3, 3)).reshape(-1, 3).astype(float)
    covariance = noise.T @ noise
    covariance += (0.02 * covariance.trace() + 1e-30) * np.eye(3)
    mix = np.linalg.solve(covariance, np.abs(terms[0][middle]).mean(axis=(0, 1)) + 1e-20).clip(0)
    return np.tensordot(terms, (mix / mix.sum()).astype(np.float32), 1)


def _local_mean(image: np.ndarray, reach: int) -> np.ndarray:
    size = (reach | 1, reach | 1)
    return cv2.blur(cv2.blur(image, size), size)
