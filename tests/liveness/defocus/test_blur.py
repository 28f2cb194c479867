import numpy as np
from scipy.ndimage import gaussian_filter

from liveness.defocus import BlurMap


def test_the_map_follows_the_blur_and_not_the_contrast():
    texture = gaussian_filter(np.random.default_rng(0).normal(size=(150, 150)), 1)
    softer, down = gaussian_filter(texture, 0.7), np.linspace(0, 1, 150)[:, None]
    contrast = np.linspace(0.05, 0.3, 150)
    ear = (1 - down) * texture + down * softer

    found = BlurMap().transform([[0.5 + contrast * texture, 0.5 + contrast * ear]]).reshape(10, 8)

    ramp = np.linspace(-1, 1, 10)[:, None] * np.ones(8)
    np.testing.assert_allclose(found, ramp / ramp.std(), atol=0.25)
