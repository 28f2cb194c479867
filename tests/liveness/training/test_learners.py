import numpy as np
from sklearn.svm import SVC

from liveness.training.learners import linear_learner, texture_learner
from liveness.training.texture import BLOCKS


def test_gram_route_equals_a_linear_svm():
    rng, classes = np.random.default_rng(0), np.arange(30) % 3
    features, new = rng.normal(5, 2, (2, 30, 50)).astype(np.float32)
    svm = SVC(kernel="linear", C=10 / features.var(axis=0).sum(), class_weight="balanced")

    expected = svm.fit(features, classes == 0).decision_function(new)

    scores = linear_learner(features, classes)[0].decision_function(new)
    np.testing.assert_allclose(scores, expected, atol=0.01)


def test_live_faces_between_two_opposite_attacks_are_told_from_both():
    rng, classes = np.random.default_rng(0), np.arange(90) % 3
    features = rng.standard_normal((90, sum(BLOCKS.values())), np.float32)
    features += np.array([0, 0.6, -0.6], np.float32)[classes, None]

    scores = texture_learner(features[:45], classes[:45])[0].decision_function(features[45:])

    assert list(scores > 0) == list(classes[45:] == 0)
