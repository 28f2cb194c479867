import numpy as np
import pytest
from scipy.stats import binomtest

from liveness.training.evaluation.rates import Decisions, apcer_by_type, error_rates, rate


def decisions(verdicts, scores):
    attacks = np.array(["live"] * 5 + ["print"] * 2 + ["screen"] * 3)
    each = np.arange(10)
    return Decisions(np.array(verdicts), np.array(scores), each < 5, attacks, each, each)


def test_rates_counted_by_hand():
    verdicts = ["live", "live", "spoof", "undecided", "not found"]
    verdicts += ["live", "spoof", "spoof", "undecided", "spoof"]
    said = decisions(verdicts, [3, 2, -1, -9, -9, 1, -2, -3, -9, -4])

    rates, by_type = error_rates(said), apcer_by_type(said)

    assert (by_type["print"].value, by_type["screen"].value) == (0.5, 0)
    assert {name: own.value for name, own in rates.items()} == pytest.approx(
        {"far": 0.2, "frr": 0.6, "hter": 0.4, "eer": 0.4, "bpcer": 0.6, "worst_apcer": 0.5}
        | {"apnrr": 0.2, "bpnrr": 0.4, "undecided": 0.2, "not_found": 0.1}
    )
    assert (rates["worst_apcer"].count, rates["worst_apcer"].total) == (1, 2)


def test_finding_no_face_is_not_a_perfect_result():
    rates = error_rates(decisions(["not found"] * 10, [-1] * 10))

    assert [rates[name].value for name in ("bpcer", "bpnrr", "apnrr")] == [1, 1, 1]


@pytest.mark.parametrize("errors", [0, 3, 200])
def test_independent_faces_get_the_exact_binomial_interval(errors):
    each = np.arange(200)
    exact = binomtest(errors, 200).proportion_ci(method="exact")

    own = rate(each < errors, each, each)

    assert (own.low, own.high) == pytest.approx((exact.low, exact.high), abs=2e-4)


@pytest.mark.parametrize("errors", [0, 4])
def test_testing_the_same_faces_again_does_not_narrow_the_interval(errors):
    once, often = np.arange(40), np.tile(np.arange(40), 5)

    assert rate(often < errors, often, often).high == pytest.approx(
        rate(once < errors, once, once).high
    )


def test_the_interval_covers_the_truth_when_errors_cluster_by_person():
    rng, people = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    draws = (rng.random(300) < rng.beta(0.3, 1.2, 30)[people] for _ in range(200))

    rates = [rate(events, np.arange(300), people) for events in draws]

    assert np.mean([own.low <= 0.2 <= own.high for own in rates]) > 0.9
