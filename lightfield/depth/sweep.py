"""The cost of each shear at each pixel: how far the sheared views are from the central one."""

import cv2
import numpy as np
from numba import float32, uintp

from ..compiled import aligned, fixed_tuple, in_bands, inner_kernel
from .views import Views

_SECTORS = 8
_TURNS = (np.arange(_SECTORS) - np.arange(_SECTORS)[:, None]) % _SECTORS
# The whole aperture, its eight halves and its eight quarters, as sets of sectors. A part must
# match better than the whole by its handicap to be believed.
_APERTURES = np.vstack([_TURNS[:1] < _SECTORS, _TURNS < 4, _TURNS < 2])
_HANDICAPS = np.repeat(np.array([1, 1.25, 1.5], np.float32), [1, _SECTORS, _SECTORS])
_FLOOR = 0.005  # Differences below this say little about which shear is right.
# A pixel that few views see leans on its earlier cost: as a share of the aperture, at a surcharge.
_DOUBT, _SURCHARGE = np.float32(0.015), np.float32(0.003)
_LAGS = np.abs(np.subtract.outer(range(4), range(4)))
_BORDER = 6


def shear_costs(views: Views, shears: np.ndarray, *, partial: bool) -> np.ndarray:
    """Return log costs (shear, row, col); if `partial`, from the aperture's best-matching part."""
    shape = views.guide.shape[:2]
    costs = np.full((len(shears), *shape), np.log(0.02 + 2 * views.noise.level), np.float32)
    du, dv = views.rays.offsets.T
    sectors = np.rint(np.arctan2(du, dv) / (2 * np.pi) * _SECTORS).astype(np.intp) % _SECTORS
    apertures = _APERTURES if partial else _APERTURES[:1]
    _match(costs, views, shears, views.horizons(None), sectors, apertures)
    return costs


def apply_occlusion(
    costs: np.ndarray, views: Views, shears: np.ndarray, disparity: np.ndarray
) -> None:
    """Recompute `costs` in place, each from the views in which `disparity` leaves it in sight."""
    hidden = views.horizons(disparity)
    # Camera views differ in brightness, which flatters the costs of partial apertures.
    costs += np.float32(np.log1p(views.noise.kinship))
    sectors = np.zeros(len(hidden), np.intp)
    _match(costs, views, shears, hidden, sectors, np.ones((1, 1), bool))


def clarity(costs: np.ndarray, views: Views) -> np.ndarray:
    """Return how far each pixel's costs can be believed, from 0 to 1.

    Noise that neighbouring views share looks like faint texture at zero disparity, and would
    claim every plain surface. Costs that vary no more than that with the shear count for nothing.
    Nor do those at the picture's border, where decoded views are spoilt.
    """
    lowest = highest = cv2.blur(costs[0], (5, 5))
    for cost in costs[1:]:
        local = cv2.blur(cost, (5, 5))
        lowest, highest = np.minimum(lowest, local), np.maximum(highest, local)
    contrast = (highest - lowest) / (0.3 * views.noise.kinship + 1e-3)
    down, across = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in contrast.shape)
    inset = np.minimum.outer(down, across).astype(np.float32) / _BORDER
    return (contrast - 1).clip(0, 1) * inset.clip(0.1, 1) ** 2


def _match(
    costs: np.ndarray,
    views: Views,
    shears: np.ndarray,
    hidden: np.ndarray,
    sectors: np.ndarray,
    apertures: np.ndarray,
) -> None:
    """Replace log `costs` with those of the best of `apertures`, which are sets of sectors."""
    count, rows, cols = costs.shape
    planes = views.planes.reshape(len(views.planes), rows, -1)
    width = views.planes.shape[3]
    moves = -shears[None, :, None] * views.rays.offsets[:, None]
    noise, central = views.noise, views.rays.central
    taps = _taps(moves % 1, min(0.2 + 10 * noise.level, 1))
    # Interpolation averages noise away, by an amount that would favour some shears.
    passed = (taps @ noise.grain**_LAGS * taps).sum(axis=3).prod(axis=2)
    scales = np.float32(((1 + passed / passed[0]) / 2) ** -0.35 / 3)
    limit = np.float32(0.02 + 2 * noise.level)  # One occluded view must not outweigh the rest.
    # A view that shares its noise with the central one matches it best at zero, whatever is there.
    alike = noise.kinship ** (np.square(views.rays.offsets).sum(axis=1) / 3)
    shares = views.rays.shares * np.square(1 - alike)
    shares /= shares.sum()
    matching = moves, taps, scales, shares, central, hidden, shears, sectors, limit

    def band(start: int, stop: int) -> None:
        lines = aligned((count + 1, planes.shape[2]))
        sums = aligned((count, apertures.shape[1] + 2, 2 * cols))
        for y in range(start, stop):
            sums.fill(0)
            _sum_errors(sums, lines, planes, views.pad, width, y, *matching)
            _least_mean(costs, y, sums, apertures, _HANDICAPS)

    def before(start: int, stop: int) -> None:
        np.exp(costs[start:stop], out=costs[start:stop])

    def after(start: int, stop: int) -> None:
        for cost in costs[start:stop]:
            np.log(cv2.GaussianBlur(cost, (3, 3), 0.35) + _FLOOR, out=cost)

    in_bands(before, count)
    in_bands(band, rows)
    in_bands(after, count)


