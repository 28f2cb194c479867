import numpy as np
from scipy.ndimage import correlate

from liveness.cues.phases import phase_codes


def test_the_codes_are_the_signs_of_a_short_time_fourier_transform():
    channel = np.random.default_rng(0).integers(0, 256, (20, 31), np.uint8)
    wave, flat = np.exp(-2j * np.pi * np.arange(-2, 3) / 5), np.ones(5)
    expected = np.zeros(channel.shape, int)
    for down, across in ((flat, wave), (wave, flat), (wave, wave), (wave.conj(), wave)):
        for part in (np.real, np.imag):
            response = correlate(channel.astype(float), part(np.outer(down, across)), mode="mirror")
            expected = 2 * expected + (response > 0.01)

    np.testing.assert_array_equal(phase_codes(channel[np.newaxis])[0], expected)
