"""Detection as a task for the batch runner."""

from pathlib import Path
from typing import Any

import lightfield as lf

from . import reports
from .detection import examine_faces
from .model import Model


def examine(
    source: lf.batch.Source, stem: Path | None, *, model: Model | None = None
) -> dict[str, Any]:
    """Open one input and return its faces; given a `stem`, also write their evidence there."""
    return examine_scene(source.load(), stem, model=model)


def examine_scene(
    scene: lf.LightField | lf.FocalStack, stem: Path | None, *, model: Model | None = None
) -> dict[str, Any]:
    """Do as `examine`, for an input that is open already."""
    faces, presentations = examine_faces(scene, model)
    if stem is not None:
        reports.save_evidence(scene, faces, presentations, stem)
    return {"faces": [face.to_dict() for face in faces]}
