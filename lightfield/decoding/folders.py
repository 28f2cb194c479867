"""Which files are near enough to a picture to be its calibration."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..files import PathLike

_CALIBRATION_FOLDER = re.compile(
    r"sn-\w+|[AB]?\d{9,11}|cameras|unitdata|caldata.*|(t1)?calib(rations?)?(.?data)?|"
    r"whites?(.?images?)?|lytro(\.lytrolib)?",
    re.IGNORECASE,
)
_LEVELS_UP = 3  # From a Desktop library's picture folder to the folder that holds the library.
_LEVELS_DOWN = 3  # Below a single picture's folder, which may be someone's whole home.
_MAX_FOLDERS = 2000  # Likewise.


def files_near(source: PathLike) -> list[Path]:
    """List a folder, or a file's folder, and what is named as calibration in three above."""
    path = Path(os.path.abspath(source))  # noqa: PTH100 (links are not to be followed)
    folder = path if path.is_dir() else path.parent
    files = list(files_below(folder, bounded=folder != path))
    for parent in folder.parents[:_LEVELS_UP]:
        for entry in entries_of(parent):
            if not entry.is_dir():
                files.append(Path(entry))
            elif _CALIBRATION_FOLDER.fullmatch(entry.name):
                files += files_below(Path(entry), bounded=True)
    return list(dict.fromkeys(files))


def entries_of(folder: Path) -> list[os.DirEntry]:
    """Return a folder's entries but hidden ones and broken links; none if it cannot be listed."""
    try:
        with os.scandir(folder) as entries:
            visible = [entry for entry in entries if not entry.name.startswith(".")]
    except OSError:
        return []
    present = [entry for entry in visible if not entry.is_symlink() or os.path.exists(entry)]  # noqa: PTH110
    return sorted(present, key=lambda entry: entry.name)


def files_below(root: Path, *, bounded: bool) -> Iterator[Path]:
    """Yield the files below a folder, breadth first. Linked folders are entered once."""
    queue, seen = [(root, 0)], {root.resolve()}
    for folder, depth in queue:
        for entry in entries_of(folder):
            if not entry.is_dir():
                yield Path(entry)
            elif not bounded or (depth < _LEVELS_DOWN and len(queue) < _MAX_FOLDERS):
                real = Path(entry).resolve()
                if real not in seen:
                    seen.add(real)
                    queue.append((Path(entry), depth + 1))
