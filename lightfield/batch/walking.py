"""Everything below a folder, each thing with its kind."""

import errno
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import formats
from ..errors import InputError
from ..formats.naming import NOTES, is_hidden, natural_order
from ..formats.table import ARRAY_SUFFIXES

_RENDERED_NAME = re.compile(r"(?P<picture>.+)-stk|stack(lq)?", re.IGNORECASE)


class Found(NamedTuple):
    """A file or folder that a search came across."""

    path: Path
    kind: str | None
    """As `formats.kind_of` says, or "preview" for a stack rendered from a picture beside it."""
    problem: InputError | None = None
    """Why there is no telling what it is."""


def walk(folder: Path, *, stack: bool, seen: set[Path]) -> Iterator[Found]:
    """Yield `folder` and all below it. Links are followed, but not to the folders in `seen`."""
    seen.add(folder.resolve())
    try:
        paths = sorted(
            (path for path in folder.iterdir() if not is_hidden(path)), key=natural_order
        )
    except OSError as error:
        yield Found(folder, None, _problem(folder, error))
        return
    files, folders = [], []
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            yield Found(path, None, _problem(path, error))
            continue
        if path.is_dir():
            folders.append(path)
        elif path.is_file():
            files.append(Found(path, likely_kind(path)))

    raw_stems = {file.path.stem.lower() for file in files if file.kind == "picture"}
    if _may_be_one_scene(files, raw_stems):
        yield from _scenes_in(folder, stack=stack)
    for file in files:
        yield file._replace(kind="preview") if _is_preview(file, raw_stems) else file
    for path in folders:
        if path.resolve() not in seen:
            yield from walk(path, stack=stack, seen=seen)


def _scenes_in(folder: Path, *, stack: bool) -> list[Found]:
    """Return what the pictures of a folder make: the folder itself, or each stack in it."""
    kind = likely_kind(folder, stack=stack)
    if stack and kind == "stack":
        return [Found(path, "stack") for path in formats.stacks_in(folder)]
    return [Found(folder, kind)]


def likely_kind(path: Path, *, stack: bool = False) -> str | None:
    """Return the kind of `path`; for a damaged one the likeliest, so that it is not lost."""
    try:
        kind = formats.kind_of(path, stack=stack)
    except (InputError, OSError):
        return "field" if path.is_dir() or path.suffix.lower() in ARRAY_SUFFIXES else "picture"
    return "picture" if kind == "compressed" else kind  # Its reader refuses it by that name.


def _may_be_one_scene(files: list[Found], raw_stems: set[str]) -> bool:
    """Say whether a folder has several plain pictures, not just a JPEG for each camera file."""
    stems = [file.path.stem.lower() for file in files if file.kind == "image"]
    companions = sum(stem in raw_stems for stem in stems)
    has_notes = any(file.path.name == NOTES for file in files)
    return has_notes or len(stems) - companions > max(companions, 1)


def _is_preview(file: Found, raw_stems: set[str]) -> bool:
    """Tell ``IMG_0001-stk.lfp`` beside its picture, and a Desktop library's ``stack.lfp``."""
    name = _RENDERED_NAME.fullmatch(file.path.stem)
    if file.kind != "stack" or file.path.suffix.lower() != ".lfp" or name is None:
        return False
    return name["picture"].lower() in raw_stems if name["picture"] else len(raw_stems) == 1


def _problem(path: Path, error: OSError) -> InputError:
    if error.errno == errno.ELOOP:
        return InputError("it is a link that leads round in a circle.", path)
    if error.errno == errno.ENOENT and path.is_symlink():
        return InputError("it is a link to something that is not there.", path)
    return InputError(f"{error.strerror}.".lower(), path)
