"""Estimate a white image from an ordinary picture.

Averaged over many lenses the scene is flat, and what remains is each lens's falloff. It is fitted
ring by ring with a few terms, too few to absorb the scene. Each pixel of the colour filter's cell
gets its own: on a real sensor their falloffs differ by a tenth at the rim.
"""

import math
from typing import Any

import numpy as np

from ..compiled import in_bands, kernel
from ..lytro import Capture
from .grid import LensletGrid
from .levels import cell, cell_colors

_SAMPLED_PIXELS = 400_000
_RINGS_PER_PITCH = 56
_STEPS_PER_RING = 8
_PRIOR_LENSES = 30.0  # How many lenses' evidence it takes to move a term halfway from its prior.
_HARD_EDGE = 0.4  # The share of light that is left two rings further out.
_PEAK = 1 << 14
_TERMS = 9


def estimate_white(mosaic: np.ndarray, capture: Capture, grid: LensletGrid) -> np.ndarray:
    """Return a uint16 white image for a picture, without colour and with a black level of 0.

    Darkening that all views share cannot be told from the scene, and stays in the picture.
    """
    rings = _fit(mosaic, capture, grid)
    steps = np.arange(_RINGS_PER_PITCH * _STEPS_PER_RING) + 0.5
    table = np.apply_along_axis(
        lambda term: np.interp(steps / _STEPS_PER_RING, np.arange(len(term)), term), 1, rings
    )
    # Rings cannot follow a hard edge of the pupil, so from there on nothing counts as lit.
    mean = rings[..., 0].mean(axis=0)
    edges = np.flatnonzero(mean[2:] < _HARD_EDGE * mean[:-2])
    table[:, edges.min(initial=_RINGS_PER_PITCH) * _STEPS_PER_RING :] = 0
    rows = np.linalg.inv(grid.basis)[:, 1] * grid.pitch
    frame = np.array([grid.origin, grid.middle, *grid.basis / grid.pitch, rows])
    white = np.empty(grid.shape, np.uint16)
    table = (_PEAK * table).astype(np.float32, order="C")
    in_bands(_render, len(white), frame, grid.pitch, table, white)
    return white


@kernel
def _terms(dx: Any, dy: Any, x: Any, y: Any) -> tuple:
    """Return the radius of a place under a lens, and the terms that vary around its ring.

    The place is in pitches from its lens's centre, and the lens in half diagonals from the middle.
    """
    radius = np.sqrt(dx * dx + dy * dy + 1e-12)
    cos, sin = dx / radius, dy / radius
    field, outward, oval = x * x + y * y, cos * x + sin * y, cos * cos - sin * sin
    neighbours = (4 * oval * oval - 3) * oval  # The cosine of six times the angle.
    return radius, field, outward, outward * outward, outward * field, cos, sin, oval, neighbours


