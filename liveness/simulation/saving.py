"""A corpus on disk: one HDF5 file for each scene, and a manifest."""

from collections.abc import Sequence
from pathlib import Path

import lightfield as lf

from ..manifests import Row, write_manifest
from ..training.samples import Progress, no_progress
from .corpus import Corpus
from .scene import Scene


def save_corpus(
    corpora: Sequence[Corpus],
    output: Path,
    *,
    progress: Progress = no_progress,
) -> Path:
    """Render every scene into `output` and return the manifest's path."""
    rows = []
    scenes = [(corpus, index) for corpus in corpora for index in range(len(corpus))]
    for corpus, index in progress(scenes, "Rendering", len(scenes)):
        scene, split = corpus[index], corpus.recipe.split
        name = f"{split or 'scene'}-{index:05}.h5"
        with lf.batch.claim(output, name) as draft:
            lf.save(scene.field, draft)
        rows += _rows(scene, output / name, split)
    with lf.batch.claim(output, "manifest.csv") as draft:
        write_manifest(draft, rows, folder=output)
    return output / "manifest.csv"


def _rows(scene: Scene, path: Path, split: str) -> list[Row]:
    shared = {"camera": scene.camera.model, **scene.field.metadata["conditions"]}
    rows = [
        Row(
            path,
            truth.label,
            Path(truth.figure.portrait.name).stem,
            truth.figure.attack or "",
            split,
            "field",
            box=truth.face.box,
            eyes=(truth.face.landmarks["left_eye"], truth.face.landmarks["right_eye"]),
            extra={"nose_disparity": truth.nose_disparity, "ear_disparity": truth.ear_disparity}
            | shared,
        )
        for truth in scene.truths
    ]
    return rows or [Row(path, "none", path.stem, "", split, "field", extra=shared)]
