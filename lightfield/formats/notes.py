"""Metadata as JSON, for the files that carry it beside their samples."""

import json
import os
from pathlib import Path
from typing import Any

from ..errors import InputError
from .guards import reading
from .naming import NOTES

VERSION = 1
"""Of every layout that this package writes. Each later release reads all earlier versions."""


def to_json(value: Any) -> str:
    """Return JSON text; NumPy values and paths become lists, numbers and strings."""
    try:
        return json.dumps(value, default=_plain)
    except (TypeError, ValueError) as error:
        raise InputError(f"the metadata cannot be stored as JSON: {error}.") from None


def check_version(version: int) -> None:
    """Refuse a file that a later release wrote."""
    if version > VERSION:
        raise InputError(
            f"it has format version {version}, and this release reads up to {VERSION}; "
            "upgrade lightfield-liveness."
        )


def picture_notes(metadata: dict[str, Any], **entries: Any) -> str:
    """Return the JSON that goes with exported pictures. It holds no serial number or path."""
    kept = {key: metadata[key] for key in ("optics",) if key in metadata}
    if isinstance(calibration := metadata.get("calibration"), dict):
        kept["calibration"] = {"method": calibration.get("method")}
    return to_json({"version": VERSION, "metadata": kept, **entries})


def parse_notes(text: str | bytes) -> dict[str, Any]:
    """Return the entries that `picture_notes` wrote."""
    notes: dict[str, Any] = json.loads(text)
    check_version(notes["version"])
    return notes


def read_notes(folder: Path) -> dict[str, Any]:
    """Return what `save` recorded beside the pictures of a folder; nothing for other folders."""
    with reading(folder / NOTES, "JSON"):
        return parse_notes((folder / NOTES).read_bytes()) if (folder / NOTES).exists() else {}


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"it holds a {type(value).__name__}")
