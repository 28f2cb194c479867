import math

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.exceptions import NotFittedError

from liveness.defocus import GLOH


def test_histograms_equal_a_count_pixel_by_pixel():
    image = np.random.default_rng(0).random((150, 150))
    dy, dx = np.gradient(gaussian_filter(image, 1))
    expected = np.zeros((17, 16))
    for row, col in np.ndindex(50, 50):
        radius = math.hypot(row - 24.5, col - 24.5) * 15 / 25
        sector = int(math.degrees(math.atan2(row - 24.5, col - 24.5)) % 360 // 45)
        gradient = dy[50 + row, 50 + col], dx[50 + row, 50 + col]
        if radius <= 15:
            region = 0 if radius <= 6 else 1 + sector if radius <= 11 else 9 + sector
            turn = int(math.degrees(math.atan2(*gradient)) % 360 // 22.5)
            expected[region, turn] += math.hypot(*gradient)

    features = GLOH(50, variance=None).transform([[image, 0 * image]])

    np.testing.assert_allclose(features.reshape(9, 17, 16)[4], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("patch", "overlap", "patches"),
    [
        (150, False, 1),
        (150, True, 1),
        (75, False, 4),
        (75, True, 9),
        (50, True, 25),
        (25, False, 36),
    ],
)
def test_each_patch_has_272_values(patch, overlap, patches):
    features = GLOH(patch, overlap=overlap, variance=None).transform(np.zeros((1, 2, 150, 150)))

    assert features.shape == (1, 272 * patches)


@pytest.mark.parametrize("variance", [0.9, 0.95, 0.98])
def test_pca_keeps_the_fewest_components_with_that_variance(labelled_pairs, variance):
    pairs, _ = labelled_pairs
    total = GLOH(variance=None).transform(pairs).var(axis=0).sum()

    kept = GLOH(variance=variance).fit_transform(pairs).var(axis=0)

    assert kept[:-1].sum() < variance * total <= kept.sum()


def test_pca_must_be_fitted(labelled_pairs):
    with pytest.raises(NotFittedError):
        GLOH().transform(labelled_pairs[0])
