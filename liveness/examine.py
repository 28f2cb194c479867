"""Detection as a task for the batch runner."""

from pathlib import Path
from typing import Any

import lightfield as lf

from . import reports
from .detection import Method, detect


def examine(
    source: lf.batch.Source,
    stem: Path | None,
    *,
    method: Method | None = None,
    model: Path | None = None,
) -> dict[str, Any]:
    """Open one input and return its faces; given a `stem`, also write their evidence there."""
    scene = source.load()
    faces = detect(scene, method=method, model=model)
    found: dict[str, Any] = {"faces": [face.to_dict() for face in faces]}
    if stem is not None:
        found["scores"] = reports.save_evidence(scene, faces, stem)
    return found