def _fit(mosaic: np.ndarray, capture: Capture, grid: LensletGrid) -> np.ndarray:
    """Return coefficients ``(cell pixel, ring, term)`` of a falloff that is 1 at the centre."""
    centers, x, y, own = grid.patches(_SAMPLED_PIXELS)
    lens, x, y = np.nonzero(own)[0], x[own], y[own]
    field = ((centers - grid.middle) / np.hypot(*grid.middle))[lens].T
    dx, dy = (np.array([x, y]) - centers[lens].T) / grid.pitch
    radius, *terms = _terms.py_func(dx, dy, *field)  # type: ignore[attr-defined]
    place = 2 * (y & 1) + (x & 1)
    rings = np.rint(radius * _RINGS_PER_PITCH).astype(np.int16)
    bins = (4 * rings + place).astype(np.int16)
    order = np.argsort(bins, kind="stable")
    edges = np.bincount(bins, minlength=4 * rings.max() + 4).cumsum()[:-1]

    black, white = (cell(capture.bayer, v).ravel()[place] for v in (capture.black, capture.white))
    light = ((mosaic[y, x] - black) / (white - black))[order]
    design = np.take(np.array([np.ones(len(radius)), *terms], np.float32), order, axis=1)
    group = (3 * lens + cell_colors(capture.bayer).ravel()[place])[order]
    lens, inner = lens[order], radius[order] < 0.3
    unclipped = np.where(np.bincount(lens, light >= 1) > 1, 1e-6, 1)

    falloff, trust = np.ones(len(light)), unclipped
    for _ in range(3):  # Each lens's brightness and the falloff are fitted in turn.
        level = np.bincount(group, inner * light) / (np.bincount(group, inner * falloff) + 1e-9)
        level, root = level[group], np.sqrt(trust / trust.max())[lens]
        equations = np.vstack([design * (level * root), light * root])
        moments = np.array([part @ part.T for part in np.split(equations, edges, axis=1)])
        table = _solve_rings(moments.reshape(-1, 4, _TERMS + 1, _TERMS + 1), len(centers))
        parts = zip(table.reshape(-1, _TERMS), np.split(design, edges, axis=1), strict=True)
        falloff = np.concatenate([coefficients @ part for coefficients, part in parts])
        # Lenses on even parts of the scene say the most.
        misfit = np.bincount(lens, (light - level * falloff) ** 2) / np.bincount(lens)
        trust = unclipped / (misfit + 0.3 * np.median(misfit) + 1e-10)

    # Neither the lens centres' colour nor their fading towards the corners has been measured.
    center = table[: _RINGS_PER_PITCH // 8].mean(axis=0).T
    table /= np.maximum(center[0], 1e-3)[:, None]
    table[..., 1] -= table[..., 0] * center[1] / np.maximum(center[0], 1e-3)
    return table.swapaxes(0, 1)


def _solve_rings(moments: np.ndarray, lenses: int) -> np.ndarray:
    """Solve each ring's normal equations, for all of a cell and then for each of its pixels.

    With few lenses, rings lean on their neighbours, terms on zero, and pixels on the whole cell.
    """
    distance = np.abs(np.subtract.outer(*[np.arange(len(moments))] * 2))
    moments = np.tensordot(min(0.5, 20 / lenses) ** distance, moments, 1)
    solution, strength = np.zeros((_TERMS, 1)), np.full(_TERMS, _PRIOR_LENSES / lenses)
    whole = moments.sum(axis=1, keepdims=True), np.r_[1e-9, strength[1:]]
    for equations, prior in (whole, (moments, 4 * strength)):
        ridge = np.diag(prior) * (equations[..., :1, :1] + 1e-200)
        normal, wanted = equations[..., :-1, :-1], equations[..., :-1, -1:]
        solution = np.linalg.solve(normal + ridge, wanted + ridge @ solution)
    return solution[..., 0]


@kernel
def _render(
    start: int, stop: int, frame: np.ndarray, pitch: float, table: np.ndarray, out: np.ndarray
) -> None:
    x0, y0, middle_x, middle_y = frame[0, 0], frame[0, 1], frame[1, 0], frame[1, 1]
    ax, ay, bx, by = frame[2, 0], frame[2, 1], frame[3, 0], frame[3, 1]
    jx, jy, diagonal = frame[4, 0], frame[4, 1], math.hypot(middle_x, middle_y)
    across, down = np.empty(out.shape[1]), np.empty(out.shape[1])
    for y in range(start, stop):
        for x in range(len(across)):
            # The nearest lens is in one of the two rows on either side of the pixel.
            px, py = (x - x0) / pitch, (y - y0) / pitch
            j = np.floor(px * jx + py * jy)
            px, py = px - j * bx, py - j * by
            qx, qy = px - bx, py - by
            i, k = np.floor(px * ax + py * ay + 0.5), np.floor(qx * ax + qy * ay + 0.5)
            px, py, qx, qy = px - i * ax, py - i * ay, qx - k * ax, qy - k * ay
            upper = px * px + py * py < qx * qx + qy * qy
            across[x], down[x] = px if upper else qx, py if upper else qy
        for x in range(len(across)):
            dx, dy = across[x], down[x]
            lens_x, lens_y = x - dx * pitch - middle_x, y - dy * pitch - middle_y
            t = _terms(dx, dy, lens_x / diagonal, lens_y / diagonal)
            c = table[2 * (y & 1) + (x & 1), np.uint32(t[0] * table.shape[1])]
            value = c[0] + c[1] * t[1] + c[2] * t[2] + c[3] * t[3] + c[4] * t[4]
            value += c[5] * t[5] + c[6] * t[6] + c[7] * t[7] + c[8] * t[8]
            out[y, x] = np.int32(value if value > 0 else 0.0)
