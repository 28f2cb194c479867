import numpy as np
from sklearn.svm import SVC

from liveness.training.learners import linear_learner


def test_gram_route_equals_a_linear_svm():
    rng, classes = np.random.default_rng(0), np.arange(30) % 3
    features, new = rng.normal(5, 2, (2, 30, 50)).astype(np.float32)
    svm = SVC(kernel="linear", C=10 / features.var(axis=0).sum(), class_weight="balanced")

    expected = svm.fit(features, classes == 0).decision_function(new)

    scores = linear_learner(features, classes)[0].decision_function(new)
    np.testing.assert_allclose(scores, expected, atol=0.01)
