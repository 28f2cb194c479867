"""Metadata as JSON, for the files that carry it beside their samples."""

import json
import os
from pathlib import Path, PureWindowsPath
from typing import Any

from ..errors import InputError
from ..media import reading
from .naming import NOTES

FIRST_VERSION, VERSION = 1, 2
"""Of the layouts that this package writes. Each release reads all earlier versions.

Version 2 added compact HDF5, and put the column first in JPEG Pleno names. Files that use neither
are still written as version 1.
"""


def to_json(value: Any) -> str:
    """Return JSON text; NumPy values and paths become lists, numbers and strings.

    Examples
    --------
    >>> import numpy as np
    >>> to_json({"views": np.arange(2)})
    '{"views": [0, 1]}'
    """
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


def without_folders(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return `metadata` with the white image's name in place of its path.

    A path shows the name of the user and of their folders to whoever is given the file.
    """
    calibration = metadata.get("calibration")
    if not isinstance(calibration, dict):
        return metadata
    calibration = dict(calibration)
    source = calibration.get("source")
    if isinstance(source, str | os.PathLike) and PureWindowsPath(source).anchor:
        calibration["source"] = PureWindowsPath(source).name  # It splits at either slash.
    note = calibration.get("note")
    if isinstance(note, str) and ("/" in note or "\\" in note):
        del calibration["note"]  # In a sentence, nothing shows where a path ends.
    return metadata | {"calibration": calibration}


def picture_notes(metadata: dict[str, Any], version: int = FIRST_VERSION, **entries: Any) -> str:
    """Return the JSON that goes with exported pictures. It holds no serial number or path."""
    kept: dict[str, Any] = {key: metadata[key] for key in ("optics", "crop") if key in metadata}
    if isinstance(calibration := metadata.get("calibration"), dict):
        kept["calibration"] = {"method": calibration.get("method")}
    return to_json({"version": version, "metadata": kept, **entries})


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
