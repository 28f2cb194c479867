"""Estimate a white image from an ordinary picture.

Averaged over many lenses the scene is flat, and what remains is each lens's falloff. The main lens
is round, so that falloff is a function of a few symmetric terms: too few to absorb the scene.
"""

import math
from typing import Any

import numpy as np

from ..compiled import in_bands, kernel
from ..lytro import Capture
from .grid import LensletGrid
from .levels import cell, cell_colors

_SAMPLED_LENSES = 45  # A side.
_RINGS_PER_PITCH = 56
_PRIOR_LENSES = 10.0  # How many lenses' evidence it takes to move a term halfway from zero.
_PEAK = 1 << 14


def estimate_white(mosaic: np.ndarray, capture: Capture, grid: LensletGrid) -> np.ndarray:
    """Return a uint16 white image for a picture, without colour and with a black level of 0.

    Darkening that all views share cannot be told from the scene, and stays in the picture.
    """
    white = np.empty(grid.shape, np.uint16)
    frame = np.array([grid.origin, grid.middle, *grid.basis, *np.linalg.inv(grid.basis)])
    in_bands(_render, len(white), frame, _PEAK * _fit(mosaic, capture, grid), white)
    return white


@kernel
def _terms(dx: Any, dy: Any, x: Any, y: Any) -> tuple:
    """Return the radius of a place under a lens, and the terms that vary around its ring.

    The place is in pitches from the lens's centre, and the lens in half diagonals from the sensor's.
    """
    radius = np.sqrt(dx * dx + dy * dy + 1e-12)
    field, outward, c = x * x + y * y, (dx * x + dy * y) / radius, (dx / radius) ** 2
    neighbours = ((32 * c - 48) * c + 18) * c - 1  # The cosine of six times the angle.
    return radius, field, outward, outward * outward, outward * field, neighbours


def _fit(mosaic: np.ndarray, capture: Capture, grid: LensletGrid) -> np.ndarray:
    """Return the coefficients ``(ring, term)`` of the falloff, which is near 1 at the centre."""
    reach = int(0.72 * grid.pitch) + 1
    spread = grid.spread(_SAMPLED_LENSES, _SAMPLED_LENSES, reach + 1)
    centers = np.unique(spread.reshape(-1, 2), axis=0)
    dy, dx = np.indices((2 * reach + 1,) * 2).reshape(2, -1) - reach
    near = np.hypot(dx, dy) < (0.58 if grid.stagger else 0.71) * grid.pitch + 0.7
    x, y = np.rint(centers).astype(int).T[..., None] + np.array([dx[near], dy[near]])[:, None]
    offsets = (x - centers[:, :1]) + 1j * (y - centers[:, 1:])
    own = np.ones(x.shape, bool)
    for step in (*grid.basis, grid.basis[1] - grid.basis[0]):
        own &= np.abs((offsets / complex(*step)).real) <= 0.5
    lens = np.nonzero(own)[0]
    x, y, offsets = x[own], y[own], offsets[own] / grid.pitch
    field = ((centers - grid.middle) / np.hypot(*grid.middle))[lens]
    radius, *terms = _terms.py_func(offsets.real, offsets.imag, *field.T)  # type: ignore[attr-defined]
    design = np.column_stack([np.ones(len(radius)), *terms])

    black, white = (cell(capture.bayer, v)[y & 1, x & 1] for v in (capture.black, capture.white))
    light = (mosaic[y, x] - black) / (white - black)
    group = 3 * lens + cell_colors(capture.bayer)[y & 1, x & 1]
    unclipped = np.where(np.bincount(lens, light >= 1) > 1, 1e-6, 1)
    rings = np.rint(radius * _RINGS_PER_PITCH).astype(np.int16)
    members = np.split(np.argsort(rings, kind="stable"), np.bincount(rings).cumsum()[:-1])

    inner = (radius < 0.3).astype(float)
    falloff, trust = np.ones(len(light)), unclipped
    for _ in range(3):
        level = np.bincount(group, inner * light) / (np.bincount(group, inner * falloff) + 1e-9)
        level = level[group]
        table = _ring_fits(design * level[:, None], light, trust[lens], members, len(centers))
        falloff = np.einsum("ij,ij->i", design, table[rings])
        # Lenses on even parts of the scene say the most.
        misfit = np.bincount(lens, (light - level * falloff) ** 2) / np.bincount(lens)
        trust = unclipped / (misfit + 0.3 * np.median(misfit) + 1e-10)
    return np.pad(table, [(0, _RINGS_PER_PITCH), (0, 0)], mode="edge")


def _ring_fits(
    design: np.ndarray, light: np.ndarray, trust: np.ndarray, rings: list[np.ndarray], lenses: int
) -> np.ndarray:
    """Solve each ring by ridge regression; rings with few pixels lean on their neighbours."""
    augmented = np.column_stack([design, light]) * np.sqrt(trust)[:, None]
    moments = np.array([(part := augmented[ring]).T @ part for ring in rings])
    distance = np.abs(np.subtract.outer(*[np.arange(len(rings))] * 2))
    moments = np.tensordot(min(0.5, 20 / lenses) ** distance, moments, 1)
    ridge = np.diag([1e-9] + [_PRIOR_LENSES / lenses] * (design.shape[1] - 1))
    normal = moments[:, :-1, :-1] + ridge * (moments[:, :1, :1] + 1e-200)
    return np.linalg.solve(normal, moments[:, :-1, -1:])[..., 0]


@kernel
def _render(start: int, stop: int, frame: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    x0, y0, middle_x, middle_y = frame[0, 0], frame[0, 1], frame[1, 0], frame[1, 1]
    ax, ay, bx, by = frame[2, 0], frame[2, 1], frame[3, 0], frame[3, 1]
    jx, jy = frame[4, 1], frame[5, 1]
    pitch, diagonal = math.hypot(ax, ay), math.hypot(middle_x, middle_y)
    terms = np.empty((6, out.shape[1]), np.float32)
    for y in range(start, stop):
        for x in range(out.shape[1]):
            # The nearest lens is in one of the two rows on either side of the pixel.
            j = np.floor((x - x0) * jx + (y - y0) * jy)
            px, py = x - x0 - j * bx, y - y0 - j * by
            qx, qy = px - bx, py - by
            i = np.rint((px * ax + py * ay) / pitch**2)
            k = np.rint((qx * ax + qy * ay) / pitch**2)
            px, py, qx, qy = px - i * ax, py - i * ay, qx - k * ax, qy - k * ay
            upper = px * px + py * py < qx * qx + qy * qy
            dx, dy = px if upper else qx, py if upper else qy
            t = _terms(
                dx / pitch,
                dy / pitch,
                (x - dx - middle_x) / diagonal,
                (y - dy - middle_y) / diagonal,
            )
            terms[0, x], terms[1, x], terms[2, x] = t[0] * _RINGS_PER_PITCH, t[1], t[2]
            terms[3, x], terms[4, x], terms[5, x] = t[3], t[4], t[5]
        for x in range(out.shape[1]):
            ring = np.uint32(terms[0, x])
            share = terms[0, x] - ring
            inner, outer = table[ring, 0], table[ring + np.uint32(1), 0]
            for term in range(1, 6):
                inner += table[ring, term] * terms[term, x]
                outer += table[ring + np.uint32(1), term] * terms[term, x]
            out[y, x] = min(max(inner + share * (outer - inner), 0.0), 65535.0)
