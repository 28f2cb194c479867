"""Cut a mosaic into views, one band of lens rows at a time.

Lenses whose centres fall alike on the pixels share a matrix, so demosaicing and sampling are a few
large matrix products. One more pass resamples the lenses to square pixels and corrects colour.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ..compiled import in_bands, inner_kernel
from .kriging import (
    Aperture,
    LensMap,
    Prior,
    has_detail,
    lens_map,
    lens_pixels,
    padded_size,
    square_taps,
    stand_ins,
    useful_priors,
)
from .layout import ViewLayout

_BAND_BYTES = 24 << 20
_SAMPLED_ROWS = 24  # Of lenses, from which the priors are chosen.
_BLOCK = 64  # View pixels that are resampled together before they are dealt out to the views.

Light = Callable[[int, int], np.ndarray]
"""Gives the rows of a float32 mosaic from one row up to another."""


@dataclass(frozen=True, eq=False)
class Slicer:
    """All that slicing needs and that is the same for every picture of one calibration."""

    layout: ViewLayout
    aperture: Aperture
    cells: np.ndarray
    """For each lens of the layout, the flat index of the colour cell that holds its centre."""
    phases: np.ndarray
    """For each lens, the place of its centre in that cell."""
    pixels: dict[int, np.ndarray]
    """For each phase in use, a lens's pixels as flat offsets from its cell, over `stand_ins`."""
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
        cells, within = np.divmod(np.rint(centers * aperture.phases).astype(np.int32), places)
        phases = (within[..., 1] * places + within[..., 0]).astype(np.int16)
        used = np.flatnonzero(np.bincount(phases.ravel())).tolist()
        pixels = {phase: lens_pixels(aperture, phase)[0] for phase in used}
        even, odd = square_taps(layout, 0), square_taps(layout, 1)
        return cls(
            layout,
            aperture,
            (cells[..., 1] * grid.shape[1] + cells[..., 0]) * aperture.period,
            phases,
            {
                phase: np.array([xy @ (1, grid.shape[1]), stand_ins(xy, aperture.period)], np.int32)
                for phase, xy in pixels.items()
            },
            (np.array([even[0], odd[0]], np.int32), np.array([even[1], odd[1]])),
        )

    def views(self, light: Light, color: np.ndarray) -> np.ndarray:
        """Return ``(view, row, col, channel)``, each pixel multiplied by the matrix `color`."""
        rows, cols = self.layout.shape
        turn = self.layout.upright
        upright = turn(np.arange(rows * cols, dtype=np.int32).reshape(rows, cols))
        out = np.empty((len(self.aperture.offsets), upright.size, len(color)), np.float32)
        landing = np.empty(upright.size, np.int32)
        landing[upright.ravel()] = np.arange(upright.size)
        mix = color.astype(np.float32).ravel()
        row_bytes = 4 * padded_size(self.aperture) * self.phases.shape[1]
        bands = 2 * -(-rows * row_bytes // (2 * _BAND_BYTES))
        edges = np.unique(np.linspace(0, rows, bands + 1).astype(int))

        def fill(top: int, bottom: int) -> None:
            vectors, slots = self._lens_views(light, maps, slice(top, bottom + 2))
            order = turn(np.arange((bottom - top) * cols).reshape(-1, cols)).ravel()
            row, col = np.divmod(order, cols)
            lenses, weights = (part[(row + top) & 1, col] for part in self.taps)
            sources = slots[lenses + row[:, None] * self.phases.shape[1]]
            block = _aligned(_BLOCK, vectors.shape[1] + 16)  # The spare line avoids cache aliasing.
            _resample(vectors, sources, weights, landing[order + top * cols], mix, block, out)

        with _libraries().limit(limits=1, user_api="blas"):
            keys = list(product(self._priors(light), self.pixels))
            found = _each(lambda key: lens_map(self.aperture, *key), keys)
            maps = {phase: found[k :: len(self.pixels)] for k, phase in enumerate(self.pixels)}
            _each(lambda band: fill(*band), list(pairwise(edges)))
        return out.reshape(len(out), *upright.shape, -1)

    def _priors(self, light: Light) -> list[Prior]:
        """Choose the priors on lenses of the commonest phase, in rows all over the picture."""
        phase = int(np.bincount(self.phases.ravel()).argmax())
        rows = np.flatnonzero((self.phases == phase).any(axis=1))

        def sample(row: int) -> np.ndarray:
            pixels, starts = self._around(light, self.cells[row, self.phases[row] == phase])
            return self._samples(pixels, starts, phase)

        samples = _each(sample, rows[:: -(-len(rows) // _SAMPLED_ROWS)].tolist())
        return useful_priors(self.aperture, phase, np.concatenate(samples))

    def _around(self, light: Light, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the flat rows of the mosaic that some lenses cover, and their cells in those."""
        height, width = self.layout.grid.shape
        reach = int(self.aperture.radius) + 3
        top = max(int(cells.min()) // width - reach, 0)
        bottom = min(int(cells.max()) // width + reach + 1, height)
        return light(top, bottom).ravel(), cells - top * width

    def _samples(self, pixels: np.ndarray, starts: np.ndarray, phase: int) -> np.ndarray:
        """Return the pixels of some lenses of one phase, with unlit ones filled from within."""
        samples = np.empty((len(starts), self.pixels[phase].shape[1]), np.float32)
        _gather(pixels, starts, *self.pixels[phase], samples)
        return samples

    def _lens_views(
        self, light: Light, maps: dict[int, list[LensMap]], rows: slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the views of the lenses in some rows, sorted by phase, and each lens's slot."""
        phases = self.phases[rows].ravel()
        order = np.argsort(phases, kind="stable")
        pixels, starts = self._around(light, self.cells[rows].ravel()[order])
        vectors = _aligned(len(order), padded_size(self.aperture))
        for phase, (start, stop) in enumerate(pairwise([0, *np.bincount(phases).cumsum()])):
            if start == stop:
                continue
            samples = self._samples(pixels, starts[start:stop], phase)
            smooth, *sharp = maps[phase]
            if sharp:  # Lenses with detail move to the end, and get the sharp matrix.
                detailed = has_detail(smooth, sharp[0], samples)
                order[start:stop] = order[start:stop][np.argsort(detailed, kind="stable")]
                np.matmul(
                    samples[detailed], sharp[0].views, out=vectors[stop - detailed.sum() : stop]
                )
                samples = samples[~detailed]
            np.matmul(samples, smooth.views, out=vectors[start : start + len(samples)])
        slots = np.empty(len(order), np.int32)
        slots[order] = np.arange(len(order))
        return vectors, slots


def _each(function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    """Map a function over items, on threads."""
    results: list[Any] = [None] * len(items)

    def run(start: int, stop: int) -> None:
        results[start:stop] = [function(item) for item in items[start:stop]]

    in_bands(run, len(items))
    return results


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _aligned(rows: int, cols: int) -> np.ndarray:
    """Return an empty float32 matrix that starts on a cache line."""
    memory = np.empty(rows * cols + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * cols].reshape(rows, cols)


@inner_kernel
def _gather(
    pixels: np.ndarray, starts: np.ndarray, offsets: np.ndarray, spares: np.ndarray, out: np.ndarray
) -> None:
    for lens in range(len(starts)):
        start, row = starts[lens], out[lens]
        for k in range(len(offsets)):
            row[k] = pixels[np.uint32(start + offsets[k])]
            if np.isnan(row[k]):
                row[k] = row[spares[k]] if spares[k] >= 0 else 0


@inner_kernel
def _resample(
    vectors: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    mix: np.ndarray,
    block: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set ``out[:, targets[p]]`` to the weighted sum of the vectors ``sources[p]``, times `mix`."""
    size, zero = vectors.shape[1], np.float32(0)
    for first in range(0, len(targets), len(block)):
        places = targets[first : first + len(block)]
        for p in range(len(places)):
            total, s, w = block[p], sources[first + p], weights[first + p]
            for t in range(0, len(s), 4):
                a, b, c, d = vectors[s[t]], vectors[s[t + 1]], vectors[s[t + 2]], vectors[s[t + 3]]
                wa, wb, wc, wd = w[t], w[t + 1], w[t + 2], w[t + 3]
                for k in range(size):
                    part = wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]
                    total[k] = total[k] + part if t else part
            if len(mix) == 1:
                for v in range(len(out)):
                    total[v] = max(mix[0] * total[v], zero)
                continue
            rr, rg, rb, gr, gg, gb = mix[0], mix[1], mix[2], mix[3], mix[4], mix[5]
            br, bg, bb = mix[6], mix[7], mix[8]
            for v in range(len(out)):
                red, green, blue = total[3 * v], total[3 * v + 1], total[3 * v + 2]
                total[3 * v] = max(rr * red + rg * green + rb * blue, zero)
                total[3 * v + 1] = max(gr * red + gg * green + gb * blue, zero)
                total[3 * v + 2] = max(br * red + bg * green + bb * blue, zero)
        for v in range(len(out)):
            view = out[v]
            if len(mix) == 1:
                for p in range(len(places)):
                    view[np.uint32(places[p]), 0] = block[p, v]
            else:
                for p in range(len(places)):
                    for channel in range(3):
                        view[np.uint32(places[p]), channel] = block[p, 3 * v + channel]
