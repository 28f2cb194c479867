import numba
import numpy as np

from lightfield.vectors import add_halves, lane, load4, load16, prefetch, store, vector4


def test_vectors_compute_what_numpy_does():
    @numba.njit
    def compute(source, out):
        prefetch(source, 1000)
        store(out, 1, load16(source, 3) + 0.5 * load16(source, 7))
        return lane(vector4(1, 2, 3, 4) * load4(source, 5), 2)

    source, out = np.arange(24, dtype=np.float32) ** 2, np.zeros(18, np.float32)

    assert compute(source, out) == 3 * source[7]
    np.testing.assert_array_equal(out, [0, *(source[3:19] + 0.5 * source[7:23]), 0])


def test_halves_are_added_lane_by_lane():
    @numba.njit
    def fold(source, out):
        store(out, 0, add_halves(add_halves(load16(source, 2))))

    source, out = np.arange(20, dtype=np.float32).reshape(4, 5) ** 2, np.zeros(4, np.float32)
    fold(source, out)

    np.testing.assert_array_equal(out, source.flat[2:18].reshape(4, 4).sum(axis=0))
