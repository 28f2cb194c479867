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

_REQUIRED = ("path", "label", "subject")
_BOX = ("x", "y", "width", "height")
_EYES = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
_COLUMNS = (*_REQUIRED, "attack", "split", "kind", "ear_path", *_BOX, *_EYES)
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
        return re.sub(r"^0+(?=\d+$)", "", _folded(self.subject))


def write_manifest(
    path: lf.files.PathLike, rows: Iterable[Row], *, folder: Path | None = None
) -> None:
    """Write `rows`, leaving out unused columns.

    Paths are made relative to `folder`, where the manifest will lie: by default, that of `path`.
    """
    folder = folder or Path(path).parent
    records = []
    for row in rows:
        record = {name: getattr(row, name) for name in ("label", "subject", "attack", "split")}
        record["kind"] = row.kind
        for name, file in (("path", row.path), ("ear_path", row.ear_path)):
            if file is not None:
                record[name] = Path(os.path.relpath(file, folder)).as_posix()
        for names, values in ((_BOX, row.box), (_EYES, row.eyes and (*row.eyes[0], *row.eyes[1]))):
            if values is not None:
                record |= {n: round(float(v), 2) for n, v in zip(names, values, strict=True)}
        records.append(row.extra | record)
    used = dict.fromkeys(name for record in records for name in record if record[name] != "")
    header = [name for name in _COLUMNS if name in used or name in _REQUIRED]
    header += [name for name in used if name not in _COLUMNS]
    write_table(path, header, ([record.get(name, "") for name in header] for record in records))


def read_manifest(path: lf.files.PathLike) -> list[Row]:
    """Return the rows of a manifest, with their paths made absolute and attack types in lower case.

    Raises
    ------
    InputError
        Listing every bad row with its line number.
    """
    path = Path(path)
    header, records = read_table(path, _REQUIRED)
    rows, problems = [], []
    seen: dict[tuple[Any, ...], int] = {}
    for line, cells in records:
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
        count = f"{len(problems)} bad row{'s' * (len(problems) > 1)}:"
        raise lf.InputError("\n  ".join([count, *problems]), path)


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
        box, eyes = self.numbers(_BOX), self.numbers(_EYES)
        rules = {
            "subject is empty": not subject and label != "none",
            "a pair needs an ear_path": kind == "pair" and not ear_path,
            f"a {kind} has no ear_path": kind != "pair" and ear_path,
            "width and height must be positive": box and min(box[2:]) <= 0,
            "left_eye is the eye on the image's left, so its x must be the smaller": (
                eyes and eyes[0] >= eyes[2]
            ),
        }
        self.faults += [fault for fault, broken in rules.items() if broken]
        return Row(
            path,
            label,
            subject,
            attack=_folded(attack) if attack and label == "spoof" else "",
            split=self.optional("split", self.choice) or "",
            kind=kind,
            ear_path=ear_path,
            box=box,
            eyes=eyes and (eyes[:2], eyes[2:]),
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

    def numbers(self, columns: tuple[str, ...]) -> Any:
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


def _folded(text: str) -> str:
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
    matches = [name for name in names if _folded(name) == _folded(path.name)]
    return folder / matches[0] if folder and len(matches) == 1 else None
