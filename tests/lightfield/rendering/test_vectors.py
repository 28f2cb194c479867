import numba
import numpy as np

from lightfield.rendering.vectors import lane, load4, load16, prefetch, store, vector4


def test_vectors_compute_what_numpy_does():
    @numba.njit
    def compute(source, out):
        prefetch(source, 1000)
        store(out, 1, load16(source, 3) + 0.5 * load16(source, 7))
        return lane(vector4(1, 2, 3, 4) * load4(source, 5), 2)

    source, out = np.arange(24, dtype=np.float32) ** 2, np.zeros(18, np.float32)

    assert compute(source, out) == 3 * source[7]
    np.testing.assert_array_equal(out, [0, *(source[3:19] + 0.5 * source[7:23]), 0])
