"""The samples that a photograph's detail comes from, in one form for raw frames and for views."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..color import to_grey
from ..decoding import SensorSamples
from ..field import LightField


class Lenses(NamedTuple):
    """A band of a lenslet image. A pixel's aperture position is ``(pixel - center) @ axes``."""

    light: np.ndarray
    """Of shape (rows, cols); NaN where there is none."""
    weights: np.ndarray
    """Of the same shape."""
    colors: np.ndarray
    """The channel measured at ``[row % 2, col % 2]``."""
    centers: np.ndarray
    """Each lens's ``(x, y)`` in `light`."""
    places: np.ndarray
    """Its ``(x, y)`` in a view."""
    axes: np.ndarray
    radii: tuple[np.float32, np.float32]
    """Half the width and height of a lens's image."""


class Rays(Protocol):
    """A source of samples."""

    @property
    def count(self) -> int:
        """How many lenses there are."""

    def band(self, start: int, stop: int) -> Lenses:
        """Return some consecutive lenses."""

    def measured(self, picture: np.ndarray) -> np.ndarray:
        """Return a linear sRGB picture in the channels that the samples measure."""


@dataclass(frozen=True)
class SensorRays:
    """The pixels of a raw frame. Of a frame that is already in colour, only the green ones."""

    samples: SensorSamples

    @property
    def count(self) -> int:
        return len(self.samples.centers)

    def band(self, start: int, stop: int) -> Lenses:
        samples = self.samples
        plane, radius = len(samples.colors) // 2, np.float32(samples.radius)
        centers = samples.centers[start:stop]
        top = 2 * int(max(centers[:, 1].min() - radius, 0) // 2)  # Even, to keep the colours.
        bottom = min(int(centers[:, 1].max() + radius) + 1, samples.raw.capture.height)
        return Lenses(
            np.ascontiguousarray(samples.light(top, bottom, plane), np.float32),
            np.ascontiguousarray(samples.illumination(top, bottom, plane), np.float32),
            np.ascontiguousarray(samples.colors[plane], np.intp),
            centers - np.array([0, top], np.float32),
            samples.places[start:stop],
            np.ascontiguousarray(samples.view_axes, np.float32),
            (radius, radius),
        )

    def measured(self, picture: np.ndarray) -> np.ndarray:
        inverse = np.linalg.pinv(self.samples.color_matrix).astype(np.float32)
        return (picture.reshape(-1, len(inverse)) @ inverse.T).reshape(picture.shape)


@dataclass(frozen=True)
class ViewRays:
    """The luminance of a decoded field, with each pixel's views taken as one lens."""

    field: LightField

    @property
    def count(self) -> int:
        return self.field.shape[2] * self.field.shape[3]

    def band(self, start: int, stop: int) -> Lenses:
        view_rows, view_cols, _, cols, _ = self.field.shape
        y, x = np.divmod(np.arange(start, stop), cols)
        rows = slice(y[0], y[-1] + 1)

        def as_lenslets(views: np.ndarray) -> np.ndarray:
            return views.transpose(2, 0, 3, 1).copy().reshape(-1, cols * view_cols)

        centers = [(x + 0.5) * view_cols - 0.5, (y - y[0] + 0.5) * view_rows - 0.5]
        return Lenses(
            as_lenslets(to_grey(self.field.views[:, :, rows])),
            as_lenslets(self.field.weights[:, :, rows]),
            np.zeros((2, 2), np.intp),
            np.column_stack(centers).astype(np.float32),
            np.column_stack([x, y]).astype(np.float32),
            np.eye(2, dtype=np.float32),
            (np.float32(view_cols / 2), np.float32(view_rows / 2)),
        )

    def measured(self, picture: np.ndarray) -> np.ndarray:
        return to_grey(picture)[..., None]
