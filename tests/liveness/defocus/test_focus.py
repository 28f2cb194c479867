import numpy as np
import pytest
import pywt
from scipy import ndimage

from liveness.defocus import FOCUS_MEASURES, FocusFeature, focus_measure


def by_definition(image, measure):
    def at(dy, dx):
        return np.roll(image, (-dy, -dx), (0, 1))

    def second(dy, dx):
        return 2 * image - at(dy, dx) - at(-dy, -dx)

    def variance(values):
        return ndimage.generic_filter(values, np.var, 7)

    approximation, details = pywt.dwt2(image, "db6")
    bands = [
        abs(pywt.idwt2((0 * approximation, [d * (d is kept) for d in details]), "db6"))
        for kept in details
    ]
    modified = abs(second(0, 1)) + abs(second(1, 0))
    tenengrad = ndimage.sobel(image, 0) ** 2 + ndimage.sobel(image, 1) ** 2
    return {
        "GLVA": lambda: variance(image),
        "LAPM": lambda: modified,
        "LAPD": lambda: modified + (abs(second(1, 1)) + abs(second(1, -1))) / 2**0.5,
        "LAPV": lambda: variance(second(0, 1) + second(1, 0)),
        "TENG": lambda: tenengrad,
        "TENV": lambda: variance(tenengrad),
        "WAVS": lambda: sum(bands),
        "WAVV": lambda: sum(map(variance, bands)),
    }[measure]()


@pytest.mark.parametrize("measure", FOCUS_MEASURES)
def test_measure_equals_its_definition(measure):
    image = np.random.default_rng(0).random((20, 26))
    inner = np.s_[4:-4, 4:-4]

    expected = by_definition(image, measure)

    np.testing.assert_allclose(focus_measure(image, measure)[inner], expected[inner], atol=1e-4)


def test_parabola_of_stripes_whose_contrast_is_a_parabola():
    # Rows that alternate between +p and -p have a second difference of 4 p in each of 150 rows.
    x = np.linspace(-1, 1, 150)
    stripes = np.outer((-1) ** np.arange(150), -0.1 * x**2 + 0.05 * x + 0.3)
    pair = [0.5 + stripes, np.full((150, 150), 0.5)]

    features = FocusFeature().transform([pair, pair[::-1]])

    np.testing.assert_allclose(features, [[-60, 30, 180], [60, -30, -180]], rtol=5e-3)


def test_unknown_measure_lists_the_choices():
    with pytest.raises(ValueError, match="GLVA, LAPD"):
        focus_measure(np.zeros((8, 8)), "lap")
