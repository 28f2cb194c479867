import numpy as np
import pytest

import lightfield as lf


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        (np.s_[35:65, 60:90], 0.8),  # Small, but in the middle.
        (np.s_[25:75, 30:70], 0.8),  # A third of the way across.
        (np.s_[80:, :25], -0.5),  # A leaf in the corner.
        (np.s_[48:52, 73:77], -0.5),  # A speck.
    ],
)
def test_the_subject_is_the_nearest_thing_that_matters(box, expected):
    disparity = np.random.default_rng(0).normal(-0.5, 0.01, (100, 150)).astype(np.float32)
    disparity[box] += 1.3
    depth = lf.DisparityMap(disparity, np.ones_like(disparity))

    subject = lf.rendering.find_subject(lf.LightField(np.zeros((9, 9, 100, 150))), depth)

    np.testing.assert_allclose(subject, expected, atol=0.03)
