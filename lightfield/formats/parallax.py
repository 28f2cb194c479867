"""What the motion between pictures says about them: are they views, and in which order?

In a proper grid a point moves sideways along a row of views, and by as much up or down along a
column. Corners (Shi and Tomasi 1994) are followed from a central view into six others (Lucas and
Kanade 1981), and each votes for the order that explains its motion. A grid that is mirrored in both
directions is a proper grid of the scene turned inside out, so it cannot be recognised.
"""

import functools
import math
from collections.abc import Callable

import cv2
import numpy as np

from ..color import to_grey, to_srgb8

PROPER, MIRRORED, TRANSPOSED = "in order", "mirrored", "transposed"
GRIDS = (PROPER, MIRRORED, TRANSPOSED, "transposed and mirrored")
BLANK = "too plain to tell"
STILL = "alike, with no clear parallax"
IRREGULAR = "moving in a way that fits no grid"
REFOCUSED = "one view at different focus"
UNRELATED = "of different scenes"

Cell = tuple[int, int]
Pictures = Callable[[int, int], np.ndarray]

_SMALLEST_PICTURE, _LARGEST_PICTURE = 16, 1024  # Pixels a side; larger pictures are reduced.
_MOST_POINTS, _LEAST_POINTS = 300, 12
_LEAST_STEP = 0.1
"""Pixels a view. Real lenses make rows and columns disagree by a few hundredths."""
_QUORUM = 0.35  # The share of the moving points that must vote for one order.
_LEAST_AGREEMENT = 0.8  # The share of all votes that it must have.
_GREATEST_SLANT = 0.4  # Motion across a direction, over motion along it.
_GREATEST_ASPECT = 2.0  # Between the spacing of the rows and that of the columns.
_CELLS = 16  # A side, of the coarse pictures that are compared.
_MID_GREY = 0.18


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
    points = _corners(grey(center))
    if len(points) < _LEAST_POINTS or len(places) < 2:
        return BLANK
    shift = functools.cache(lambda cell: _shifts(grey(center), grey(cell), points))
    # Far views show a small parallax, and near ones keep a large one within reach.
    far_reach = [max(1, min((count - 1) // 2, round(count / 3))) for count in present.shape]
    for reach in (far_reach, [1, 1]):
        finding = _vote(shift, present, center, reach)
        if finding in GRIDS:
            return finding
    near = _arms(present, center, [1, 1])
    far = _arms(present, center, far_reach)
    if any(_differ_in_content(grey(center), grey(cell)) for arm in near for cell in arm):
        return UNRELATED
    if any(_differ_in_focus(grey(center), grey(cell)) for arm in far for cell in arm):
        return REFOCUSED
    return finding


def is_unbroken(picture: Callable[[int], np.ndarray], count: int) -> bool:
    """Say whether the camera moves evenly through `count` pictures, never starting a new row."""

    def examine_three(first: int) -> str:
        return examine(lambda _, col: picture(first + col), np.ones((1, 3), bool))

    firsts = [*range(0, count - 3, 2), max(0, count - 3)] if count >= 3 else []
    return not any(examine_three(first) in (IRREGULAR, UNRELATED) for first in firsts)


def are_unrelated(first: np.ndarray, second: np.ndarray) -> bool:
    """Say whether two pictures, in linear light, plainly show different things."""
    return _differ_in_content(_prepared(first), _prepared(second))


def _vote(
    shift: Callable[[Cell], np.ndarray], present: np.ndarray, center: Cell, reach: list[int]
) -> str:
    """Return the order that most moving points agree on, or else STILL or IRREGULAR."""
    column_ends, row_ends = _arms(present, center, reach)
    measured = [ends[0] != ends[1] for ends in (column_ends, row_ends)]
    if measured != [count > 1 for count in present.shape]:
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
    if all(measured):
        next_row = center[0] + (1 if center[0] + 1 < len(present) else -1)
        witnesses |= {(next_row, center[1]), (next_row, row_ends[0][1])}
    steady = moving.copy()
    for cell in filter(present.__getitem__, witnesses - {center}):
        predicted = (cell[0] - center[0]) * down + (cell[1] - center[1]) * across
        error = np.linalg.norm(shift(cell) - predicted, axis=1)
        steady &= error < 0.5 * speed * math.dist(cell, center)

    ballots = _ballots(down, across, measured)
    votes = {order: np.count_nonzero(ballot & steady) for order, ballot in ballots.items()}
    winner = max(votes, key=votes.__getitem__)
    # Points at the outlines of objects follow no order, so many abstain.
    quorum = max(_LEAST_POINTS, 0.1 * len(moving), _QUORUM * moving.sum())
    if votes[winner] >= max(quorum, _LEAST_AGREEMENT * sum(votes.values())):
        return winner
    is_irregular = moving.mean() > 0.5 and votes[winner] < quorum / 2
    return IRREGULAR if is_irregular else STILL


def _ballots(down: np.ndarray, across: np.ndarray, measured: list[bool]) -> dict[str, np.ndarray]:
    """Return, for each order, the points whose motion it explains."""
    if not all(measured):  # A single row or column cannot be mirrored against itself.
        along, sideways = across.T if measured[1] else down.T[::-1]
        return {PROPER: _is_along(along, sideways), TRANSPOSED: _is_along(sideways, along)}
    ballots = {}
    for first, second, agreeing, opposed in [
        (across, down, *GRIDS[:2]),
        (down, across, *GRIDS[2:]),
    ]:
        sideways, upwards = first[:, 0], second[:, 1]
        fits = _is_along(sideways, first[:, 1]) & _is_along(upwards, second[:, 0])
        slower, faster = np.sort(np.abs([sideways, upwards]), axis=0)
        fits &= faster < _GREATEST_ASPECT * slower
        ballots[agreeing] = fits & (sideways * upwards > 0)
        ballots[opposed] = fits & (sideways * upwards < 0)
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
    """Return points to follow. A picture of noise has corners everywhere, and none of any use."""
    none = np.empty((0, 1, 2), np.float32)
    if min(grey.shape) < _SMALLEST_PICTURE:
        return none
    is_noise = np.diff(grey.astype(np.float32), axis=1).var() >= grey.var()
    points = None if is_noise else cv2.goodFeaturesToTrack(grey, _MOST_POINTS, 0.02, 3)
    return none if points is None else points


def _shifts(center: np.ndarray, other: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return how far each point moves from one picture to the other; NaN where it is lost."""
    if other is center:
        return np.zeros((len(points), 2))
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        center, other, points, points.copy(), winSize=(13, 13), maxLevel=4
    )
    return np.where(found.reshape(-1, 1), (moved - points).reshape(-1, 2), np.nan)


def _differ_in_content(first: np.ndarray, second: np.ndarray) -> bool:
    """Say whether over a tenth of the picture changes, at a scale that parallax leaves alone."""
    ours, theirs = _coarse(first), _coarse(second)
    tolerance = 0.3 * ours.std() + 2  # Grey levels.
    return bool(np.mean(np.abs(ours - theirs) > tolerance) > 0.1)


def _differ_in_focus(first: np.ndarray, second: np.ndarray) -> bool:
    """Say whether fine detail doubles or halves in over a fifth of the picture."""
    ours, theirs = (_coarse(cv2.Laplacian(grey, cv2.CV_32F) ** 2) for grey in (first, second))
    noise_floor = 2  # Squared grey levels: what rounding to 8 bits leaves in a Laplacian.
    return bool(np.mean(np.abs(np.log2((ours + noise_floor) / (theirs + noise_floor))) > 1) > 0.2)


def _coarse(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image.astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
