"""The order of views and focal slices, from the names of their files."""

import configparser
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

from ..errors import InputError

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".ppm", ".pgm", ".bmp", ".webp", ".jpg", ".jpeg", ".pfm")
SUFFIXES = {"h5": ".h5", "mat": ".mat", "mat73": ".mat", "npy": ".npy", "eslf": ".png"}
"""The formats that `save` writes, and their suffixes. Folders have none."""
SUFFIXES |= dict.fromkeys(("views", "hci", "stanford", "pleno"), "")
NOTES = "lightfield.json"
"""The file in which a folder of views or slices keeps what its pictures cannot."""

_INTEGER = re.compile(r"(?:(?<![^_ =])-)?\d+")  # After a letter or digit, a dash is no sign.
_NUMBER = re.compile(rf"({_INTEGER.pattern}(?:\.\d+)?)")
_GANTRY = re.compile(r"out_(\d+)_(\d+)_(-?[\d.]*\d)_(-?[\d.]*\d)_?", re.IGNORECASE)
_STACK_HINT = "If the folder holds focal slices, pass --stack or call load_stack."

Cell = tuple[int, int]


@dataclass(frozen=True)
class ViewGrid:
    """The files of a folder, by their place in the grid of views."""

    shape: Cell
    files: dict[Cell, Path]
    missing: str = ""
    """The names of absent views, in words."""
    is_convincing: bool = True
    """False where ordinary numbered photographs could have such names."""
    rows_fall: bool = False
    """Whether gantry coordinates fall from row to row, though they rise from column to column."""


def is_hidden(path: Path) -> bool:
    """Tell the files and folders that operating systems leave on cards from a user's own."""
    litter = ("__macosx", "$recycle.bin", "system volume information", "lost.dir", "@eadir")
    return path.name.startswith(".") or path.name.lower() in litter


def natural_order(path: Path) -> list[str | float]:
    """Sort key that puts ``slice_2`` before ``slice_10``, and ``f_-0.5`` before ``f_0.25``."""
    parts = _NUMBER.split(path.name.lower())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def pictures_in(folder: Path) -> list[Path]:
    """Return the picture files directly in `folder`, in natural order."""
    found = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted((path for path in found if not is_hidden(path)), key=natural_order)


def slices_in(folder: Path) -> list[Path]:
    """Return a folder's focal slices in order, without a stray thumbnail or depth map."""
    pictures = pictures_in(folder)
    series = _longest_series(pictures)
    return series if len(series) > max(1, len(pictures) / 2) else pictures


def view_grid(folder: Path, shape: Sequence[int] | None = None) -> ViewGrid:
    """Place the pictures of `folder` in a grid, by the numbers in their names or a known shape."""
    files = _longest_series(path for path in pictures_in(folder) if "eslf" not in path.name.lower())
    if shape and len(files) == math.prod(shape):
        return ViewGrid((shape[0], shape[1]), _row_by_row(files, shape[1]))
    grid = _named_grid(folder, files)
    if shape and not grid.missing:
        raise InputError(f"it has {len(files)} of its {shape[0]} x {shape[1]} views.", folder)
    return grid


def benchmark_parameters(folder: Path) -> dict[str, str]:
    """Return the settings in the ``parameters.cfg`` of an HCI scene; none if there is no file."""
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(folder / "parameters.cfg", encoding="utf-8-sig")
    return {key: value for section in parser.values() for key, value in section.items()}


def _named_grid(folder: Path, files: list[Path]) -> ViewGrid:
    if len(files) < 2:
        raise InputError("it holds no series of numbered pictures.", folder)
    if all(_GANTRY.fullmatch(path.stem) for path in files):
        return _gantry_grid(files)
    numbers = list(zip(*(map(int, _INTEGER.findall(path.stem)) for path in files), strict=False))
    varying = [place for place, values in enumerate(numbers) if len(set(values)) > 1]
    if not varying:
        raise InputError(f"{files[0].name} and {files[1].name} name the same view.", folder)
    # A running index differs in every name, whereas rows and columns repeat.
    repeating = [place for place in varying if len(set(numbers[place])) < len(files)]
    if len(repeating) >= 2:
        return _grid(files, numbers, repeating[-2], repeating[-1], unknown=varying)
    digits = _INTEGER.findall(files[0].stem)[: len(numbers)]
    for row, col in pairwise(range(len(digits))):
        alike = len(digits[row]) == len(digits[col]) <= 3 and {row, col} > set(varying)
        if alike and max(int(digits[row]), int(digits[col])) <= 1 and len(files) < 25:
            return _grid(files, numbers, row, col, unknown=varying)  # One row, or one column.
    return _counted_grid(files, numbers[varying[-1]], varying[-1])


