import numpy as np
import pytest

from liveness.cues.patterns import BLOCKS
from liveness.cues.texture import _discriminants, from_file, learn


@pytest.mark.parametrize("types_known", [True, False])
def test_live_faces_between_two_opposite_attacks_are_told_from_both(types_known):
    rng, classes = np.random.default_rng(0), np.arange(90) % 3
    features = rng.standard_normal((90, sum(BLOCKS.values())), np.float32)
    features += np.array([0, 0.6, -0.6], np.float32)[classes, None]
    fitted = learn(features[:45], classes[:45].clip(0, 2 if types_known else 1))[-1]

    scores = from_file(fitted.to_file()).decision_function(features[45:])

    assert scores[classes[45:] == 0].min() > scores[classes[45:] > 0].max()


def test_gram_route_equals_inverting_the_covariance():
    rng = np.random.default_rng(0)
    residuals, contrast = rng.normal(size=(6, 20)), rng.normal(size=(20, 1))
    expected = np.linalg.solve(residuals.T @ residuals + 3.5 * np.eye(20), contrast)

    direction = _discriminants(residuals, contrast)

    np.testing.assert_allclose(direction, 2 * expected / (expected * contrast).sum(), atol=1e-5)
