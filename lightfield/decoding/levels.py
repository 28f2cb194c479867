"""From counts to even, balanced light: black level, white image, faulty pixels and highlights."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..compiled import inner_kernel
from ..lytro import Capture

_MAX_GAIN = 16.0  # Pixels that would need more from the white image count as unlit.
_HOT_RATIO, _HOT_MARGIN = 1.4, 0.05
_CROSS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
_SAME_COLOR = np.zeros((5, 5), np.uint8)
_SAME_COLOR[tuple((2 + 2 * _CROSS).T)] = 1


def cell(bayer: str | None, values: tuple[float, ...]) -> np.ndarray:
    """Arrange values for R, Gr, Gb and B as the sensor's top-left 2 x 2 pixels have them."""
    red_row, red_col = divmod((bayer or "R").index("R"), 2)
    return np.roll(np.reshape(values, (2, 2)), (red_row, red_col), axis=(0, 1))


def cell_colors(bayer: str | None) -> np.ndarray:
    """Return the channel, 0 to 2, that each of the top-left 2 x 2 pixels measures."""
    return cell(bayer, (0, 1, 1, 2) if bayer else (0,) * 4)


def find_hot_pixels(mosaic: np.ndarray, capture: Capture) -> np.ndarray:
    """Return the ``(x, y)`` of pixels far brighter than those of their colour around them.

    A real point of light also raises the adjacent pixels, and is left alone.
    """
    black, white = capture.black[0], capture.white[0]
    around = cv2.dilate(mosaic, _SAME_COLOR)
    offset = _HOT_MARGIN * (white - black) - (_HOT_RATIO - 1) * black
    bright = mosaic > cv2.addWeighted(around, _HOT_RATIO, around, 0, offset)
    bright[:2] = bright[-2:] = bright[:, :2] = bright[:, -2:] = False  # Too few neighbours.
    y, x = np.divmod(np.flatnonzero(bright), mosaic.shape[1])
    glow = (_around(mosaic, x, y, 1).astype(float) - _around(mosaic, x, y, 3)).mean(axis=1)
    return np.column_stack([x, y])[glow < 0.5 * (mosaic[y, x] - around[y, x])]


def _around(image: np.ndarray, x: np.ndarray, y: np.ndarray, distance: int) -> np.ndarray:
    """Return the four pixels at a distance from each of some pixels, mirrored at the edges."""
    rows, cols = (
        last - np.abs(last - np.abs(at[:, None] + distance * steps))
        for at, steps, last in zip((y, x), _CROSS.T, np.subtract(image.shape, 1), strict=True)
    )
    return image[rows, cols]


@dataclass(frozen=True, eq=False)
class Flat:
    """A white image, or a model of one. `black` and `peak` are counts for each pixel of a cell."""

    mosaic: np.ndarray
    black: np.ndarray
    peak: np.ndarray
    """Above black, at the centres of the brightest lenses."""

    def at(self, points: np.ndarray) -> np.ndarray:
        """Return the light at points ``(..., 2)``, relative to the peak."""
        corner = np.floor(points).astype(int)
        total = np.zeros(points.shape[:-1])
        for step in np.ndindex(2, 2):
            x, y = corner[..., 0] + step[0], corner[..., 1] + step[1]
            share = (1 - np.abs(points[..., 0] - x)) * (1 - np.abs(points[..., 1] - y))
            total += (
                share * (self.mosaic[y, x] - self.black[y & 1, x & 1]) / self.peak[y & 1, x & 1]
            )
        return total

    def rows(self, top: int, bottom: int) -> np.ndarray:
        """Return some rows as float32 light, relative to the peak."""
        light = self.mosaic[top:bottom].astype(np.float32)
        for row, col in np.ndindex(2, 2):
            pixels = light[(row - top) % 2 :: 2, col::2]
            pixels -= np.float32(self.black[row, col])
            pixels /= np.float32(self.peak[row, col])
        return light


@dataclass(frozen=True, eq=False)
class Exposure:
    """One plane of a picture, with all that it takes to even out and balance its counts."""

    mosaic: np.ndarray
    capture: Capture
    flat: Flat
    gains: np.ndarray
    """For each pixel of a cell, the least being 1."""
    hot_pixels: np.ndarray

    def light(self, top: int, bottom: int) -> np.ndarray:
        """Return rows of the mosaic as float32 light, with 1 where the first colour saturates.

        The other colours are held to the same level, which keeps clipped highlights white. Pixels
        that the white image shows to be unlit are NaN.
        """
        first, last = max(top - 4, 0) & ~1, min(bottom + 4, len(self.mosaic))
        counts, capture = self.mosaic[first:last], self.capture
        light = np.empty(counts.shape, np.float32)
        _divide(
            counts,
            self.flat.mosaic[first:last],
            np.tile(self._levels, len(counts[0]) // 2 + 1),
            light,
        )

        listed = self.hot_pixels - (0, first)
        listed = listed[((listed >= 0) & (listed < counts.shape[::-1])).all(axis=1)]
        x, y = np.concatenate([listed, find_hot_pixels(counts, capture)]).T
        light[y, x] = np.median(_around(light, x, y, 2), axis=1)
        return light[top - first : bottom - first]

    def cells_at(self, points: np.ndarray) -> np.ndarray:
        """Return the light ``(..., 2, 2)`` in the colour cell at each point, hot pixels and all."""
        left, top = np.moveaxis(points // 2 * 2, -1, 0).astype(int)[..., None, None]
        pixels = top + np.array([[0], [1]]), left + np.array([0, 1])
        black, _, scale, flat_black, floor = self._levels
        illumination = np.maximum(self.flat.mosaic[pixels] - flat_black, floor)
        return np.clip((self.mosaic[pixels] - black) * scale / illumination, 0, 1)

    @cached_property
    def _levels(self) -> np.ndarray:
        """For each pixel of a cell: black, white, scale, and the white image's black and floor."""
        capture, flat = self.capture, self.flat
        black, white = cell(capture.bayer, capture.black), cell(capture.bayer, capture.white)
        scale = self.gains * flat.peak / (white - black)
        return np.array([black, white, scale, flat.black, flat.peak / _MAX_GAIN], np.float32)


@inner_kernel
def _divide(counts: np.ndarray, flat: np.ndarray, levels: np.ndarray, out: np.ndarray) -> None:
    one, unlit = np.float32(1), np.float32(np.nan)
    for y in range(len(counts)):
        black, white, scale = levels[0, y & 1], levels[1, y & 1], levels[2, y & 1]
        flat_black, floor = levels[3, y & 1], levels[4, y & 1]
        row, flat_row, light = counts[y], flat[y], out[y]
        for x in range(len(row)):
            count, even = np.float32(row[x]), np.float32(flat_row[x]) - flat_black[x]
            value = (count - black[x]) * scale[x] / even
            value = value if even > floor[x] else unlit
            light[x] = one if (value > one) | (count >= white[x]) else value
