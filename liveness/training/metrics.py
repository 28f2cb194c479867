"""Error rates as ISO/IEC 30107-3 and the defocus paper define them. High scores mean live."""

from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, logsumexp
from sklearn.metrics import roc_curve


def error_curve(scores: np.ndarray, live: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the false acceptance and false rejection rates as the threshold falls."""
    accepted_attacks, accepted_live, _ = roc_curve(live, scores)
    return accepted_attacks, 1 - accepted_live


def equal_error_rate(scores: np.ndarray, live: np.ndarray) -> float:
    """Return the rate at which the two errors cross, or NaN if a class is missing."""
    if live.all() or not live.any():
        return np.nan
    far, frr = error_curve(scores, live)
    return float(np.interp(0, far - frr, far))


def equal_error_point(scores: np.ndarray, live: np.ndarray) -> tuple[float, float]:
    """Return the threshold at which both errors are equal, and the logarithm of that error.

    Each score is smoothed by a Gaussian first. With few faces the plain crossing hangs on one or
    two of them, and where the classes are apart it could lie anywhere between.
    """
    genuine, attacks = scores[live].astype(np.float64), scores[~live].astype(np.float64)
    width = min(side.std() * len(side) ** -0.2 for side in (genuine, attacks))
    width = max(width, 0.01 * float(scores.std()), 1e-9)

    def log_share(excess: np.ndarray) -> float:
        return float(logsumexp(log_ndtr(excess / width)) - np.log(len(excess)))

    threshold = brentq(
        lambda at: log_share(at - genuine) - log_share(attacks - at),
        float(scores.min()) - 10 * width,
        float(scores.max()) + 10 * width,
    )
    return threshold, log_share(threshold - genuine)


def half_total_error(accepted: np.ndarray, live: np.ndarray) -> float:
    """Return the mean of the share of attacks accepted and the share of live faces rejected."""
    return (_share(accepted[~live]) + _share(~accepted[live])) / 2


def error_rates(
    verdicts: np.ndarray, scores: np.ndarray, live: np.ndarray, attacks: np.ndarray
) -> dict[str, Any]:
    """Return every rate, as a fraction, or NaN where no face could have shown that error.

    `verdicts` are "live", "spoof", "undecided" or "not found"; the last two are rejections in
    FRR and HTER but not in BPCER.
    """
    accepted = verdicts == "live"
    apcer = {
        str(name): _share(accepted[~live & (attacks == name)]) for name in np.unique(attacks[~live])
    }
    return {
        "hter": half_total_error(accepted, live),
        "far": _share(accepted[~live]),
        "frr": _share(~accepted[live]),
        "eer": equal_error_rate(scores, live),
        "bpcer": _share(verdicts[live] == "spoof"),
        "apcer": apcer,
        "worst_apcer": max(apcer.values(), default=np.nan),
        "undecided": _share(verdicts == "undecided"),
        "not_found": _share(verdicts == "not found"),
    }


def _share(events: np.ndarray) -> float:
    return float(events.mean()) if len(events) else np.nan
