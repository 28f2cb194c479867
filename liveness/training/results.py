"""The outcome of an evaluation: every verdict, and the rates that follow."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .corpus import Corpus
from .metrics import error_rates

RATES = {
    "hter": "HTER",
    "far": "FAR (attacks accepted)",
    "frr": "FRR (live faces not accepted)",
    "eer": "EER",
    "bpcer": "BPCER (live faces called spoof)",
    "worst_apcer": "APCER, worst type",
    "undecided": "Undecided",
    "not_found": "Faces not found",
}


@dataclass(frozen=True)
class Trial:
    """One repeat or fold: the rows that it tested, and what was said of each."""

    rows: np.ndarray
    verdicts: np.ndarray
    scores: np.ndarray
    """Undecided faces and those not found have a score below all others."""
    weights: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns. `summary` holds the figures, and `write_report` shows them."""

    manifest: Path
    method: str
    protocol: str
    corpus: Corpus = field(repr=False)
    trials: list[Trial] = field(repr=False)
    thumbnails: list[str] = field(repr=False)
    shortcuts: dict[str, dict[str, Any]]
    counts: dict[str, int]
    warnings: list[str]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What ``evaluate --json`` prints: mean rates as fractions, with deviations in ``spread``.

        A rate that no face could have shown, such as FAR without attacks, is None.
        """
        live, attacks = self.corpus.live, self.corpus.attacks
        each = [
            error_rates(t.verdicts, t.scores, live[t.rows], attacks[t.rows]) for t in self.trials
        ]
        cues = dict.fromkeys(cue for trial in self.trials for cue in trial.weights)
        return {
            "method": self.method,
            "protocol": self.protocol,
            "repeats": len(each),
            **self.counts,
            **_across(each, np.mean),
            "spread": _across(each, np.std),
            "weights": {
                cue: float(np.mean([t.weights.get(cue, 0) for t in self.trials])) for cue in cues
            },
            "shortcuts": self.shortcuts,
            "warnings": self.warnings,
        }

    @cached_property
    def pooled(self) -> Trial:
        """All the trials, one after another."""
        parts = zip(*((t.rows, t.verdicts, t.scores) for t in self.trials), strict=True)
        rows, verdicts, scores = map(np.concatenate, parts)
        return Trial(rows, verdicts, scores)

    def table(self) -> list[tuple[str, str]]:
        """Return each rate's name, and its mean and deviation in per cent."""
        means, spreads = self.summary, self.summary["spread"]
        rates = [(title, means[name], spreads[name]) for name, title in RATES.items()]
        rates[6:6] = [(f"APCER, {k}", v, spreads["apcer"][k]) for k, v in means["apcer"].items()]
        form = "{:.2%} ± {:.2%}" if len(self.trials) > 1 else "{:.2%}"
        lines = [(name, form.format(*values)) for name, *values in rates if values[0] is not None]
        return lines + [
            (f"HTER of {name.replace('_', ' ')} alone", f"{shortcut['hter']:.2%}")
            for name, shortcut in self.shortcuts.items()
        ]

    def __str__(self) -> str:
        lines = self.table()
        width = max(len(name) for name, _ in lines)
        return "\n".join([self.title, *(f"  {name:{width}}  {value}" for name, value in lines)])

    @property
    def title(self) -> str:
        """What was tested, and how."""
        return "{method}: {faces} faces of {people} people; {protocol}".format(**self.summary)


def _across(each: list[dict[str, Any]], statistic: Any) -> dict[str, Any]:
    """Return a statistic of each rate, over the trials in which it is defined."""
    summary: dict[str, Any] = {}
    for name in dict.fromkeys(name for rates in each for name in rates):
        values = [rates[name] for rates in each if name in rates]
        if isinstance(values[0], dict):
            summary[name] = dict(sorted(_across(values, statistic).items()))
        else:
            defined = [value for value in values if not np.isnan(value)]
            summary[name] = float(statistic(defined)) if defined else None
    return summary
