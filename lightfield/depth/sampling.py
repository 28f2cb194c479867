"""Cubic interpolation of pictures whose pixels hold four channels.

Four neighbouring pixels of four channels are sixteen adjacent numbers, so one sample needs four
vector loads. Numba does not find that by itself; `interpolate` spells it out for LLVM, which
turns it into the vector instructions of whatever processor it runs on.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

CHANNELS = 4
TAPS = 4
PHASES = 256
"""Positions are rounded to this many steps a pixel."""

_SHARPNESS = 0.6


def cubic_taps() -> np.ndarray:
    """Return the weights of pixels -1 to 2 for each phase, as (phase, tap, channel).

    This is the cubic convolution kernel of Keys (1981), with ``a = -0.6``. The usual -0.5 and
    -0.75 move detail of 0.15 to 0.25 cycles a pixel less exactly, and most parallax is read there.
    """
    distance = np.abs(np.arange(PHASES)[:, None] / PHASES - np.arange(-1, TAPS - 1))
    near = ((2 - _SHARPNESS) * distance - (3 - _SHARPNESS)) * distance**2 + 1
    far = -_SHARPNESS * (((distance - 5) * distance + 8) * distance - 4)
    taps = np.where(distance <= 1, near, far).astype(np.float32)
    return np.repeat(taps[..., None], CHANNELS, axis=2)


@intrinsic
def interpolate(_: Any, view: Any, start: Any, pitch: Any, taps: Any, down: Any, right: Any) -> Any:
    """In a kernel, return the four channels of a contiguous float32 `view` between its pixels.

    The 4 x 4 pixels that are read begin `start` numbers into `view`, whose rows are `pitch`
    numbers apart. `down` and `right` are phases, which select rows of `cubic_taps`. Nothing is
    checked against the bounds of the arrays.
    """
    index = types.int64
    result = types.UniTuple(types.float32, CHANNELS)
    width = TAPS * CHANNELS

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view_value, start, pitch, taps_value, down, right = arguments
        pixels = context.make_array(view)(context, builder, view_value).data
        table = context.make_array(taps)(context, builder, taps_value).data

        def load(array: Any, row: Any, row_length: Any, offset: Any) -> Any:
            address = builder.gep(array, [builder.add(builder.mul(row, row_length), offset)])
            vector = ir.VectorType(ir.FloatType(), width)
            return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)

        def pick(vector: Any, lanes: Any) -> Any:
            order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
            return builder.shuffle_vector(vector, vector, order)

        def add(first: Any, second: Any) -> Any:
            return builder.fadd(first, second, flags=["contract"])

        def multiply(first: Any, second: Any) -> Any:
            return builder.fmul(first, second, flags=["contract"])

        number = ir.IntType(64)
        row_weights = load(table, down, number(width), number(0))
        rows = [
            multiply(
                load(pixels, number(row), pitch, start), pick(row_weights, [row * CHANNELS] * width)
            )
            for row in range(TAPS)
        ]
        columns = add(add(add(rows[0], rows[1]), rows[2]), rows[3])
        columns = multiply(columns, load(table, right, number(width), number(0)))
        pairs = add(pick(columns, range(8)), pick(columns, range(8, 16)))
        pixel = add(pick(pairs, range(4)), pick(pairs, range(4, 8)))
        channels = [builder.extract_element(pixel, number(lane)) for lane in range(CHANNELS)]
        return context.make_tuple(builder, result, channels)

    return result(view, index, index, taps, index, index), generate
