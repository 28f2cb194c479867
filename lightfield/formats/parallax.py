"""What the motion between pictures says about them: are they views, and in which order?

In a proper grid a point moves sideways along a row of views, and by as much up or down along a
column. Corners (Shi and Tomasi 1994) are followed from a central view into six others (Lucas and
Kanade 1981), and each votes for the order that explains its motion. A grid that is mirrored in both
directions is a proper grid of the scene turned inside out, so it cannot be recognised.
"""

import functools
import itertools
import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..color import to_grey, to_srgb8

PROPER, MIRRORED, TRANSPOSED = "in order", "mirrored", "transposed"
TRANSPOSED_AND_MIRRORED = "transposed and mirrored"
GRIDS = (PROPER, MIRRORED, TRANSPOSED, TRANSPOSED_AND_MIRRORED)
BLANK = "too plain to tell"
STILL = "alike, with no clear parallax"
IRREGULAR = "moving in a way that fits no grid"
REFOCUSED = "one view at different focus"
UNRELATED = "of different scenes"

Cell = tuple[int, int]
Pictures = Callable[[int, int], np.ndarray]

_SMALLEST_PICTURE, _LARGEST_PICTURE = 16, 1024  # Pixels a side; larger pictures are reduced.
_MOST_POINTS, _LEAST_POINTS = 300, 12
_LEAST_IRREGULAR_POINTS = 40  # Fewer may all lie on one outline, as in a small patch.
_LEAST_STEP = 0.1
"""Pixels a view. Real lenses make rows and columns disagree by a few hundredths."""
_GREATEST_ERROR = 0.5  # Of a point's predicted place, as a share of its motion.
_QUORUM = 0.35  # The share of the moving points that must vote for one order,
_LEAST_SHARE = 0.1  # and that of all points.
_LEAST_AGREEMENT = 0.8  # The share of all votes that it must have.
_GREATEST_SLANT = 0.4  # Motion across a direction, over motion along it.
_GREATEST_ASPECT = 2.0  # Between the spacing of the rows and that of the columns.
_GREATEST_SQUARE_ASPECT = 4.0
"""The same in a square grid. An oblong one may be a wrong guess that takes three rows for one."""
_MID_GREY = 0.18
_SMOOTHING = 1.0  # Pixels. Without it, the corners that are followed may be those of the noise.

# Pictures that fit no grid are compared in a few cells.
_CELLS = 16  # A side.
_GREATEST_PARALLAX = 0.05  # Between neighbours, as a share of the picture's width.
_CONTENT_CHANGE = 0.2  # Of a cell's mean, in standard deviations of all cells.
_NOISE_LEVELS = 4  # Grey levels by which a cell's mean may change anyway.
_CHANGED_SHARE = 0.05  # Of the cells.
_DETAIL_CELL = 24  # Pixels a side at least, so that parallax takes little detail out of a cell.
_ROUNDING_DETAIL = 2  # Squared grey levels: what rounding to 8 bits leaves in a Laplacian.
_REFOCUSED_SHARE = 0.2  # Of the cells.


