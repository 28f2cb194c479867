import numpy as np
import pytest

from lightfield.rendering.interpolation import TAPS, interpolator


@pytest.mark.parametrize(
    ("frequency", "gain", "misplacement"),
    [(0.02, 2e-4, 3e-5), (0.2, 5e-3, 1e-3), (0.39, 0.02, 4e-3)],
)
def test_waves_keep_their_height_and_place_at_every_fraction(frequency, gain, misplacement):
    positions = np.linspace(-2, 2, 81)
    firsts, taps = interpolator(positions)
    distances = firsts[:, None] + np.arange(TAPS) - positions[:, None]
    response = (taps * np.exp(2j * np.pi * frequency * distances)).sum(axis=1)
    assert abs(abs(response) - 1).max() < gain
    assert abs(np.angle(response)).max() / (2 * np.pi * frequency) < misplacement
