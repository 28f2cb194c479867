"""Views and weights as one 16-bit array, the way LFToolbox and ESLF files hold them."""

from collections.abc import Callable

import numpy as np

from ..color import to_float, to_uint16
from ..compiled import in_bands
from ..errors import InputError
from ..field import LightField


def pack(field: LightField, out: np.ndarray) -> None:
    """Fill `out`, which has the field's axes in any order; a 2nd or 4th channel is the weight.

    One picture row of all views fits the processor's cache, so that reordering axes is cheap.
    """
    channels = field.shape[4]

    def convert(start: int, stop: int) -> None:
        for row in range(start, stop):
            colour = to_uint16(field.views[:, :, row])
            for channel in range(3 if out.shape[4] >= 3 else 1):
                out[:, :, row, :, channel] = colour[..., channel % channels]
            if out.shape[4] % 2 == 0:
                out[:, :, row, :, -1] = to_uint16(field.weights[:, :, row])

    in_bands(convert, field.shape[2])


def unpack(
    samples: np.ndarray, light: Callable[[np.ndarray], np.ndarray] = to_float
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return contiguous views and weights; of 2 or 4 channels, the last is the weight."""
    if samples.ndim == 4:
        samples = samples[..., np.newaxis]
    if samples.ndim != 5 or samples.shape[4] > 4 or samples.dtype.kind not in "buif":
        raise InputError(
            f"its array holds {samples.dtype} in shape {samples.shape}; expected numbers with "
            "axes (view_row, view_col, row, col, channel)."
        )
    channels = 3 if samples.shape[4] >= 3 else 1
    views = np.empty((*samples.shape[:4], channels), np.float32)
    weights = np.empty(samples.shape[:4], np.float32) if samples.shape[4] > channels else None

    def convert(start: int, stop: int) -> None:
        for row in range(start, stop):
            for channel in range(channels):
                views[:, :, row, :, channel] = light(samples[:, :, row, :, channel])
            if weights is not None:
                weights[:, :, row] = to_float(samples[:, :, row, :, -1])

    in_bands(convert, samples.shape[2])
    return views, weights if weights is not None and weights.any() else None
