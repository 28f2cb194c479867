import numpy as np
from sklearn.svm import LinearSVC

from liveness.cues import lfhog


def test_fitting_in_the_span_of_the_rows_equals_a_linear_svm():
    rng, classes = np.random.default_rng(0), np.arange(30) % 3
    features, new = rng.normal(5, 2, (2, 30, 50)).astype(np.float32)
    mean = features.mean(axis=0)
    svm = LinearSVC(C=10 / features.var(axis=0).sum(), class_weight="balanced")

    expected = svm.fit(features - mean, classes == 0).decision_function(new - mean)

    scores = lfhog.learn(features, classes)[0].decision_function(new)
    np.testing.assert_allclose(scores, expected, atol=0.03)
