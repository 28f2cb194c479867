"""An evaluation as files: a page to read, the figures as JSON, and scores for the bob toolkit."""

import io
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

import lightfield as lf

from ..manifests.tables import write_table
from ..reports import render_page
from .metrics import error_curve
from .results import Evaluation

_BOB_HEADER = ("claimed_id", "test_label", "is_bonafide", "attack_type", "score")
_DET_TICKS = np.array([0.1, 0.5, 2, 5, 10, 20, 40, 60])
_MISTAKES = 12


def write_report(evaluation: Evaluation, folder: lf.files.PathLike) -> None:
    """Write ``report.html``, ``evaluation.json`` and ``scores.csv`` into a folder.

    The scores of all repeats follow one another. A trained model's threshold is 0 in each.
    """
    page = render_page(
        "evaluation.html",
        evaluation=evaluation,
        curves=_curves(evaluation),
        accepted=_mistakes(evaluation, "spoof"),
        rejected=_mistakes(evaluation, "live"),
    )
    summary = json.dumps(evaluation.summary, indent=2) + "\n"
    for name, text in (("report.html", page), ("evaluation.json", summary)):
        with lf.batch.claim(Path(folder), name) as draft:
            draft.write_text(text, encoding="utf-8")
    corpus, pooled = evaluation.corpus, evaluation.pooled
    scores = []
    for index, score in zip(pooled.rows, pooled.scores.tolist(), strict=True):
        row, live = corpus.rows[index], bool(corpus.live[index])
        attack = "" if live else str(corpus.attacks[index])
        scores.append((row.subject, _name(evaluation, index), live, attack, score))
    with lf.batch.claim(Path(folder), "scores.csv") as draft:
        write_table(draft, _BOB_HEADER, scores)


def _name(evaluation: Evaluation, index: int) -> str:
    path = evaluation.corpus.rows[index].path
    return Path(os.path.relpath(path, evaluation.manifest.parent)).as_posix()


def _mistakes(evaluation: Evaluation, label: str) -> list[dict[str, Any]]:
    """Return the faces with this label that were judged most wrongly, each once."""
    pooled, is_live = evaluation.pooled, label == "live"
    decided = np.isin(pooled.verdicts, ("live", "spoof"))
    mistakes: dict[int, dict[str, Any]] = {}
    for at in np.lexsort((pooled.scores if is_live else -pooled.scores, ~decided)):
        index, verdict = pooled.rows[at], pooled.verdicts[at]
        row = evaluation.corpus.rows[index]
        if row.label == label and (verdict == "live") != is_live and index not in mistakes:
            mistakes[index] = {
                "row": row,
                "name": _name(evaluation, index),
                "picture": evaluation.thumbnails[index],
                "verdict": verdict,
                "score": pooled.scores[at] if decided[at] else None,
            }
    return list(mistakes.values())[:_MISTAKES]


def _curves(evaluation: Evaluation) -> str | None:
    """Return the ROC and DET curves as a data URI, if both classes were tested."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    roc, det = figure.subplots(1, 2)
    for trial in (*evaluation.trials, evaluation.pooled):
        live = evaluation.corpus.live[trial.rows]
        if live.any() and not live.all():
            far, frr = error_curve(trial.scores, live)
            style = {"color": "#1d4ed8" if trial is evaluation.pooled else "#cbd5e1"}
            roc.plot(100 * far, 100 * (1 - frr), **style)
            det.plot(_deviate(far), _deviate(frr), **style)
    far, frr = evaluation.summary["far"], evaluation.summary["frr"]
    if far is None or frr is None:
        return None
    roc.plot(100 * far, 100 * (1 - frr), "o", color="#c62828")
    det.plot(_deviate(far), _deviate(frr), "o", color="#c62828")
    roc.set(title="ROC", xlabel="Attacks accepted, %", ylabel="Live faces accepted, %")
    det.set(title="DET", xlabel="Attacks accepted, %", ylabel="Live faces rejected, %")
    ticks, labels = ndtri(_DET_TICKS / 100), [f"{tick:g}" for tick in _DET_TICKS]
    det.set_xticks(ticks, labels)
    det.set_yticks(ticks, labels)
    det.set(xlim=(-3.4, 0.5), ylim=(-3.4, 0.5))
    for axes in (roc, det):
        axes.grid(color="#e4e7ec")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return lf.formats.data_uri(picture.getvalue(), ".png")


def _deviate(rate: Any) -> np.ndarray:
    return ndtri(np.clip(rate, 5e-4, 1 - 5e-4))