def _taps(fractions: np.ndarray, softness: float) -> np.ndarray:
    """Return four cubic weights each, between Catmull-Rom (softness 0) and the B-spline (1)."""
    sharp = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    soft = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
    basis = sharp + softness * (soft - sharp)
    return (fractions[..., None] ** np.arange(4) @ basis).astype(np.float32)


@inner_kernel
def _shift_down(
    line: np.ndarray, view: np.ndarray, y: int, move: np.ndarray, taps: np.ndarray
) -> None:
    """Set `line` to a view's row at ``y + move[0]``."""
    top, last = y + int(np.floor(move[0])), len(view) - 1
    p, q = view[min(max(top - 1, 0), last)], view[min(max(top, 0), last)]
    r, s = view[min(max(top + 1, 0), last)], view[min(max(top + 2, 0), last)]
    a, b, c, d = taps[0, 0], taps[0, 1], taps[0, 2], taps[0, 3]
    for i in range(len(line)):
        line[i] = a * p[i] + b * q[i] + c * r[i] + d * s[i]


@inner_kernel
def _across(line: np.ndarray, i: int, taps: tuple[float, ...]) -> float:
    return (
        taps[0] * line[uintp(i)]
        + taps[1] * line[uintp(i + 1)]
        + taps[2] * line[uintp(i + 2)]
        + taps[3] * line[uintp(i + 3)]
    )


@inner_kernel
def _sum_errors(
    sums: np.ndarray,
    lines: np.ndarray,
    planes: np.ndarray,
    pad: int,
    width: int,
    y: int,
    moves: np.ndarray,
    taps: np.ndarray,
    scales: np.ndarray,
    shares: np.ndarray,
    central: int,
    hidden: np.ndarray,
    shears: np.ndarray,
    sectors: np.ndarray,
    limit: np.float32,
) -> None:
    """For one row, fill ``sums[shear, sector]`` with the views' errors, then with their shares."""
    count, (rows, cols) = len(shears), hidden.shape[1:]
    # Where the second and third channels start. Grey is read three times.
    third = planes.shape[2] - width
    second = third // 2
    line = lines[count]
    for n in range(central):
        for k in range(count):
            _shift_down(line, planes[n], y, moves[n, k], taps[n, k])
            moved = line[pad + int(np.floor(moves[n, k, 1])) - 1 :]
            mean, tap, part = lines[k], fixed_tuple(taps[n, k, 1], 4), float32(1 / central)
            for i in range(third + cols):
                mean[i] = part * _across(moved, i, tap) + (mean[i] if n else float32(0))
    for n in range(central == 1, len(planes)):
        for k in range(count):
            if k == 0 or moves[n, k, 0] != moves[n, k - 1, 0]:
                _shift_down(line, planes[n], y, moves[n, k], taps[n, k])
            row, whole = y + int(np.rint(moves[n, k, 0])), int(np.rint(moves[n, k, 1]))
            first, last = max(-whole, 0), min(cols - whole, cols)
            if not (0 <= row < rows and first < last):
                continue
            moved = line[pad + int(np.floor(moves[n, k, 1])) - 1 + first :]
            mean, tap = lines[k, first:], fixed_tuple(taps[n, k, 1], 4)
            errors, seen = sums[k, sectors[n], first:], sums[k, sectors[n], cols + first :]
            horizon = hidden[min(n, len(hidden) - 1), row, first + whole :]
            share, scale, shear = shares[n], scales[n, k], shears[k]
            for i in range(last - first):
                error = (
                    abs(_across(moved, i, tap) - mean[i])
                    + abs(_across(moved, i + second, tap) - mean[uintp(i + second)])
                    + abs(_across(moved, i + third, tap) - mean[uintp(i + third)])
                )
                weight = share if horizon[i] <= shear else float32(0)
                errors[i] += weight * min(scale * error, limit)
                seen[i] += weight


@inner_kernel
def _least_mean(
    costs: np.ndarray,
    y: int,
    sums: np.ndarray,
    apertures: np.ndarray,
    handicaps: np.ndarray,
) -> None:
    """Write row `y` of `costs`: the least mean error over the apertures."""
    count, _, cols = costs.shape
    for k in range(count):
        cost, total, old = costs[k, y], sums[k, -2], sums[k, -1]
        for i in range(cols):
            old[i], cost[i] = _DOUBT * (cost[i] + _SURCHARGE), np.inf
        for a in range(len(apertures)):
            for i in range(len(total)):
                total[i] = 0
            for sector in range(apertures.shape[1]):
                if apertures[a, sector]:
                    part = sums[k, sector]
                    for i in range(len(total)):
                        total[i] += part[i]
            seen, handicap = total[cols:], handicaps[a]
            for i in range(cols):
                cost[i] = min(cost[i], handicap * (total[i] + old[i]) / (seen[i] + _DOUBT))
