"""Where the images of the microlenses lie on the sensor.

Points are ``(x, y)`` in sensor pixels, with pixel centres on whole numbers.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyvander

MAX_DISTORTION = 0.3
"""The largest shift of a lens image from its lattice point along either axis, in pitches."""

_NEIGHBOURHOOD = np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)])


class LensPatches(NamedTuple):
    """The pixels around some lenses. `x`, `y` and `own` have the shape (lenses, pixels)."""

    centers: np.ndarray
    x: np.ndarray
    y: np.ndarray
    own: np.ndarray
    """Whether a pixel is nearer to this lens than to any other."""


@dataclass(frozen=True)
class LensletGrid:
    """A hexagonal or square lattice of lenses, and the shift of each lens's image from it.

    Lens ``(i, j)`` has the lattice point ``origin + i * step + j * row_step``. Its image is centred
    there only if the main lens's exit pupil looks the same from all over the sensor. In an Illum's
    corners the image lies up to two pixels away, which `distortion` describes.

    Attributes
    ----------
    origin : (x, y)
        The lattice point of any one lens.
    step : (x, y)
        To the next lens in a row.
    row_step : (x, y)
        To a lens in the next row: `step` turned by 60 degrees, or by 90 on a square lattice.
    shape : (rows, cols)
        The size of the sensor.
    distortion : tuple of float
        The flattened coefficients ``c[m, n, axis]`` of the shift ``sum(c[m, n] * x**m * y**n)``
        in pixels, where x and y are `field_positions`. Empty for a plain lattice.

    Examples
    --------
    >>> grid = LensletGrid.hexagonal((40, 60), pitch=10, rotation=0, offset=(0, 0))
    >>> round(grid.row_spacing, 2), len(grid.centers())
    (8.66, 27)
    """

    origin: tuple[float, float]
    step: tuple[float, float]
    row_step: tuple[float, float]
    shape: tuple[int, int]
    distortion: tuple[float, ...] = ()

    @classmethod
    def hexagonal(
        cls, shape: tuple[int, int], pitch: float, rotation: float, offset: tuple[float, float]
    ) -> "LensletGrid":
        """Return a regular grid with one lens at `offset` from the middle of the sensor."""
        origin = (shape[1] - 1) / 2 + offset[0], (shape[0] - 1) / 2 + offset[1]
        step, row_step = (
            (pitch * math.cos(angle), pitch * math.sin(angle))
            for angle in (rotation, rotation + math.pi / 3)
        )
        return cls(origin, step, row_step, shape)

    @classmethod
    def from_rows(cls, rows: np.ndarray, shape: tuple[int, ...]) -> "LensletGrid":
        """Return the grid whose `step`, `row_step` and `origin` are the rows of a matrix."""
        step, row_step, origin = map(tuple, rows.tolist())
        return cls(origin, step, row_step, (shape[0], shape[1]))

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> "LensletGrid":
        """Return the grid that `facts` described."""
        names = ("origin", "step", "row_step", "shape", "distortion")
        return cls(*(tuple(facts[name]) for name in names))

    def facts(self) -> dict[str, Any]:
        """Return the grid as plain JSON values."""
        attributes = {name: list(value) for name, value in vars(self).items()}
        return {"pitch": self.pitch, "rotation": self.rotation, **attributes}

    @property
    def pitch(self) -> float:
        """The distance between neighbours in a row, in pixels."""
        return math.hypot(*self.step)

    @property
    def rotation(self) -> float:
        """The angle of the rows in radians, positive when they descend to the right."""
        return math.atan2(self.step[1], self.step[0])

    @property
    def row_spacing(self) -> float:
        """The distance between rows, in pixels. It is also the size of a view's pixels."""
        cell_area = float(np.linalg.det(self.basis))
        return cell_area / self.pitch

    @property
    def stagger(self) -> float:
        """How far each row is displaced from the last, in pitches: 0.5, or 0 if square."""
        along_row = float(np.dot(self.step, self.row_step)) / self.pitch**2
        return round(2 * along_row) / 2

    @property
    def basis(self) -> np.ndarray:
        """`step` and `row_step` as the rows of a matrix."""
        return np.array([self.step, self.row_step])

    @property
    def middle(self) -> np.ndarray:
        """The middle of the sensor."""
        return (np.array(self.shape[::-1]) - 1) / 2

    @property
    def distortion_coefficients(self) -> np.ndarray:
        """`distortion` with the axes (power of x, power of y, direction of the shift)."""
        values = self.distortion or (0.0, 0.0)
        powers = math.isqrt(len(values) // 2)
        return np.reshape(values, (powers, powers, 2))

    def centers(self) -> np.ndarray:
        """Return the centre ``(x, y)`` of every lens image on the sensor, row by row: (n, 2)."""
        corners = self.indices(2 * self.middle * [[0, 0], [1, 0], [0, 1], [1, 1]])
        first, last = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
        i, j = np.meshgrid(np.arange(first[0], last[0] + 1), np.arange(first[1], last[1] + 1))
        centers = self.centers_of(np.column_stack([i.ravel(), j.ravel()]))
        return centers[self.covers(centers, 0)]

    def centers_of(self, indices: np.ndarray) -> np.ndarray:
        """Return the centres of the images of the lenses ``(..., 2)``."""
        points = indices @ self.basis + self.origin
        return points + self.shifts(points) if self.distortion else points

    def indices(self, points: np.ndarray) -> np.ndarray:
        """Return the lattice coordinates of points ``(..., 2)``, without the distortion."""
        return (points - self.origin) @ np.linalg.inv(self.basis)

    def field_positions(self, points: np.ndarray) -> np.ndarray:
        """Return points measured from the middle of the sensor, in half diagonals."""
        return (points - self.middle) / np.hypot(*self.middle)

    def covers(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Tell which points are on the sensor, at least `margin` from its outermost pixels."""
        inside = np.abs(points - self.middle) <= self.middle - margin
        return inside[..., 0] & inside[..., 1]

    def nearest(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Return the nearest lens centre to each point, among those that `covers` accepts."""
        # However the lenses around such a point are shifted, one of them is still accepted.
        inset = margin + (MAX_DISTORTION * self.pitch if self.distortion else 0)
        on_sensor = np.clip(points, inset, 2 * self.middle - inset)
        options = self.centers_of(np.rint(self.indices(on_sensor))[..., None, :] + _NEIGHBOURHOOD)
        distances = np.linalg.norm(options - points[..., None, :], axis=-1)
        best = np.where(self.covers(options, margin), distances, np.inf).argmin(axis=-1)
        return np.take_along_axis(options, best[..., None, None], axis=-2)[..., 0, :]

    def spread(self, rows: int, cols: int, margin: float) -> np.ndarray:
        """Return lens centres ``(rows, cols, 2)`` spread evenly over the sensor."""
        x, y = np.meshgrid((np.arange(cols) + 0.5) / cols, (np.arange(rows) + 0.5) / rows)
        return self.nearest(np.stack([x, y], axis=-1) * 2 * self.middle, margin)

    def patches(self, pixels: int) -> LensPatches:
        """Return lenses from all over the sensor that have about so many pixels in all."""
        farthest_corner = self.pitch / math.sqrt(3 if self.stagger else 2)
        reach = farthest_corner + math.sqrt(0.5)  # Centres are rounded to whole pixels below.
        side = int(math.sqrt(pixels) / self.pitch)
        centers = np.unique(self.spread(side, side, reach + 1).reshape(-1, 2), axis=0)

        dx, dy = np.mgrid[-int(reach) : int(reach) + 1, -int(reach) : int(reach) + 1]
        in_disc = np.hypot(dx, dy) < reach
        center_x, center_y = centers[:, :1], centers[:, 1:]
        x = np.rint(center_x).astype(int) + dx[in_disc]
        y = np.rint(center_y).astype(int) + dy[in_disc]

        own = np.ones(x.shape, bool)
        for step in (*self.basis, self.basis[1] - self.basis[0]):  # Towards each neighbour.
            along = (x - center_x) * step[0] + (y - center_y) * step[1]
            own &= np.abs(along) <= step @ step / 2
        return LensPatches(centers, x, y, own)

    def shifts(self, points: np.ndarray) -> np.ndarray:
        """Return the distortion at lattice points. Off the sensor it stays as at the edge."""
        coefficients = self.distortion_coefficients
        x, y = self.field_positions(np.clip(points, 0, 2 * self.middle)).reshape(-1, 2).T
        degree = len(coefficients) - 1
        powers_x, powers_y = polyvander(x, degree).T, polyvander(y, degree).T
        shifts = [np.einsum("nk,nk->k", axis @ powers_x, powers_y) for axis in coefficients.T]
        return np.stack(shifts, axis=-1).reshape(points.shape)
