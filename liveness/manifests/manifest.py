"""The manifest: a CSV file with one row for each labelled face."""

import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import lightfield as lf

from ..faces.face import Box, Point
from .tables import decimal, keyword, read_table, write_table

REQUIRED = ("path", "label", "subject")
_BOX = ("x", "y", "width", "height")
_EYES = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
_COLUMNS = (*REQUIRED, "attack", "split", "kind", "ear_path", *_BOX, *_EYES)
_CHOICES: dict[str, dict[str, tuple[str, ...]]] = {
    "label": {"live": (), "spoof": (), "none": ()},
    "kind": {"field": (), "stack": (), "pair": ()},
    "split": {
        "train": ("training",),
        "dev": ("devel", "development", "val", "valid", "validation"),
        "test": ("testing", "eval", "evaluation"),
    },
}
_EMPTY = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


@dataclass(frozen=True)
class Row:
    """One face of a manifest, or one picture without a face.

    Attributes
    ----------
    path : Path
        A light field, a focal stack, or the nose-focused image of a pair.
    label : {"live", "spoof", "none"}
    subject : str
        Who is shown, live or on the print or screen.
    attack : str
        The type of a spoof; may be empty.
    split : {"", "train", "dev", "test"}
    kind : {"", "field", "stack", "pair"}
        If empty, the file itself tells.
    ear_path : Path or None
        The ear-focused image of a pair.
    box : (x, y, width, height) or None
    eyes : ((x, y), (x, y)) or None
        In the pixels of `path`; the eye on the image's left comes first.
    extra : dict
        Any further columns. They are read as text.
    line : int
        Where in the file the row was read.
    """

    path: Path
    label: str
    subject: str
    attack: str = ""
    split: str = ""
    kind: str = ""
    ear_path: Path | None = None
    box: Box | None = None
    eyes: tuple[Point, Point] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    line: int = field(default=0, compare=False)

    @property
    def person(self) -> str:
        """The subject without letter case or leading zeros, so that nobody is taken for two."""
        return re.sub(r"^0+(?=\d+$)", "", folded(self.subject))


def write_manifest(
    path: lf.files.PathLike, rows: Iterable[Row], *, folder: Path | None = None
) -> None:
    """Write `rows`, leaving out unused columns.

    Paths are made relative to `folder`, where the manifest will lie: by default, that of `path`.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as place:
    ...     write_manifest(f"{place}/set.csv", [Row(Path(place, "ann.h5"), "live", "ann")])
    ...     print(Path(place, "set.csv").read_text(), end="")
    path,label,subject
    ann.h5,live,ann
    """
    records = [cells_of(row, folder or Path(path).parent) for row in rows]
    header = columns_for(records)
    write_table(path, header, ([record.get(name, "") for name in header] for record in records))


def cells_of(row: Row, folder: Path) -> dict[str, str]:
    """Return the cells of a row by column, for a manifest in `folder`."""
    cells = row.extra | {
        "path": _relative(row.path, folder),
        "label": row.label,
        "subject": row.subject,
        "attack": row.attack,
        "split": row.split,
        "kind": row.kind,
    }
    if row.ear_path is not None:
        cells["ear_path"] = _relative(row.ear_path, folder)
    numbers: dict[str, float] = {}
    if row.box is not None:
        numbers |= zip(_BOX, row.box, strict=True)
    if row.eyes is not None:
        numbers |= zip(_EYES, (*row.eyes[0], *row.eyes[1]), strict=True)
    cells |= {name: round(float(value), 2) for name, value in numbers.items()}
    return {name: "" if value is None else str(value) for name, value in cells.items()}


def columns_for(records: Iterable[dict[str, str]]) -> list[str]:
    """Return the required columns and those that some record fills, in the usual order."""
    used = dict.fromkeys(name for record in records for name, cell in record.items() if cell)
    known = [name for name in _COLUMNS if name in used or name in REQUIRED]
    return known + [name for name in used if name not in _COLUMNS]


def read_manifest(path: lf.files.PathLike) -> list[Row]:
    """Return the rows of a manifest, with their paths made absolute and attack types in lower case.

    Raises
    ------
    InputError
        Listing every bad row with its line number.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as place:
    ...     Path(place, "ann.h5").touch()
    ...     _ = Path(place, "set.csv").write_text("Path;Label;Subject\\nann.h5;LIVE;Ann")
    ...     [(row.path.name, row.label, row.person) for row in read_manifest(f"{place}/set.csv")]
    [('ann.h5', 'live', 'ann')]
    """
    path = Path(path)
    if path.is_dir():
        raise lf.InputError(
            "it is a folder, not a manifest. Make one from its files' names with `liveness "
            'manifest DIR --pattern "{attack}_{subject}_*" --live NAME -o manifest.csv`.',
            path,
        )
    table = read_table(path, REQUIRED)
    header = table.columns
    rows, problems = [], []
    seen: dict[tuple[Any, ...], int] = {}
    for line, cells in table.rows.items():
        parser = _RowParser(dict(zip(header, cells, strict=False)), path.absolute().parent)
        row = parser.row(line)
        if any(cells[len(header) :]):
            parser.faults = [f"{len(cells)} cells under {len(header)} columns"]
        first = seen.setdefault((row.path, row.ear_path, row.box, row.eyes), line)
        if first != line and not parser.faults:
            parser.faults.append(f"the same face as line {first}; give each its own box or eyes")
        if parser.faults:
            problems.append(f"line {line}: {'; '.join(parser.faults)}")
        rows.append(row)
    refuse_rows(problems, path)
    if not rows:
        raise lf.InputError("the manifest has a header but no rows.", path)
    return rows


