"""Where the microlenses lie on the sensor, and where the pixels of a view lie among them.

Points are ``(x, y)`` in sensor pixels, with pixel centres on whole numbers.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_AROUND = np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)])


@dataclass(frozen=True)
class LensletGrid:
    """A hexagonal or square lattice: lens ``(i, j)`` is at ``origin + i * step + j * row_step``.

    Attributes
    ----------
    origin : (x, y)
        The centre of any one lens.
    step : (x, y)
        To the next lens in a row.
    row_step : (x, y)
        To a lens in the next row: `step` turned by 60 degrees, or by 90 on a square lattice.
    shape : (rows, cols)
        The size of the sensor.
    """

    origin: tuple[float, float]
    step: tuple[float, float]
    row_step: tuple[float, float]
    shape: tuple[int, int]

    @classmethod
    def hexagonal(
        cls, shape: tuple[int, int], pitch: float, rotation: float, offset: tuple[float, float]
    ) -> "LensletGrid":
        """Return a regular grid with one lens at `offset` from the middle of the sensor."""
        x, y = (shape[1] - 1) / 2 + offset[0], (shape[0] - 1) / 2 + offset[1]
        step, row_step = (
            (pitch * math.cos(angle), pitch * math.sin(angle))
            for angle in (rotation, rotation + math.pi / 3)
        )
        return cls((x, y), step, row_step, shape)

    @classmethod
    def from_rows(cls, rows: np.ndarray, shape: tuple[int, ...]) -> "LensletGrid":
        """Return the grid whose `step`, `row_step` and `origin` are the rows of a matrix."""
        step, row_step, origin = map(tuple, rows.tolist())
        return cls(origin, step, row_step, (shape[0], shape[1]))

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
        return float(np.linalg.det(self.basis)) / self.pitch

    @property
    def stagger(self) -> float:
        """How far each row is displaced from the last, in pitches: 0.5, or 0 if square."""
        return round(2 * float(np.dot(self.step, self.row_step)) / self.pitch**2) / 2

    @property
    def basis(self) -> np.ndarray:
        """`step` and `row_step` as the rows of a matrix."""
        return np.array([self.step, self.row_step])

    @property
    def middle(self) -> np.ndarray:
        """The middle of the sensor."""
        return (np.array(self.shape[::-1]) - 1) / 2

    def centers(self) -> np.ndarray:
        """Return the ``(x, y)`` of every lens centre on the sensor, row by row: shape (n, 2)."""
        corners = self.indices(self.middle * [[0, 0], [2, 0], [0, 2], [2, 2]])
        (left, top), (right, bottom) = corners.min(axis=0) // 1, corners.max(axis=0) + 1
        points = self.points(np.mgrid[top:bottom, left:right][::-1].reshape(2, -1).T)
        return points[self.covers(points, 0)]

    def points(self, indices: np.ndarray) -> np.ndarray:
        """Return the points at lattice coordinates ``(..., 2)``."""
        return indices @ self.basis + self.origin

    def indices(self, points: np.ndarray) -> np.ndarray:
        """Return the lattice coordinates of points ``(..., 2)``."""
        return (points - self.origin) @ np.linalg.inv(self.basis)

    def covers(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Tell which points are on the sensor, at least `margin` from its outermost pixels."""
        inside = np.abs(points - self.middle) <= self.middle - margin
        return inside[..., 0] & inside[..., 1]

    def nearest(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Return the nearest lens centre to each point, among those that `covers` accepts."""
        held = np.clip(points, margin, 2 * self.middle - margin)
        options = self.points(np.rint(self.indices(held))[..., None, :] + _AROUND)
        distance = np.linalg.norm(options - points[..., None, :], axis=-1)
        best = np.where(self.covers(options, margin), distance, np.inf).argmin(axis=-1)
        return np.take_along_axis(options, best[..., None, None], axis=-2)[..., 0, :]

    def spread(self, rows: int, cols: int, margin: float) -> np.ndarray:
        """Return lens centres ``(rows, cols, 2)`` spread evenly over the sensor."""
        x, y = np.meshgrid((np.arange(cols) + 0.5) / cols, (np.arange(rows) + 0.5) / rows)
        return self.nearest(np.stack([x, y], axis=-1) * 2 * self.middle, margin)

    def sample(self, pixels: int) -> tuple[np.ndarray, ...]:
        """Return lenses from all over the sensor that have about so many pixels in all.

        The result is their centres ``(n, 2)``; the x and the y ``(n, k)`` of the pixels around
        each; and which of those pixels are nearer to it than to any other lens.
        """
        reach = (0.58 if self.stagger else 0.71) * self.pitch + 0.7
        side = int(math.sqrt(pixels) / self.pitch)
        centers = np.unique(self.spread(side, side, reach + 1).reshape(-1, 2), axis=0)
        around = np.indices((2 * int(reach) + 1,) * 2).reshape(2, -1) - int(reach)
        around = around[:, None, np.hypot(*around) < reach]
        x, y = np.rint(centers).astype(int).T[..., None] + around
        own = np.ones(x.shape, bool)
        for step in (*self.basis, self.basis[1] - self.basis[0]):
            along = (x - centers[:, :1]) * step[0] + (y - centers[:, 1:]) * step[1]
            own &= np.abs(along) <= step @ step / 2
        return centers, x, y, own


@dataclass(frozen=True)
class ViewLayout:
    """The square pixels of a view: one row of them on each row of lenses, centred on the sensor.

    Lenses are tabulated with `HALO` more on either side than the pixels span, and one more row
    above and below.
    """

    HALO = 4

    grid: LensletGrid

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of a view."""
        sideways = abs(self.grid.rotation) > math.pi / 4
        height, width = self.grid.shape[::-1] if sideways else self.grid.shape
        return round(height / self.grid.row_spacing), round(width / self._spacing / self.grid.pitch)

    @property
    def _spacing(self) -> float:
        return self.grid.row_spacing / self.grid.pitch if self.grid.stagger else 1.0

    @cached_property
    def columns(self) -> np.ndarray:
        """Each column's place along the rows, in pitches from the first lens of the table."""
        return self._corner[0] % 1 + self.HALO + np.arange(self.shape[1]) * self._spacing

    @cached_property
    def staggers(self) -> np.ndarray:
        """How far each row of the table is displaced, in pitches."""
        return self._table_rows * self.grid.stagger % 1

    @cached_property
    def lenses(self) -> np.ndarray:
        """The table of lens centres, of shape (rows + 2, lenses, 2). Some are off the sensor."""
        along = np.arange(int(self.columns[-1]) + self.HALO + 1) + self._corner[0] // 1 - self.HALO
        j = self._table_rows[:, None]
        i = along + self.staggers[:, None] - j * self.grid.stagger
        return self.grid.points(np.stack(np.broadcast_arrays(i, j), axis=-1))

    @property
    def _table_rows(self) -> np.ndarray:
        return self._corner[1] + np.arange(-1, self.shape[0] + 1)

    @cached_property
    def _corner(self) -> tuple[float, int]:
        """The first pixel's place along the rows in pitches from the origin, and its row."""
        i, j = self.grid.indices(self.grid.middle)
        along = i + j * self.grid.stagger - (self.shape[1] - 1) / 2 * self._spacing
        return along if self.grid.stagger else round(along), round(j - (self.shape[0] - 1) / 2)
