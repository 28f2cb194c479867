"""CSV files that survive a visit to a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import lightfield as lf

_DELIMITERS = ",;\t|"
_HEADER_LINES = 20
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

Record = tuple[int, list[str]]


def write_table(
    path: lf.files.PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe."""
    with lf.files.atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in (header, *rows)
        )


def read_table(path: Path, required: Sequence[str]) -> tuple[list[str], list[Record]]:
    """Return the column names, and the line number and cells of each row that is not blank.

    The header is the first line that names the `required` columns, which also tells the
    delimiter. Lines above it are titles.
    """
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except OSError as error:
        raise lf.InputError(error.strerror or str(error), path) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise lf.InputError(f'line {line} is not UTF-8 text; save as "CSV UTF-8".', path) from error
    start, delimiter, header = _find_header(lines, required, path)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    records, line = [], start + 1
    try:
        for row in reader:
            cells = [_unescape(cell.strip()) for cell in row]
            if any(cells) and [keyword(cell) for cell in cells] != header:
                records.append((line, cells))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise lf.InputError(f"line {line}: {error}; is a quotation mark open?", path) from error
    return header, records


def keyword(text: str) -> str:
    """Return a name without its letter case, and with one underscore between its words."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


def decimal(text: str) -> float:
    """Return a number that is written with a decimal point or a decimal comma."""
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def _find_header(
    lines: list[str], required: Sequence[str], path: Path
) -> tuple[int, str, list[str]]:
    missing = list(required)
    for number, line in enumerate(lines[:_HEADER_LINES], 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:65536]], delimiter=delimiter, skipinitialspace=True), [])
            header = [keyword(cell) for cell in cells]
            missing = min(missing, [name for name in required if name not in header], key=len)
            if not missing:
                if twice := sorted({name for name in header if name and header.count(name) > 1}):
                    raise lf.InputError(f"line {number}: two columns are named {twice[0]}.", path)
                return number, delimiter, header
    raise lf.InputError(
        f"no column named {' or '.join(missing)}; the header must name {', '.join(required)}.", path
    )


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
