"""Telling whether a file, an input or the software is the same as before.

A *fingerprint* reads only sizes and times, so it is instant, but a copy has another one. A
*content digest* reads every byte, and is the same wherever the file lies.
"""

import functools
import hashlib
import importlib.metadata
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import PathLike
from ..formats.naming import NOTES, is_hidden, slices_in
from ..formats.notes import to_json

DESCRIPTIONS = (NOTES, "parameters.cfg")
"""The files that describe the pictures of a folder."""
_SOFTWARE_SUFFIXES = {".py", ".npz", ".onnx"}


def digest(value: Any) -> str:
    """Return 24 hexadecimal digits that stand for anything that JSON can hold."""
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:24]


def fingerprint(path: PathLike, *, strict: bool = False) -> str:
    """Return a digest of the size and time of a file, or of everything directly in a folder.

    `strict` also notices a file that was replaced by one of the same size and date, but takes
    a moved file for a changed one.

    Examples
    --------
    >>> fingerprint(__file__) == fingerprint(__file__)
    True
    """
    path = Path(path)
    is_folder = path.is_dir()
    facts = []
    for member in members(path):
        status = member.stat()
        name = member.name if is_folder else False
        change_time = status.st_ctime_ns if strict else False
        state = True if member.is_dir() else (status.st_size, (status.st_mtime_ns, change_time))
        facts.append((name, state))
    return digest(facts)


def content_digest(path: PathLike) -> str:
    """Return a digest of the bytes of a file, or of the views or slices in a folder.

    Examples
    --------
    >>> len(content_digest(__file__))
    24
    """
    path = Path(path)
    if path.is_dir():
        return digest([(picture.name, _sha1(picture)) for picture in slices_in(path)])
    return digest(_sha1(path))


def input_digest(path: PathLike, *, stack: bool = False, package: str = "lightfield") -> str:
    """Return a key under which to cache what `package` computes from an input. It reads no pixel.

    It changes with the input, its slices and its sidecars, and with the software.

    Examples
    --------
    >>> input_digest(__file__) == input_digest(__file__, stack=True)
    False
    """
    marks = [fingerprint(part, strict=True) for part in parts(Path(path))]
    return digest([marks, stack, software_digest("lightfield"), software_digest(package)])


def members(path: Path) -> list[Path]:
    """Return the entries of a folder but the hidden ones; for a file, the file itself."""
    if not path.is_dir():
        return [path]
    return sorted(entry for entry in path.iterdir() if not is_hidden(entry) and entry.exists())


def sidecars(path: Path) -> list[Path]:
    """Return the small files that say how an input is to be read."""
    if path.is_dir():
        return [path / name for name in DESCRIPTIONS if (path / name).is_file()]
    if path.suffix.lower() == ".raw":
        from ..lytro import frames

        with suppress(InputError):  # Its reader says that they are missing.
            return frames.sidecars(path)
    return []


def parts(path: Path) -> list[Path]:
    """Return everything that is read when `path` is opened as an input."""
    pictures = slices_in(path) if path.is_dir() else []
    return [path, *pictures, *sidecars(path)]


@functools.cache
def software_digest(package: str) -> str:
    """Return a digest of the release, and of an imported package's code and shipped models."""
    try:
        release = importlib.metadata.version("lightfield-liveness")
    except importlib.metadata.PackageNotFoundError:
        release = None
    folders = getattr(sys.modules.get(package), "__path__", [])
    files = (path for folder in folders for path in Path(folder).rglob("*"))
    shipped = sorted(path for path in files if path.suffix in _SOFTWARE_SUFFIXES)
    return digest([release, *map(_sha1, shipped)])


def _sha1(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha1(usedforsecurity=False)).hexdigest()
