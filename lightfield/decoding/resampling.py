"""From lenses on a hexagonal lattice to the square pixels of the views."""

from dataclasses import dataclass

import numpy as np

from ..compiled import LANES, aligned, inner_kernel
from . import kriging
from .kriging import Gaussian
from .layout import ViewLayout

# Covariance of a view between lenses, with lengths in pitches.
_VIEW = (Gaussian(0.1, 0.45), Gaussian(0.3, 0.9), Gaussian(1.0, 2.0))
# A pixel is made of so many lenses in the row above, its own row and the row below. One row alone
# cannot tell fine vertical detail from its alias, which shows as zipper edges.
_TAPS = (5, 6, 5)
_BLOCK = 64  # Pixels that are resampled together before they are dealt out to the views.


@dataclass(frozen=True, eq=False)
class Resampler:
    """The lenses and weights behind each pixel: ``(2, cols, taps)``, for even and odd rows."""

    layout: ViewLayout
    lenses: np.ndarray
    """Flat indices into ``layout.lenses[row:]``."""
    weights: np.ndarray
    targets: np.ndarray
    """For each pixel ``(rows, cols)``, its flat index in an upright view."""

    @classmethod
    def plan(cls, layout: ViewLayout) -> "Resampler":
        """Work out the weights."""
        lenses, weights = zip(_row_taps(layout, 0), _row_taps(layout, 1), strict=True)
        pixels = np.arange(np.prod(layout.shape), dtype=np.int32)
        targets = np.empty(layout.shape, np.int32)
        layout.upright(targets)[:] = pixels.reshape(layout.upright_shape)
        return cls(layout, np.array(lenses, np.int32), np.array(weights, np.float32), targets)

    def fill(
        self,
        rows: slice,
        vectors: np.ndarray,
        slots: np.ndarray,
        color: np.ndarray,
        out: np.ndarray,
    ) -> None:
        """Write some rows of pixels into upright views ``(view, pixel, channel)``.

        Lens k of the table, counted from the first of `rows`, has its views in
        ``vectors[slots[k]]``. Each pixel is multiplied by the matrix `color`.
        """
        # Pixels are visited in the order in which they lie in `out`.
        row, col = (
            self.layout.upright(index).ravel() for index in np.indices(self.targets[rows].shape)
        )
        targets = self.layout.upright(self.targets[rows]).ravel()
        places = np.column_stack([row * self.layout.lenses.shape[1], (row + rows.start) % 2, col])
        # The spare line keeps the rows of a block from all falling in one set of the cache.
        block = aligned((_BLOCK, vectors.shape[1] + LANES))
        _resample(vectors, slots, self.lenses, self.weights, places, targets, color, block, out)


def _row_taps(layout: ViewLayout, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lenses and the kriging weights ``(cols, taps)`` of one row of pixels."""
    tap_rows = np.repeat(np.arange(3), _TAPS)
    tap_ranks = np.concatenate([np.arange(count) for count in _TAPS])
    staggers, columns = layout.staggers[row + tap_rows], layout.columns[:, None]
    firsts = np.ceil(columns - staggers - np.repeat(_TAPS, _TAPS) / 2).astype(int)
    lenses = firsts + tap_ranks

    # In pitches from the pixel.
    x = lenses + staggers - columns
    y = (tap_rows - 1) * layout.grid.row_spacing / layout.grid.pitch
    points = np.stack(np.broadcast_arrays(x, y), axis=-1)
    pixel = np.zeros((len(points), 1, 2))

    among = kriging.covariance(_VIEW, kriging.squared_distances(points, points))
    towards = kriging.covariance(_VIEW, kriging.squared_distances(points, pixel))
    wanted = np.concatenate([towards, kriging.ramps(pixel).mT], axis=1)
    weights = kriging.solve(among, kriging.ramps(points)) @ wanted
    return lenses + tap_rows * layout.lenses.shape[1], weights[..., 0]


@inner_kernel
def _resample(
    vectors: np.ndarray,
    slots: np.ndarray,
    lenses: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    targets: np.ndarray,
    color: np.ndarray,
    block: np.ndarray,
    out: np.ndarray,
) -> None:
    views, channels = len(out), len(color)
    for first in range(0, len(places), len(block)):
        some = places[first : first + len(block)]
        for p in range(len(some)):
            first_lens, parity, col = some[p, 0], some[p, 1], some[p, 2]
            taps, shares = lenses[parity, col], weights[parity, col]
            _weighted_sum(vectors, slots[first_lens:], taps, shares, block[p])
            _correct_color(block[p], views, color)

        landing = targets[first : first + len(block)]
        for view in range(views):
            pixels = out[view]
            if channels == 1:
                for p in range(len(landing)):
                    pixels[np.uint32(landing[p]), 0] = block[p, view]
            else:
                for p in range(len(landing)):
                    target = np.uint32(landing[p])  # Unsigned, so not tested for being negative.
                    for channel in range(3):
                        pixels[target, channel] = block[p, np.uint32(channel * views + view)]


@inner_kernel
def _weighted_sum(
    vectors: np.ndarray, slots: np.ndarray, taps: np.ndarray, shares: np.ndarray, total: np.ndarray
) -> None:
    """Add up four taps at a time, which keeps their weights and addresses in registers."""
    for t in range(0, len(taps), 4):
        a, b = vectors[slots[taps[t]]], vectors[slots[taps[t + 1]]]
        c, d = vectors[slots[taps[t + 2]]], vectors[slots[taps[t + 3]]]
        wa, wb, wc, wd = shares[t], shares[t + 1], shares[t + 2], shares[t + 3]
        for k in range(len(a)):
            part = wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]
            total[k] = total[k] + part if t else part


@inner_kernel
def _correct_color(vector: np.ndarray, views: int, color: np.ndarray) -> None:
    """Multiply the channels of each view by a matrix, and cut off negative light."""
    zero = np.float32(0)
    if len(color) == 1:
        gain = color[0, 0]
        for v in range(views):
            vector[v] = max(gain * vector[v], zero)
        return
    rr, rg, rb = color[0, 0], color[0, 1], color[0, 2]
    gr, gg, gb = color[1, 0], color[1, 1], color[1, 2]
    br, bg, bb = color[2, 0], color[2, 1], color[2, 2]
    reds, greens, blues = vector, vector[views:], vector[2 * views :]
    for v in range(views):
        red, green, blue = reds[v], greens[v], blues[v]
        reds[v] = max(rr * red + rg * green + rb * blue, zero)
        greens[v] = max(gr * red + gg * green + gb * blue, zero)
        blues[v] = max(br * red + bg * green + bb * blue, zero)