def examine(picture: Pictures, present: np.ndarray) -> str:
    """Return one of the findings at the top of this module.

    Parameters
    ----------
    picture : callable
        Gives the linear light of the picture in a row and a column of the grid.
    present : bool ndarray of shape (view_rows, view_cols)
        The places that have a picture.

    Examples
    --------
    >>> wall = cv2.GaussianBlur(np.random.default_rng(0).random((64, 64)), (0, 0), 1.5)
    >>> def view(row, col):
    ...     return np.roll(wall, (row, -col), axis=(0, 1))[..., np.newaxis]
    >>> examine(view, np.ones((3, 3), bool))
    'mirrored'
    """
    grey = functools.cache(lambda cell: _prepared(picture(*cell)))
    places = np.argwhere(present)
    row, col = places[np.argmin(np.abs(places - np.array(present.shape) // 2).sum(axis=1))]
    center = int(row), int(col)
    smooth = functools.cache(lambda cell: cv2.GaussianBlur(grey(cell), (0, 0), _SMOOTHING))
    points = _corners(smooth(center))
    if len(points) < _LEAST_POINTS or len(places) < 2:
        return BLANK
    shift = functools.cache(lambda cell: _shifts(smooth(center), smooth(cell), points))
    # Far views show a small parallax, and near ones keep a large one within reach.
    far_reach = [max(1, min((count - 1) // 2, round(count / 3))) for count in present.shape]
    for reach in (far_reach, [1, 1]):
        finding = _vote(shift, present, center, reach)
        if finding in GRIDS:
            return finding
    if _is_noise(grey(center)):
        return BLANK
    near = _arms(present, center, [1, 1])
    far = _arms(present, center, far_reach)
    for cell in itertools.chain(*near):
        if _differ_in_content(grey(center), grey(cell), _usual_motion(shift(cell))):
            return UNRELATED
    if any(_differ_in_focus(grey(center), grey(cell)) for cell in itertools.chain(*far)):
        return REFOCUSED
    return finding


def is_unbroken(picture: Callable[[int], np.ndarray], count: int) -> bool:
    """Say whether the camera moves evenly through `count` pictures, never starting a new row."""

    def examine_three(first: int) -> str:
        return examine(lambda _, col: picture(first + col), np.ones((1, 3), bool))

    if count < 3:
        return True
    findings = [examine_three(first) for first in [*range(0, count - 3, 2), count - 3]]
    # The outermost views of a lens may be too dark to show anything.
    inner_ones_fit = all(finding in GRIDS for finding in findings[1:-1])
    return inner_ones_fit and not {IRREGULAR, UNRELATED} & set(findings)


def are_unrelated(first: np.ndarray, second: np.ndarray) -> bool:
    """Say whether two pictures, in linear light, plainly show different things."""
    return _differ_in_content(_prepared(first), _prepared(second), motion=0)


def _vote(
    shift: Callable[[Cell], np.ndarray], present: np.ndarray, center: Cell, reach: list[int]
) -> str:
    """Return the order that most moving points agree on, or else STILL or IRREGULAR."""
    column_ends, row_ends = _arms(present, center, reach)
    for (first, last), count in zip((column_ends, row_ends), present.shape, strict=True):
        if first == last and count > 1:  # The centre has no neighbour in this direction.
            return STILL
    # The motion (x, y) of each point for one step down the grid, and for one step across.
    down, across = (
        (shift(last) - shift(first)) / max(1, math.dist(first, last))
        for first, last in (column_ends, row_ends)
    )
    speed = np.maximum(np.linalg.norm(down, axis=1), np.linalg.norm(across, axis=1))
    moving = speed > _LEAST_STEP

    # Motion must be proportional to the step. Two views in the next row show a wrong row length,
    # and rows that snake.
    witnesses = {*column_ends, *row_ends}
    if min(present.shape) > 1:
        next_row = center[0] + (1 if center[0] + 1 < len(present) else -1)
        witnesses |= {(next_row, center[1]), (next_row, row_ends[0][1])}
    steady = moving.copy()
    for cell in filter(present.__getitem__, witnesses - {center}):
        predicted = (cell[0] - center[0]) * down + (cell[1] - center[1]) * across
        error = np.linalg.norm(shift(cell) - predicted, axis=1)
        steady &= error < _GREATEST_ERROR * speed * math.dist(cell, center)

    ballots = _ballots(down, across, present.shape)
    votes = {order: np.count_nonzero(ballot & steady) for order, ballot in ballots.items()}
    winner = max(votes, key=votes.__getitem__)
    # Points at the outlines of objects follow no order, so many abstain.
    quorum = max(_LEAST_POINTS, _LEAST_SHARE * len(moving), _QUORUM * moving.sum())
    if votes[winner] >= max(quorum, _LEAST_AGREEMENT * sum(votes.values())):
        return winner
    most_move = moving.sum() > max(len(moving) / 2, _LEAST_IRREGULAR_POINTS)
    return IRREGULAR if most_move and votes[winner] < quorum / 2 else STILL


def _ballots(down: np.ndarray, across: np.ndarray, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Return, for each order, the points whose motion it explains."""
    rows, cols = shape
    if min(rows, cols) == 1:  # A single row or column cannot be mirrored against itself.
        along, sideways = across.T if rows == 1 else down.T[::-1]
        return {PROPER: _is_along(along, sideways), TRANSPOSED: _is_along(sideways, along)}
    aspect = _GREATEST_SQUARE_ASPECT if rows == cols else _GREATEST_ASPECT
    ballots = {}
    for horizontal, vertical, agreeing, opposed in [
        (across, down, PROPER, MIRRORED),
        (down, across, TRANSPOSED, TRANSPOSED_AND_MIRRORED),
    ]:
        dx, dy = horizontal[:, 0], vertical[:, 1]
        slower, faster = np.sort(np.abs([dx, dy]), axis=0)
        fits = _is_along(dx, horizontal[:, 1]) & _is_along(dy, vertical[:, 0])
        fits &= faster < aspect * slower
        ballots[agreeing] = fits & (dx * dy > 0)
        ballots[opposed] = fits & (dx * dy < 0)
    return ballots


def _is_along(along: np.ndarray, sideways: np.ndarray) -> np.ndarray:
    return np.abs(sideways) < _GREATEST_SLANT * np.abs(along)


def _arms(present: np.ndarray, center: Cell, reach: list[int]) -> list[tuple[Cell, Cell]]:
    """Return the outermost pictures within reach: above and below, then left and right."""
    row, col = center
    top, bottom = _ends(np.flatnonzero(present[:, col]), row, reach[0])
    left, right = _ends(np.flatnonzero(present[row]), col, reach[1])
    return [((top, col), (bottom, col)), ((row, left), (row, right))]


def _ends(places: np.ndarray, middle: int, reach: int) -> tuple[int, int]:
    """Return the first and last of `places` within reach, which grows to take in the nearest."""
    distances = np.abs(places - middle)
    nearest = min(distances[distances > 0], default=0)
    within = places[distances <= max(reach, nearest)]
    return int(within[0]), int(within[-1])


def _prepared(light: np.ndarray) -> np.ndarray:
    """Return 8-bit grey of a standard brightness, as the outer views of a lens are darker."""
    grey = np.nan_to_num(to_grey(np.asarray(light, np.float32)), posinf=0, neginf=0)
    if (factor := math.ceil(max(grey.shape) / _LARGEST_PICTURE)) > 1:
        size = [max(1, side // factor) for side in grey.shape[::-1]]
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    return to_srgb8(grey * np.float32(_MID_GREY / max(float(grey.mean()), 1e-9)))


def _corners(grey: np.ndarray) -> np.ndarray:
    """Return the points to follow, of shape (n, 1, 2)."""
    points = cv2.goodFeaturesToTrack(grey, _MOST_POINTS, qualityLevel=0.02, minDistance=3)
    if points is None or min(grey.shape) < _SMALLEST_PICTURE:
        return np.empty((0, 1, 2), np.float32)
    return points


def _shifts(center: np.ndarray, other: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return how far each point moves from one picture to the other; NaN where it is lost."""
    if other is center:
        return np.zeros((len(points), 2))
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        center, other, points, points.copy(), winSize=(13, 13), maxLevel=4
    )
    return np.where(found.reshape(-1, 1), (moved - points).reshape(-1, 2), np.nan)


def _is_noise(grey: np.ndarray) -> bool:
    """Say whether neighbouring pixels have little in common, as in an array of random numbers."""
    return bool(np.diff(grey.astype(np.float32), axis=1).var() >= grey.var())


def _usual_motion(shifts: np.ndarray) -> float:
    """Return how far the median point moves. Lost points count as still."""
    return float(np.median(np.nan_to_num(np.linalg.norm(shifts, axis=1))))


def _differ_in_content(first: np.ndarray, second: np.ndarray, motion: float) -> bool:
    """Say whether part of the picture changes by more than parallax of twice `motion` explains."""
    ours = _coarse(first)
    tolerance = _CONTENT_CHANGE * ours.std() + _NOISE_LEVELS
    reach = 1 + int(min(2 * motion, _GREATEST_PARALLAX * max(first.shape)))
    padded = np.pad(second, reach, mode="edge")
    windows = sliding_window_view(padded, second.shape)[::reach, ::reach]
    shifted = [_coarse(window) for row in windows for window in row]
    lowest, highest = np.min(shifted, axis=0), np.max(shifted, axis=0)
    changed = (ours < lowest - tolerance) | (ours > highest + tolerance)
    return bool(changed.mean() > _CHANGED_SHARE)


def _differ_in_focus(first: np.ndarray, second: np.ndarray) -> bool:
    """Say whether fine detail doubles or halves in part of the picture."""
    ours, theirs = (
        _coarse(cv2.Laplacian(grey, cv2.CV_32F) ** 2, _DETAIL_CELL) + _ROUNDING_DETAIL
        for grey in (first, second)
    )
    changed = (ours > 2 * theirs) | (theirs > 2 * ours)
    return bool(changed.mean() > _REFOCUSED_SHARE)


def _coarse(image: np.ndarray, smallest_cell: int = 1) -> np.ndarray:
    """Return the means of a few cells of a picture."""
    cells = np.clip(np.array(image.shape[::-1]) // smallest_cell, 1, _CELLS)
    return cv2.resize(image.astype(np.float32), cells.tolist(), interpolation=cv2.INTER_AREA)
