"""Where the pixels of a view lie among the lenses, and which way up the view stands."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .grid import LensletGrid

# Pitches in pixels of the Illum and of the two builds of the F01. Zoom changes the pitch on the
# sensor by up to 0.1 %, which must not change the size of the views.
_LYTRO_PITCHES = (20 / 1.4, 13.9 / 1.4, 14 / 1.4)
_PITCH_TOLERANCE = 0.003
_HALO = 4  # Lenses tabulated beyond either end of a row of pixels.
_LARGEST_PITCH_IN_VIEWS = 18

# For each EXIF orientation, the matrix that takes a stored direction (x, y) to the upright one.
_EXIF_AXES = {
    1: ((1, 0), (0, 1)),
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, 1), (-1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, -1), (1, 0)),
}
_QUARTER_TURN = 6


def turned(array: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Transpose and flip an image so that the direction ``(x, y)`` becomes ``(x, y) @ axes``."""
    right, down = axes.sum(axis=0)
    is_transposed = axes[0, 0] == 0
    return (array.swapaxes(0, 1) if is_transposed else array)[::down, ::right]


def exif_axes(orientation: int) -> np.ndarray:
    """Return the `axes` with which `turned` sets a picture upright."""
    return np.array(_EXIF_AXES[orientation])


@dataclass(frozen=True)
class ViewLayout:
    """The square pixels of a view: one row of them on each row of lenses, centred on the sensor.

    The lenses behind them are kept in a table with a few more on either side than the pixels span,
    and one more row above and below. Rows of the table follow the rows of lenses; only `upright`,
    `places` and `view_axes` know of the picture's EXIF orientation.
    """

    grid: LensletGrid
    orientation: int = 1

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of a view before it is set upright."""
        height, width = self.grid.shape[::-1] if self._is_sideways else self.grid.shape
        if not self.grid.stagger:
            return round(height / self.grid.row_spacing), round(width / self.grid.pitch)
        pixel_size = self.grid.row_spacing
        for pitch in _LYTRO_PITCHES:
            if math.isclose(self.grid.pitch, pitch, rel_tol=_PITCH_TOLERANCE):
                pixel_size = pitch * math.sqrt(3) / 2
        return round(height / pixel_size), round(width / pixel_size)

    @property
    def upright_shape(self) -> tuple[int, int]:
        """Rows and columns of an upright view."""
        rows, cols = self.shape
        return (rows, cols) if self._axes[0, 0] else (cols, rows)

    def upright(self, array: np.ndarray) -> np.ndarray:
        """Turn an array whose rows follow the rows of lenses."""
        return turned(array, self._axes)

    @property
    def view_step(self) -> int:
        """Sensor pixels between views: 1, unless lenses are far larger than Lytro's."""
        return math.ceil(self.grid.pitch / _LARGEST_PITCH_IN_VIEWS)

    @cached_property
    def view_axes(self) -> np.ndarray:
        """The matrix from a pixel's offset within its lens to its upright view, in view steps."""
        angle = round(self.grid.rotation, 2)  # So that like cameras share their kriging matrices.
        cos, sin = math.cos(angle), math.sin(angle)
        to_lens_rows = np.array([[cos, -sin], [sin, cos]])
        return to_lens_rows @ self._axes / self.view_step

    def view_offsets(self, side: int) -> np.ndarray:
        """Return each upright view's offset ``(x, y)`` from a lens centre, row by row."""
        steps = np.arange(side) - (side - 1) / 2
        views = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        return np.round(views @ np.linalg.inv(self.view_axes), 3)

    @cached_property
    def columns(self) -> np.ndarray:
        """Each pixel column's place along the rows, in pitches from the table's first lens."""
        return self._first_column % 1 + _HALO + np.arange(self.shape[1]) * self._pixel_width

    @cached_property
    def staggers(self) -> np.ndarray:
        """How far each row of the table is displaced, in pitches."""
        return self._table_rows * self.grid.stagger % 1

    @cached_property
    def lenses(self) -> np.ndarray:
        """The table of lens centres, of shape (rows + 2, lenses, 2). Some are off the sensor."""
        along = self._table_columns + math.floor(self._first_column) - _HALO
        j = self._table_rows[:, None]
        i = along - j * self.grid.stagger
        return self.grid.centers_of(np.stack(np.broadcast_arrays(i, j), axis=-1))

    @cached_property
    def places(self) -> np.ndarray:
        """For each lens of the table, its ``(x, y)`` in the pixels of an upright view."""
        x = (self._table_columns - self.columns[0]) / self._pixel_width
        y = np.arange(-1, self.shape[0] + 1)[:, None]
        middle = (np.array(self.shape[::-1]) - 1) / 2
        upright_middle = (np.array(self.upright_shape[::-1]) - 1) / 2
        return (np.stack(np.broadcast_arrays(x, y), axis=-1) - middle) @ self._axes + upright_middle

    def lenses_at(self, rows: int, cols: int) -> np.ndarray:
        """Return centres ``(rows, cols, 2)`` of whole lenses, evenly over an upright view."""
        exif = exif_axes(self.orientation)
        counts = (rows, cols) if exif[0, 0] else (cols, rows)
        return turned(self.grid.spread(*counts, self.grid.pitch / 2 + 1), exif)

    @property
    def _is_sideways(self) -> bool:
        """Whether the rows of lenses run down the sensor."""
        return abs(self.grid.rotation) > math.pi / 4

    @cached_property
    def _axes(self) -> np.ndarray:
        to_sensor = exif_axes(_QUARTER_TURN if self._is_sideways else 1)
        return to_sensor @ exif_axes(self.orientation)

    @property
    def _pixel_width(self) -> float:
        """In pitches."""
        return self.grid.row_spacing / self.grid.pitch if self.grid.stagger else 1.0

    @property
    def _table_columns(self) -> np.ndarray:
        """Each lens's place along the rows, in the units of `columns`."""
        return np.arange(int(self.columns[-1]) + _HALO + 1) + self.staggers[:, None]

    @property
    def _table_rows(self) -> np.ndarray:
        """The lattice's index of each row of the table."""
        _, middle_row = self.grid.indices(self.grid.middle)
        first_row = round(middle_row - (self.shape[0] - 1) / 2)
        return first_row + np.arange(-1, self.shape[0] + 1)

    @cached_property
    def _first_column(self) -> float:
        """The first pixel column's place along the rows, in pitches from the grid's origin."""
        i, j = self.grid.indices(self.grid.middle)
        along = i + j * self.grid.stagger - (self.shape[1] - 1) / 2 * self._pixel_width
        return along if self.grid.stagger else round(along)