def _longest_series(paths: Iterable[Path]) -> list[Path]:
    """Return the largest group of files whose names differ only in their numbers."""
    groups = defaultdict(list)
    for path in paths:
        pattern = _NUMBER.sub("#", path.stem.lower()).rstrip("_")
        groups[IMAGE_SUFFIXES.index(path.suffix.lower()), pattern].append(path)
    # Depth maps and masks may lie beside the views, one for each.
    extras = ("gt_", "depth", "disp", "mask", "objectids")

    def rank(key: tuple[int, str]) -> tuple[bool, int, int]:
        is_series = len(groups[key]) > 1 and not key[1].startswith(extras)
        return is_series, len(groups[key]), -key[0]

    return groups[max(groups, key=rank)] if groups else []


def _grid(
    files: list[Path], numbers: Sequence[Sequence[int]], row: int, col: int, unknown: Iterable[int]
) -> ViewGrid:
    """Arrange files whose names hold the row and the column as their numbers `row` and `col`."""
    rows, cols = _span(numbers[row]), _span(numbers[col])
    if len(rows) * len(cols) > 4 * len(files):
        raise InputError(f"its pictures' names form no grid. {_STACK_HINT}", files[0].parent)
    cells = zip(map(rows.index, numbers[row]), map(cols.index, numbers[col]), strict=True)
    placed = _placed(files, cells)
    absent = [
        _renamed(files[0], dict.fromkeys(unknown) | {row: rows[r], col: cols[c]})
        for r, c in product(range(len(rows)), range(len(cols)))
        if (r, c) not in placed
    ]
    return ViewGrid((len(rows), len(cols)), placed, _listed(absent), len(absent) < len(files) / 2)


def _counted_grid(files: list[Path], counts: Sequence[int], place: int) -> ViewGrid:
    """Arrange files that are numbered row by row."""
    folder, settings = files[0].parent, benchmark_parameters(files[0].parent)
    first = min(counts)
    side = math.isqrt(max(counts) - first) + 1
    shape = int(settings.get("num_cams_y", side)), int(settings.get("num_cams_x", side))
    total = math.prod(shape)
    if not max(counts) - first < total <= len(files) + max(1, total // 8):
        raise InputError(
            f"its {len(files)} numbered pictures make no {shape[0]} x {shape[1]} grid of views. "
            f"Name them by row and column, as in 00_03.png. {_STACK_HINT}",
            folder,
        )
    # With a view missing at one end, the count may have begun at 0 or at 1.
    starts = [s for s in (0, 1) if s <= first and max(counts) < s + total] or [first]
    absent = [
        _listed([_renamed(files[0], {place: n}) for n in range(s, s + total) if n not in counts])
        for s in starts[: 1 if settings else 2]
    ]
    placed = _placed(files, (divmod(count - starts[0], shape[1]) for count in counts))
    return ViewGrid(shape, placed, " or ".join(filter(None, absent)), total >= 9 and first <= 1)


def _gantry_grid(files: list[Path]) -> ViewGrid:
    """Arrange Stanford's ``out_row_col_y_x`` files, whose x may run either way along a row."""
    fields = [_GANTRY.findall(path.stem)[0] for path in files]
    numbers = [[int(field[place]) for field in fields] for place in (0, 1)]
    grid = _grid(files, numbers, 0, 1, unknown=range(2, 6))
    if grid.missing:
        return grid
    y, x = ({p: float(f[place]) for p, f in zip(files, fields, strict=True)} for place in (2, 3))
    rows = [[grid.files[r, c] for c in range(grid.shape[1])] for r in range(grid.shape[0])]
    rows_fall = y[rows[-1][0]] < y[rows[0][0]] and x[rows[0][0]] < x[rows[0][-1]]
    ordered = [path for row in rows for path in sorted(row, key=x.__getitem__)]
    return ViewGrid(grid.shape, _row_by_row(ordered, grid.shape[1]), rows_fall=rows_fall)


def _row_by_row(files: list[Path], cols: int) -> dict[Cell, Path]:
    return {divmod(index, cols): path for index, path in enumerate(files)}


def _placed(files: list[Path], cells: Iterable[Cell]) -> dict[Cell, Path]:
    placed: dict[Cell, Path] = {}
    for path, cell in zip(files, cells, strict=True):
        if placed.setdefault(cell, path) != path:
            cause = f"{placed[cell].name} and {path.name} name the same view."
            raise InputError(cause, path.parent)
    return placed


def _span(values: Sequence[int]) -> range:
    """Return the evenly spaced numbers that `values` belong to."""
    low = min(values)
    step = math.gcd(*(value - low for value in values)) if len(set(values)) > 2 else 1
    return range(low, max(values) + 1, step)


def _renamed(path: Path, changes: dict[int, int | None]) -> str:
    """Return the name of `path` with some of its numbers replaced; None stands for any."""
    name = path.stem
    for place, match in reversed(list(enumerate(_INTEGER.finditer(name)))):
        if place in changes:
            text = "*" if changes[place] is None else str(changes[place]).zfill(len(match[0]))
            name = name[: match.start()] + text + name[match.end() :]
    return name + path.suffix


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
