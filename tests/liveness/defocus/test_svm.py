import numpy as np
from sklearn.svm import SVC

from liveness.defocus import RadialSVM


def test_plain_arrays_score_as_scikit_learn_does():
    points, new = np.random.default_rng(0).normal(size=(2, 80, 3))
    live = np.linalg.norm(points, axis=1) < 1.2
    expected = SVC(C=3, gamma=0.7, class_weight="balanced").fit(points, live).decision_function(new)

    np.testing.assert_allclose(
        RadialSVM.fit(points, live, C=3, gamma=0.7)(new), expected, atol=1e-5
    )


def test_with_many_rows_the_approximation_decides_as_the_exact_machine_does():
    points = np.random.default_rng(0).normal(size=(3000, 3))
    live = np.linalg.norm(points, axis=1) < 1.2
    exact = SVC(C=10, gamma=0.5, class_weight="balanced").fit(points[:1500], live[:1500])

    svm = RadialSVM.fit(points[:1500], live[:1500], C=10, gamma=0.5)

    assert len(svm.support) == 300
    assert np.mean((svm(points[1500:]) >= 0) == exact.predict(points[1500:])) > 0.98
