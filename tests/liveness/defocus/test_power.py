import numpy as np
import pytest

from liveness.defocus import RADII, PowerHistogram


def grating(across, down):
    y, x = np.indices((150, 150))
    return 0.5 + 0.2 * np.cos(2 * np.pi * (across * x + down * y) / 150)


def test_a_grating_is_inside_the_circles_beyond_its_frequency():
    # 22.5 cycles lie between the radii 15 and 30, and 62.2 between 50 and 75.
    features = PowerHistogram().transform([[grating(18, -13.5), grating(44, 44)]])

    np.testing.assert_allclose(features.reshape(3, 5), [[0, 0, 100, 100, 0]] * 3, atol=1.5)


def test_regions_are_told_apart():
    y, x = np.indices((150, 150))
    nose = np.where(np.hypot(x - 74.5, y - 92) < 25, grating(22, 0), grating(62, 0))

    by_region = PowerHistogram([40]).transform([[nose, grating(62, 0)]])[0]

    np.testing.assert_allclose(by_region, [100, 0, 0], atol=4)


@pytest.mark.parametrize("radii", RADII.values())
def test_one_region_over_everything_equals_a_plain_spectrum(radii):
    image = np.random.default_rng(0).random((150, 150))
    power = abs(np.fft.fftshift(np.fft.fft2(image - image.mean()))) ** 2
    distance = np.hypot(*(np.indices((150, 150)) - 75))
    expected = [100 * power[distance <= radius].sum() / power.sum() for radius in radii]

    features = PowerHistogram(radii, regions=[500]).transform([[image, 0 * image]])

    np.testing.assert_allclose(features[0], expected, atol=1e-3)


def test_the_six_sets_have_the_published_sizes():
    assert [len(radii) for radii in RADII.values()] == [75, 25, 15, 7, 5, 5]


def test_radii_must_increase():
    with pytest.raises(ValueError, match="increasing"):
        PowerHistogram([30, 5]).transform(np.zeros((1, 2, 150, 150)))