def refuse_rows(problems: list[str], path: lf.files.PathLike | None = None) -> None:
    """Raise one error that lists all `problems`, if there are any."""
    if problems:
        heading = f"{lf.terminal.counted(len(problems), 'bad row')}:"
        raise lf.InputError("\n  ".join([heading, *problems]), path)


class _RowParser:
    """Turn one row's cells into values, collecting its faults instead of stopping at the first."""

    def __init__(self, cells: dict[str, str], folder: Path) -> None:
        self.cells = dict.fromkeys(_COLUMNS, "") | cells
        self.folder = folder
        self.faults: list[str] = []

    def row(self, line: int) -> Row:
        path, ear_path = self.file("path"), self.optional("ear_path", self.file)
        label = self.choice("label")
        kind = self.optional("kind", self.choice) or ("pair" if ear_path else "")
        subject, attack = self.name("subject"), self.optional("attack", self.name)
        box, eyes = self.box(), self.eyes()
        if not subject and label != "none":
            self.faults.append("subject is empty")
        if kind == "pair" and not ear_path:
            self.faults.append("a pair needs an ear_path")
        if kind != "pair" and ear_path:
            self.faults.append(f"a {kind} has no ear_path")
        return Row(
            path,
            label,
            subject,
            attack=folded(attack) if attack and label == "spoof" else "",
            split=self.optional("split", self.choice) or "",
            kind=kind,
            ear_path=ear_path,
            box=box,
            eyes=eyes,
            extra={name: cell for name, cell in self.cells.items() if name not in ("", *_COLUMNS)},
            line=line,
        )

    def optional(self, column: str, parse: Callable[[str], Any]) -> Any:
        return None if self.cells[column].casefold() in _EMPTY else parse(column)

    def name(self, column: str) -> str:
        return " ".join(self.cells[column].split())

    def choice(self, column: str) -> str:
        for name, synonyms in _CHOICES[column].items():
            if keyword(self.cells[column]) in (name, *synonyms):
                return name
        expected = ", ".join(_CHOICES[column])
        self.faults.append(f"{column} is {self.cells[column]!r}, not one of {expected}")
        return ""

    def file(self, column: str) -> Path:
        text = self.cells[column]
        path = Path(os.path.normpath(self.folder / text.replace("\\", "/")))
        found = _existing(path) if text else None
        if found is None:
            self.faults.append(f"{column} {text} does not exist" if text else f"{column} is empty")
        return found or path

    def box(self) -> Box | None:
        if (numbers := self.numbers(_BOX)) is None:
            return None
        x, y, width, height = numbers
        if min(width, height) <= 0:
            self.faults.append("width and height must be positive")
        return x, y, width, height

    def eyes(self) -> tuple[Point, Point] | None:
        if (numbers := self.numbers(_EYES)) is None:
            return None
        left_x, left_y, right_x, right_y = numbers
        if left_x >= right_x:
            self.faults.append(
                "left_eye is the eye on the image's left, so its x must be the smaller"
            )
        return (left_x, left_y), (right_x, right_y)

    def numbers(self, columns: tuple[str, ...]) -> tuple[float, ...] | None:
        """Return the numbers of columns that must be filled all together, or not at all."""
        values = tuple(self.optional(column, self.number) for column in columns)
        missing = [column for column, value in zip(columns, values, strict=True) if value is None]
        if 0 < len(missing) < len(columns):
            self.faults.append(f"{', '.join(missing)} missing: give all of {', '.join(columns)}")
        return None if missing else values

    def number(self, column: str) -> float:
        text = self.cells[column]
        try:
            value = decimal(text)
        except ValueError:
            value = math.nan
        if re.fullmatch(r"[1-9],\d{3}", text):
            self.faults.append(f"{column} is {text!r}, which may be thousands; drop the comma")
        elif not math.isfinite(value):
            self.faults.append(f"{column} is {text!r}, not a number")
            return math.nan
        return value


def _relative(path: Path, folder: Path) -> str:
    """Return a path as a cell. Spaces at its ends are guarded, as cells lose them on reading."""
    text = Path(os.path.relpath(path, folder)).as_posix()
    if text[0].isspace():
        text = f"./{text}"
    return f"{text}/" if text[-1].isspace() else text


def folded(text: str) -> str:
    """Return a name without its letter case, and with its accents in one form."""
    return unicodedata.normalize("NFC", text.casefold())


def _existing(path: Path) -> Path | None:
    """Return the one file that `path` names on systems that ignore letter case."""
    try:
        if path.exists():
            return path
        folder = _existing(path.parent) if path.name else None
        names = os.listdir(folder) if folder else []  # noqa: PTH208
    except (OSError, ValueError):
        return None
    matches = [name for name in names if folded(name) == folded(path.name)]
    return folder / matches[0] if folder and len(matches) == 1 else None
