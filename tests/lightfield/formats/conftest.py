import numpy as np
import pytest

import lightfield as lf


@pytest.fixture
def field():
    """Random samples and weights in a shape whose five axes all differ."""
    random = np.random.default_rng(0)
    views, weights = random.random((4, 5, 6, 7, 3)), random.random((4, 5, 6, 7))
    optics = {"focal_length": 0.01, "pixel_size": 1e-5, "baseline": 1e-4, "infinity_disparity": -1}
    metadata = {
        "camera": {"serial": "B5143104560"},
        "calibration": {"method": "white image", "source": "caldata-B5143104560.tar"},
        "optics": optics,
    }
    return lf.LightField(views, weights, metadata)
