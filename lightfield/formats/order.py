"""The one check of the order of views, which every other program's light field goes through."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..field import Window
from .stored import OrderHints, Samples, Stored

_FLIPPED_AXES = {"flip-rows": 0, "flip-columns": 1}


class Correction(NamedTuple):
    """The steps that put a grid in order, and what to tell the user about them."""

    steps: str = ""
    message: str = ""


def check_order(stored: Stored, hints: OrderHints) -> Correction:
    """Return the correction that parallax asks for or, if it shows nothing, the file's kind."""
    from . import parallax

    finding = hints.finding or parallax.examine(stored.view, np.ones(stored.shape[:2], bool))
    if finding == parallax.PROPER:
        return Correction()
    if finding in parallax.GRIDS:
        is_needed = {"transpose": parallax.TRANSPOSED, hints.mirror: parallax.MIRRORED}
        steps = ",".join(step for step, fault in is_needed.items() if fault in finding)
        message = f"parallax shows that its views are {finding}; reading with view order {steps}."
        if parallax.MIRRORED in finding and steps != hints.expected:
            other_flip = "flip-rows" if hints.mirror == "flip-columns" else "flip-columns"
            other = steps.replace(hints.mirror, other_flip)
            message += f" If near things then look far, give --view-order {other}."
        return Correction(steps, message)
    if finding in (parallax.BLANK, parallax.STILL):
        return Correction(hints.expected)
    return Correction(
        hints.expected,
        f"its views seem to be {finding}; check --axes, --grid or --tile, or give --view-order "
        "stored to take them as they are.",
    )


def reordered(array: np.ndarray, steps: str) -> np.ndarray:
    """Apply comma-separated steps to the two leading axes of `array`, without copying.

    Examples
    --------
    >>> reordered(np.array([[0, 1, 2]]), "transpose,flip-rows").tolist()
    [[2], [1], [0]]
    """
    for step in map(str.strip, steps.split(",")):
        if step == "transpose":
            array = array.swapaxes(0, 1)
        elif step in _FLIPPED_AXES:
            array = np.flip(array, _FLIPPED_AXES[step])
        elif step not in ("auto", "stored", ""):
            raise InputError(
                f"{step!r} is no view order; choose auto, stored, or any of transpose, flip-rows "
                "and flip-columns, separated by commas."
            )
    return array


def reordered_shape(shape: tuple[int, ...], steps: str) -> tuple[int, ...]:
    """Return the shape that a light field has after `steps`."""
    return reordered(np.empty(shape[:2]), steps).shape + shape[2:]


def read_reordered(stored: Stored, steps: str, window: Window) -> Samples:
    """Read a window of the light field as it is after `steps`, and no more of the file."""
    source = []
    for numbers in np.indices(stored.shape[:2]):  # Each view's stored row, then its column.
        wanted = reordered(numbers, steps)[window[:2]]
        source.append(slice(int(wanted.min()), int(wanted.max()) + 1))
    light, weights, assumption = stored.read((*source, *window[2:]))
    weights = None if weights is None else reordered(weights, steps)
    return Samples(reordered(light, steps), weights, assumption)
