import numpy as np
import pytest

from lightfield import color


def test_known_levels():
    assert color.from_srgb(np.uint8([0, 10, 188, 255])) == pytest.approx(
        [0, 0.003035, 0.502886, 1], abs=1e-6
    )
    assert color.to_srgb8(np.array([-1, 0.003035, 0.5, 9])).tolist() == [0, 10, 188, 255]


def test_every_eight_bit_level_survives():
    levels = np.arange(256, dtype=np.uint8)

    np.testing.assert_array_equal(color.to_srgb8(color.from_srgb(levels)), levels)
