"""Views of a stack of textured surfaces, each with a disparity at every point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lightfield.compiled import in_bands, inner_kernel, kernel

_HIDDEN = 1e-3  # A pixel that lets less than this through is finished.
_OPACITY, _TRAVEL, _GLINT = 3, 4, 5  # What follows the colours in a line of samples.


@dataclass(frozen=True)
class Layer:
    """A surface as the centre view sees it, sampled more finely than the views are."""

    samples: np.ndarray
    """Float32 of shape (rows, cols, 4): red, green and blue times opacity, and opacity."""
    motion: np.ndarray
    """Float32 of shape (rows, cols, 3): disparity, and the reflected light that a point gains
    with each row and with each column of views."""
    origin: tuple[int, int]
    """(x, y) of the first sample, in view pixels."""
    oversampling: int
    distance: float
    """Of the figure that it belongs to, in millimetres."""


def render(layers: Sequence[Layer], views: int, shape: tuple[int, int]) -> np.ndarray:
    """Return `views` x `views` colour views of the layers, which are listed from near to far.

    The view at offset ``(du, dv)`` shows at ``(y, x)`` the point ``p`` that solves ``p = (y, x) +
    disparity(p) * (du, dv)``. A face is shallow, so one step from the layer's own plane finds it.
    The warp is made in two passes (Catmull and Smith, 1980), of which a row of views shares the
    first, and the layers are composited from front to back (Porter and Duff, 1984).
    """
    images = np.zeros((views, views, *shape, 3), np.float32)

    def draw(start: int, stop: int) -> None:
        for u in range(start, stop):
            clear = np.ones((views, *shape), np.float32)
            du = np.float32(u - (views - 1) / 2)
            for layer in layers:
                place = (*layer.origin, layer.oversampling)
                _draw_behind(images[u], clear, du, layer.samples, layer.motion, *place)

    in_bands(draw, views)
    return images


@kernel
def _draw_behind(
    images: np.ndarray,
    clear: np.ndarray,
    du: np.float32,
    samples: np.ndarray,
    motion: np.ndarray,
    left: int,
    top: int,
    fine: int,
) -> None:
    """Add a layer to one row of views, where `clear` says that nothing nearer hides it."""
    views, rows, cols = clear.shape
    plane = motion[len(motion) // 2, motion.shape[1] // 2, 0]
    reach = int((abs(plane) + 1) * views / 2) + 1
    first, last = max(left - reach, 0), min(left + samples.shape[1] // fine + reach, cols)
    line = np.empty((samples.shape[1], _GLINT + 1), np.float32)
    for y in range(max(top - reach, 0), min(top + len(samples) // fine + reach, rows)):
        _warp_down(line, samples, motion, np.float32((y - top) * fine), plane, du, np.float32(fine))
        for v in range(views):
            dv, start = np.float32(v - (views - 1) / 2), np.float32((first - left) * fine)
            pixels, open_pixels = images[v, y, first:last], clear[v, y, first:last]
            _warp_across(pixels, open_pixels, line, start, plane, dv, np.float32(fine))


@inner_kernel
def _between(place: np.float32, count: int) -> tuple[np.uint32, np.float32]:
    """Return the sample before a place, and how far past it the place is."""
    place = min(max(place, np.float32(0)), np.float32(count - 1.01))
    before = np.uint32(place)
    return before, place - np.float32(before)


@inner_kernel
def _warp_down(
    line: np.ndarray,
    samples: np.ndarray,
    motion: np.ndarray,
    row: np.float32,
    plane: np.float32,
    du: np.float32,
    fine: np.float32,
) -> None:
    """Fill `line` with what a row of pixels sees from the middle of a row of views."""
    nearby = motion[_between(row + plane * du * fine, len(samples))[0]]
    for col in range(len(line)):
        travel, glint = nearby[col, 0] * fine, nearby[col, 1] * du
        before, share = _between(row + travel * du, len(samples))
        upper, lower = samples[before, col], samples[before + np.uint32(1), col]
        for k in range(3):
            line[col, k] = upper[k] + share * (lower[k] - upper[k]) + glint
        line[col, _OPACITY] = upper[_OPACITY] + share * (lower[_OPACITY] - upper[_OPACITY])
        line[col, _TRAVEL], line[col, _GLINT] = travel, nearby[col, 2]


@inner_kernel
def _warp_across(
    pixels: np.ndarray,
    clear: np.ndarray,
    line: np.ndarray,
    start: np.float32,
    plane: np.float32,
    dv: np.float32,
    fine: np.float32,
) -> None:
    """Add `line` to a row of pixels of one view, of which the first lies at the sample `start`."""
    for x in range(len(clear)):
        through = clear[x]
        if through < _HIDDEN:
            continue
        col = start + np.float32(x) * fine
        nearby = line[_between(col + plane * dv * fine, len(line))[0]]
        before, share = _between(col + nearby[_TRAVEL] * dv, len(line))
        left, right = line[before], line[before + np.uint32(1)]
        of_right, glint = through * share, through * nearby[_GLINT] * dv
        of_left = through - of_right
        for k in range(3):
            pixels[x, k] += of_left * left[k] + of_right * right[k] + glint
        clear[x] = through - of_left * left[_OPACITY] - of_right * right[_OPACITY]
