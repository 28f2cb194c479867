import numpy as np
import pytest

import lightfield as lf


def light(x, y, u, v):
    return 2 + np.sin(0.5 * x + 0.3 * u) * np.cos(0.4 * y - 0.2 * v) + 0.05 * u


@pytest.mark.parametrize(("alpha", "k"), [(1, 1), (0.85, 1), (1.3, 1), (1.1, 6)])
def test_equals_the_integral_evaluated_directly(alpha, k):
    v, u, y, x = np.meshgrid(*(np.arange(n) - (n - 1) / 2 for n in (5, 4, 48, 63)), indexing="ij")
    slope = k * (1 - 1 / alpha)
    integral = light(u * slope + x / alpha, v * slope + y / alpha, u, v).mean((0, 1)) / alpha**2

    image = lf.refocus_alpha(lf.LightField(light(x, y, u, v)), alpha, k=None if k == 1 else k)

    np.testing.assert_allclose(image[12:-12, 14:-14, 0], integral[12:-12, 14:-14], atol=2e-3)


@pytest.mark.parametrize("alpha", [0, -1, np.nan])
def test_alpha_must_be_positive(alpha):
    with pytest.raises(lf.InputError, match="alpha"):
        lf.refocus_alpha(lf.LightField(np.zeros((3, 3, 4, 4))), alpha)
