"""Cut a mosaic into views, one band of lens rows at a time.

Lenses whose centres fall alike on the pixels share a matrix, so demosaicing, sampling and colour
correction are a few large matrix products. One more pass resamples the lenses to square pixels.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from threadpoolctl import ThreadpoolController

from ..compiled import in_bands, kernel
from .grid import ViewLayout
from .kriging import Aperture, lens_matrix, padded_size, square_taps

_BAND_BYTES = 24 << 20
_BLOCK = 64  # View pixels that are resampled together before they are dealt out to the views.

Turn = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Slicer:
    """All that slicing needs and that is the same for every picture of one calibration."""

    layout: ViewLayout
    aperture: Aperture
    cells: np.ndarray
    """For each lens of the layout, the flat index of the colour cell that holds its centre."""
    phases: np.ndarray
    """For each lens, the place of its centre in that cell."""
    taps: tuple[np.ndarray, np.ndarray]
    """`square_taps` for even and odd rows."""

    @classmethod
    def plan(cls, layout: ViewLayout, aperture: Aperture) -> "Slicer":
        """Tabulate the lenses. Those that leave the sensor are replaced by their neighbours."""
        grid, centers = layout.grid, layout.lenses.copy()
        margin = aperture.radius - 1 + 0.51 / aperture.phases
        outside = ~grid.covers(centers, margin)
        centers[outside] = grid.nearest(centers[outside], margin)
        places = aperture.phases * aperture.period
        cells, phases = np.divmod(np.rint(centers * aperture.phases).astype(np.int32), places)
        even, odd = square_taps(layout, 0), square_taps(layout, 1)
        return cls(
            layout,
            aperture,
            (cells[..., 1] * grid.shape[1] + cells[..., 0]) * aperture.period,
            (phases[..., 1] * places + phases[..., 0]).astype(np.int16),
            (np.array([even[0], odd[0]], np.int32), np.array([even[1], odd[1]])),
        )

    def views(
        self, light: Callable[[int, int], np.ndarray], color: np.ndarray, turn: Turn
    ) -> np.ndarray:
        """Return ``(view, row, col, channel)`` from a source of the mosaic's rows.

        `color` multiplies each pixel's channels; `turn` flips and transposes the first two axes
        of an array as the views should be.
        """
        rows, cols = self.layout.shape
        places = turn(np.empty((rows, cols), bool)).shape
        out = np.empty((len(self.aperture.offsets), *places, self.aperture.channels), np.float32)
        landing = np.empty(rows * cols, np.int32)
        landing[turn(np.arange(rows * cols).reshape(rows, cols)).ravel()] = np.arange(rows * cols)
        used = np.flatnonzero(np.bincount(self.phases.ravel())).tolist()
        matrices: dict[int, tuple[np.ndarray, np.ndarray]] = {}

        def prepare(start: int, stop: int) -> None:
            matrices.update({phase: self._matrix(phase, color) for phase in used[start:stop]})

        row_bytes = 4 * padded_size(self.aperture) * self.phases.shape[1]
        bands = 2 * -(-rows * row_bytes // (2 * _BAND_BYTES))
        edges = np.unique(np.linspace(0, rows, bands + 1).astype(int))

        def fill(start: int, stop: int) -> None:
            for top, bottom in pairwise(edges[start : stop + 1]):
                vectors, slots = self._lens_views(light, matrices, slice(top, bottom + 2))
                order = turn(np.arange((bottom - top) * cols).reshape(-1, cols)).ravel()
                row, col = np.divmod(order, cols)
                lenses, weights = (part[(row + top) & 1, col] for part in self.taps)
                sources = slots[lenses + row[:, None] * self.phases.shape[1]]
                targets = landing[order + top * cols]
                _resample(vectors, sources, weights, targets, out.reshape(len(out), -1, len(color)))

        with _libraries().limit(limits=1, user_api="blas"):
            in_bands(prepare, len(used))
            in_bands(fill, len(edges) - 1)
        return out

    def _matrix(self, phase: int, color: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a lens's pixels as flat offsets, and its matrix with the colours mixed in."""
        pixels, matrix = lens_matrix(self.aperture, phase)
        mixed = np.zeros((len(pixels), padded_size(self.aperture)), np.float32)
        product = matrix.reshape(-1, len(color)) @ color.T.astype(np.float32, order="C")
        mixed[:, : matrix[0].size] = product.reshape(len(pixels), -1)
        return (pixels @ (1, self.layout.grid.shape[1])).astype(np.int32), mixed

    def _lens_views(
        self, light: Callable[[int, int], np.ndarray], matrices: dict, rows: slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the views of the lenses in some rows, sorted by phase, and each lens's slot."""
        height, width = self.layout.grid.shape
        cells, phases = self.cells[rows].ravel(), self.phases[rows].ravel()
        reach = int(self.aperture.radius) + 3
        top = max(int(cells.min()) // width - reach, 0)
        pixels = light(top, min(int(cells.max()) // width + reach + 1, height)).ravel()

        order = np.argsort(phases, kind="stable")
        starts = cells[order] - top * width
        vectors = _aligned(len(order), padded_size(self.aperture))
        edges = np.concatenate([[0], np.bincount(phases).cumsum()]).tolist()
        for phase, (start, stop) in enumerate(pairwise(edges)):
            if start < stop:
                offsets, matrix = matrices[phase]
                samples = np.empty((stop - start, len(offsets)), np.float32)
                _gather(pixels, starts[start:stop], offsets, samples)
                np.matmul(samples, matrix, out=vectors[start:stop])
        slots = np.empty(len(order), np.int32)
        slots[order] = np.arange(len(order))
        return vectors, slots


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _aligned(rows: int, cols: int) -> np.ndarray:
    """Return an empty float32 matrix that starts on a cache line."""
    memory = np.empty(rows * cols + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * cols].reshape(rows, cols)


@kernel
def _gather(pixels: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for lens in range(len(starts)):
        start, row = starts[lens], out[lens]
        for k in range(len(offsets)):
            row[k] = pixels[np.uint32(start + offsets[k])]


@kernel
def _resample(
    vectors: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set ``out[:, targets[p]]`` to the weighted sum of the vectors ``sources[p]``."""
    size, zero = vectors.shape[1], np.float32(0)
    block = np.empty((_BLOCK, size + 16), np.float32)  # The spare columns avoid cache aliasing.
    for first in range(0, len(targets), _BLOCK):
        places = targets[first : first + _BLOCK]
        for p in range(len(places)):
            total, s, w = block[p], sources[first + p], weights[first + p]
            for k in range(size):
                total[k] = zero
            for t in range(0, len(s), 4):
                a, b, c, d = vectors[s[t]], vectors[s[t + 1]], vectors[s[t + 2]], vectors[s[t + 3]]
                wa, wb, wc, wd = w[t], w[t + 1], w[t + 2], w[t + 3]
                for k in range(size):
                    total[k] += wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]
            for k in range(size):
                total[k] = total[k] if total[k] > zero else zero
        for v in range(len(out)):
            view = out[v].reshape(-1)
            if out.shape[2] == 1:
                for p in range(len(places)):
                    view[np.uint32(places[p])] = block[p, v]
            else:
                for p in range(len(places)):
                    for channel in range(3):
                        view[np.uint32(3 * places[p] + channel)] = block[p, 3 * v + channel]
