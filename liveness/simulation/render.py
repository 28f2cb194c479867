"""Views of a stack of textured surfaces, each with a disparity at every point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lightfield.compiled import in_bands, kernel


@dataclass(frozen=True)
class Layer:
    """A surface as the centre view sees it, sampled more finely than the views are."""

    samples: np.ndarray
    """Float32 of shape (rows, cols, 5): red, green and blue times opacity, opacity, disparity."""
    origin: tuple[int, int]
    """(x, y) of the first sample, in view pixels."""
    oversampling: int


def render(layers: Sequence[Layer], views: int, shape: tuple[int, int]) -> np.ndarray:
    """Return `views` x `views` colour views of the layers, which are listed from near to far."""
    images = np.zeros((views**2, *shape, 3), np.float32)
    offsets = np.argwhere(np.ones((views, views))) - (views - 1) / 2

    def draw(start: int, stop: int) -> None:
        for image, (du, dv) in zip(images[start:stop], offsets[start:stop], strict=True):
            clear = np.ones(shape, np.float32)
            for layer in layers:
                _draw_behind(image, clear, layer.samples, *layer.origin, layer.oversampling, du, dv)

    in_bands(draw, len(images))
    return images.reshape(views, views, *shape, 3)


@kernel
def _draw_behind(
    image: np.ndarray,
    clear: np.ndarray,
    samples: np.ndarray,
    left: int,
    top: int,
    fine: int,
    du: float,
    dv: float,
) -> None:
    """Add a layer where `clear` says that nearer ones have left the view open."""
    rows, cols = samples.shape[0] - 1.001, samples.shape[1] - 1.001
    middle = samples[samples.shape[0] // 2, samples.shape[1] // 2, 4]
    for y in range(max(top, 0), min(top + int(rows / fine), image.shape[0])):
        for x in range(max(left, 0), min(left + int(cols / fine), image.shape[1])):
            through = clear[y, x]
            if through < 1e-3:
                continue
            # The point seen here solves p = (y, x) + disparity(p) * (du, dv).
            disparity = middle
            for step in range(3):
                row = min(max((y - top + disparity * du) * fine, 0.0), rows)
                col = min(max((x - left + disparity * dv) * fine, 0.0), cols)
                r, c = np.uint32(row), np.uint32(col)
                if step < 2:
                    disparity = samples[r, c, 4]
            down, right = np.float32(row - r), np.float32(col - c)
            r1, c1 = r + np.uint32(1), c + np.uint32(1)
            for k in range(4):
                upper = samples[r, c, k] + right * (samples[r, c1, k] - samples[r, c, k])
                lower = samples[r1, c, k] + right * (samples[r1, c1, k] - samples[r1, c, k])
                value = through * (upper + down * (lower - upper))
                if k < 3:
                    image[y, x, k] += value
                else:
                    clear[y, x] = through - value
