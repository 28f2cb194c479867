"""Cubic interpolation of pictures whose pixels hold four channels.

Four neighbouring pixels of four channels are sixteen adjacent numbers, so one sample needs four
vector loads. Numba does not find that by itself; `interpolate` spells it out for LLVM, which
turns it into the vector instructions of whatever processor it runs on.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

CHANNELS = 4
TAPS = 4
PHASE_BITS = 8
PHASES = 1 << PHASE_BITS
"""Positions are rounded to this many steps a pixel."""

_SHARPNESS = 0.6
_ROW = TAPS * CHANNELS


def cubic_taps() -> np.ndarray:
    """Return the weights of pixels -1 to 2 for each phase, as (phase, tap, channel).

    This is the cubic convolution kernel of Keys (1981), with ``a = -0.6``. The usual -0.5 and
    -0.75 misplace detail of 0.1 to 0.25 cycles a pixel by more, and most parallax is read there.
    """
    distance = np.abs(np.arange(PHASES)[:, None] / PHASES - np.arange(-1, TAPS - 1))
    near = ((2 - _SHARPNESS) * distance - (3 - _SHARPNESS)) * distance**2 + 1
    far = -_SHARPNESS * (((distance - 5) * distance + 8) * distance - 4)
    taps = np.where(distance <= 1, near, far).astype(np.float32)
    return np.repeat(taps[..., None], CHANNELS, axis=2)


_intrinsic: Any = intrinsic  # Its declared type does not know that callers omit the first argument.


@_intrinsic
def interpolate(_: Any, view: Any, start: Any, pitch: Any, taps: Any, down: Any, right: Any) -> Any:
    """In a kernel, return the four channels of `view` at a place between its pixels.

    The 4 x 4 pixels that are read begin `start` numbers into `view`, whose rows are `pitch`
    numbers apart. `down` and `right` are phases, which select rows of `taps`. Both arrays are
    contiguous float32, and nothing is checked against their bounds. In NumPy, for the block of
    shape (4, 4, channel), this is ``einsum("yxc,yc,xc->c", block, taps[down], taps[right])``.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view_value, start, pitch, taps_value, down, right = values
        pixels = context.make_array(view)(context, builder, view_value).data
        table = context.make_array(taps)(context, builder, taps_value).data
        code = _Vectors(builder)

        def row(index: int) -> Any:
            return code.load(pixels, builder.add(start, code.times(pitch, index)))

        def weights(phase: Any) -> Any:
            return code.load(table, code.times(phase, _ROW))

        def whole_pixel() -> Any:  # As half of a sweep's samples are.
            return code.pick(row(1), range(CHANNELS, 2 * CHANNELS))

        def blend() -> Any:
            shares = [code.pick(weights(down), [k * CHANNELS] * _ROW) for k in range(TAPS)]
            columns = code.sum([code.multiply(row(k), shares[k]) for k in range(TAPS)])
            return code.add_halves(code.add_halves(code.multiply(columns, weights(right))))

        pixel = code.choose(builder.or_(down, right), if_zero=whole_pixel, otherwise=blend)
        channels = [builder.extract_element(pixel, start.type(k)) for k in range(CHANNELS)]
        return context.make_tuple(builder, signature.return_type, channels)

    index, pixel = types.int64, types.UniTuple(types.float32, CHANNELS)
    return pixel(view, index, index, taps, index, index), generate


class _Vectors:
    """Writes LLVM instructions for vectors of float32."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder

    def times(self, index: Any, factor: int) -> Any:
        return self.builder.mul(index, index.type(factor))

    def load(self, array: Any, index: Any) -> Any:
        pointer = ir.VectorType(ir.FloatType(), _ROW).as_pointer()
        address = self.builder.bitcast(self.builder.gep(array, [index]), pointer)
        return self.builder.load(address, align=4)

    def pick(self, vector: Any, lanes: Sequence[int]) -> Any:
        order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
        return self.builder.shuffle_vector(vector, vector, order)

    def multiply(self, first: Any, second: Any) -> Any:
        return self.builder.fmul(first, second, flags=["contract"])

    def sum(self, vectors: Sequence[Any]) -> Any:
        return functools.reduce(functools.partial(self.builder.fadd, flags=["contract"]), vectors)

    def add_halves(self, vector: Any) -> Any:
        lanes = range(vector.type.count)
        half = len(lanes) // 2
        return self.sum([self.pick(vector, lanes[:half]), self.pick(vector, lanes[half:])])

    def choose(self, number: Any, if_zero: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        results = []
        with self.builder.if_else(self.builder.icmp_signed("==", number, number.type(0))) as arms:
            for arm, write in zip(arms, (if_zero, otherwise), strict=True):
                with arm:
                    results.append((write(), self.builder.block))
        chosen = self.builder.phi(results[0][0].type)
        for value, block in results:
            chosen.add_incoming(value, block)
        return chosen
