import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from liveness.training.metrics import equal_error_point, equal_error_rate, error_rates


def test_rates_counted_by_hand():
    verdicts = ["live", "live", "spoof", "undecided", "not found"]
    verdicts += ["live", "spoof", "spoof", "undecided", "spoof"]
    attacks = ["live"] * 5 + ["print"] * 2 + ["screen"] * 3
    scores = np.array([3, 2, -1, -9, -9, 1, -2, -3, -9, -4])

    rates = error_rates(np.array(verdicts), scores, np.arange(10) < 5, np.array(attacks))

    assert rates.pop("apcer") == {"print": 0.5, "screen": 0}
    assert rates == pytest.approx(
        {"far": 0.2, "frr": 0.6, "hter": 0.4, "eer": 0.4, "bpcer": 0.2}
        | {"worst_apcer": 0.5, "undecided": 0.2, "not_found": 0.1}
    )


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
