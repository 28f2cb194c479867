"""What a file or folder holds, found without reading its pixels."""

from pathlib import Path
from typing import Any

from .. import lytro
from ..errors import InputError
from ..files import PathLike
from .guards import NoScene, reading
from .naming import IMAGE_SUFFIXES, NOTES, slices_in, view_grid
from .notes import read_notes

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mjpeg", ".h264")
HDF5_SUFFIXES = (".h5", ".hdf5")
ARRAY_SUFFIXES = (*HDF5_SUFFIXES, ".mat", ".npy")


def kind_of(path: Path, *, stack: bool = False) -> str | None:
    """Return "field", "stack", "image", a kind of `lytro.kind_of`, or None for anything else.

    A folder is a stack if `stack` says so, and a field if its pictures' names form a grid.
    Damaged files raise `InputError`.
    """
    suffix = path.suffix.lower()
    if path.is_dir():
        with reading(path, "a folder of pictures"):
            return _folder_kind(path, stack)
    if suffix in IMAGE_SUFFIXES:
        return "field" if is_marked_eslf(path) else "image"
    if suffix in VIDEO_SUFFIXES:
        return "stack"
    if suffix in ARRAY_SUFFIXES:
        try:
            return str(_describe_array(path)["kind"])
        except NoScene:
            return None
    return lytro.kind_of(path)


def describe(path: PathLike) -> dict[str, Any]:
    """Return the main facts about any file or folder that this package reads, as plain values."""
    path = Path(path)
    with reading(path, "a file of the type that its name suggests"):
        path.stat()
        suffix = path.suffix.lower()
        if path.is_dir():
            return _describe_folder(path)
        if suffix in IMAGE_SUFFIXES:
            return {"kind": kind_of(path), **_picture_size(path)}
        if suffix in VIDEO_SUFFIXES:
            return {"kind": "stack", "format": "video"}
        return _describe_array(path) if suffix in ARRAY_SUFFIXES else lytro.describe(path)


def is_lytro(path: Path) -> bool:
    """Say whether `path` is left to the camera's reader, which goes by content, not by suffix."""
    others = IMAGE_SUFFIXES + VIDEO_SUFFIXES + ARRAY_SUFFIXES
    return not path.is_dir() and path.suffix.lower() not in others


def is_marked_eslf(path: Path) -> bool:
    """Say whether a picture is an ESLF file by its name, or by the notes that `save` put in it."""
    with reading(path, "a picture"), path.open("rb") as stream:
        return "eslf" in path.name.lower() or b"tEXtlightfield\0" in stream.read(128)


def _folder_kind(folder: Path, stack: bool) -> str | None:
    if (folder / NOTES).exists():
        return "field" if "views" in read_notes(folder) else "stack"
    slices = slices_in(folder)
    if len(slices) < 2:
        return None
    if stack or slices[0].name.lower().startswith(("slice", "focus")):
        return "stack"
    try:
        grid = view_grid(folder)
    except InputError:
        return None
    return "field" if grid.is_convincing else None


def _describe_folder(folder: Path) -> dict[str, Any]:
    if _folder_kind(folder, stack=False) == "stack":
        slices = slices_in(folder)
        return {"kind": "stack", "slices": len(slices), **_picture_size(slices[0])}
    grid = view_grid(folder, read_notes(folder).get("views"))
    facts = {"kind": "field", "views": list(grid.shape)}
    missing = {"missing": grid.missing} if grid.missing else {}
    return facts | _picture_size(min(grid.files.values())) | missing


def _describe_array(path: Path) -> dict[str, Any]:
    from .hdf5 import peek_hdf5
    from .headers import holds_slices, peek_mat, peek_npy

    metadata: dict[str, Any] = {}
    if path.suffix.lower() == ".mat":
        is_stack, shape = False, peek_mat(path)[1]
    elif path.suffix.lower() == ".npy":
        shape = peek_npy(path).shape
        is_stack = holds_slices(shape)
    else:
        is_stack, shape, metadata = peek_hdf5(path)
    height, width = shape[1:3] if is_stack else shape[2:4]
    facts: dict[str, Any] = {"kind": "stack" if is_stack else "field"}
    facts |= {"slices": shape[0]} if is_stack else {"views": list(shape[:2])}
    facts |= {"width": width, "height": height}
    if isinstance(calibration := metadata.get("calibration"), dict):
        facts["calibration"] = calibration.get("method")
    if isinstance(camera := metadata.get("camera"), dict):
        facts |= {key: value for key, value in camera.items() if key not in facts}
    return facts


def _picture_size(path: Path) -> dict[str, Any]:
    from PIL import Image, PngImagePlugin

    # Image.open takes a large ESLF file for a decompression bomb, though no pixel is read.
    opener = PngImagePlugin.PngImageFile if path.suffix.lower() == ".png" else Image.open
    with reading(path, "a picture"), opener(path) as image:
        return {"format": image.format, "width": image.width, "height": image.height}
