"""What a run of detection leaves in its folder: the results as JSON lines, and a report."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightfield as lf

from .pages import stream_page


def detection_line(outcome: lf.batch.Outcome) -> str:
    """Return one input's line of ``detections.jsonl``. One that failed has an ``error``."""
    found = (
        {"faces": [], "error": outcome.error}
        if outcome.error
        else {"faces": outcome.result["faces"]}
    )
    return json.dumps({"path": str(outcome.source.path), **found})


def write_detections(
    output: Path,
    outcomes: Sequence[lf.batch.Outcome],
    template: str = "detections.html",
    **values: Any,
) -> None:
    """Write ``detections.jsonl`` and a ``report.html`` that embeds the pictures in `output`."""

    def picture(name: str) -> str:
        path = output / name
        return lf.formats.data_uri(path.read_bytes(), path.suffix)

    with lf.batch.claim(output, "detections.jsonl") as draft:
        draft.write_text("".join(f"{detection_line(outcome)}\n" for outcome in outcomes))
    with lf.batch.claim(output, "report.html") as draft:
        page = stream_page(template, outcomes=outcomes, picture=picture, **values)
        page.dump(str(draft), errors="replace")
