import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from liveness.training.metrics import equal_error_point, equal_error_rate


def test_two_gaussians_cross_where_theory_says():
    normal = ndtri((np.arange(4000) + 0.5) / 4000)
    scores, live = np.concatenate([3 + 2 * normal[::4], normal]), np.arange(5000) < 1000

    assert equal_error_rate(scores, live) == pytest.approx(ndtr(-1), abs=0.002)
    assert equal_error_point(scores, live)[0] == pytest.approx(1, abs=0.02)


def test_threshold_lies_midway_between_classes_that_are_apart():
    threshold, _ = equal_error_point(np.array([10.0, 11, 1, 2]), np.arange(4) < 2)

    assert threshold == pytest.approx(6)


def test_equal_scores_are_chance():
    assert equal_error_rate(np.zeros(6), np.arange(6) < 2) == 0.5
