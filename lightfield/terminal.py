"""What the commands share: errors and exit codes, messages, progress and common options.

Text is printed as it is, never as markup. Results go to standard output, all else to standard
error.
"""

import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from .errors import InputError

if TYPE_CHECKING:
    from .batch import Outcome

PATH = click.Path(path_type=Path, readable=False)
FOLDER = click.Path(path_type=Path, file_okay=False)

_Item = TypeVar("_Item")
_Command = TypeVar("_Command", bound=Callable[..., Any])
_FAILED = "lightfield.failed"
# A file's name may hold control characters, which a terminal would obey.
_CONTROL_CODES = {*range(0x20), *range(0x7F, 0xA0)} - {ord("\t"), ord("\n")}
_VISIBLE = {code: f"\\x{code:02x}" for code in _CONTROL_CODES}


class Group(click.Group):
    """A group of commands that report bad input in one line and exit with status 1."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("context_settings", {"help_option_names": ["-h", "--help"]})
        super().__init__(*args, **kwargs)
        click.version_option(package_name="lightfield-liveness")(self)

    def invoke(self, ctx: click.Context) -> Any:
        _route_messages(ctx)
        try:
            result = super().invoke(ctx)
        except BrokenPipeError:
            raise
        except InputError as error:
            raise click.ClickException(_visible(str(error))) from error
        except OSError as error:
            cause = InputError(f"{error.strerror or error}.".lower(), error.filename)
            raise click.ClickException(_visible(str(cause))) from error
        except MemoryError as error:
            raise click.ClickException("out of memory; try fewer --views.") from error
        if ctx.meta.get(_FAILED):
            ctx.exit(1)
        return result


def show(text: str) -> None:
    """Print a result."""
    click.echo(_visible(text), file=sys.stdout)


def say(text: str) -> None:
    """Print a message."""
    click.echo(_visible(text), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    """Return a number with its noun.

    >>> counted(1, "face"), counted(3, "face")
    ('1 face', '3 faces')
    """
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def progress(items: Iterable[_Item], description: str, total: int | None = None) -> Iterator[_Item]:
    """Yield `items`, under a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import console
    from rich import progress as bars

    with bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=console.Console(stderr=True, markup=False, soft_wrap=True),
        redirect_stdout=sys.stdout.isatty(),
        transient=True,
    ) as bar:
        yield from bar.track(items, total=total, description=description)


def follow(outcomes: Iterable["Outcome"], total: int, verb: str | None) -> Iterator["Outcome"]:
    """Yield a batch's outcomes, naming each failure, and end with a summary such as "3 decoded".

    If any input failed, the command exits with status 1 once it has finished. With no `verb`
    there is neither a bar nor a summary.
    """
    counts: Counter[str] = Counter()
    if verb:
        outcomes = progress(outcomes, verb.capitalize(), total)
    for outcome in outcomes:
        counts[outcome.status] += 1
        if outcome.error:
            say(f"Error: {outcome.error}")
            click.get_current_context().meta[_FAILED] = True
        yield outcome
    if verb:
        skipped = f", {counts['skipped']} skipped as up to date" if counts["skipped"] else ""
        say(f"{counts['done']} {verb}{skipped}, {counts['failed']} failed.")


@contextmanager
def writing(target: Path, *inputs: Path | None, overwrite: bool) -> Iterator[Path]:
    """Yield a place to write a command's output, and move it to `target` on success.

    This is `batch.claim` for the running command. What may not be replaced is refused on entry,
    so do the work inside the ``with`` block. The first input is what the output is made from.
    """
    from .batch import OutputIsInput, claim

    command = click.get_current_context().command.name or ""
    has_name = target.name not in ("", "..")
    place = target if has_name else target.resolve()
    try:
        with claim(
            place.parent, place.name, inputs=inputs, command=command, overwrite=overwrite
        ) as draft:
            yield draft
    except OutputIsInput as error:
        raise click.UsageError(_visible(str(error))) from error


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """Return one decorator that adds several options, in the order given."""

    def decorate(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _grid(text: str) -> tuple[int, int]:
    rows, _, cols = text.lower().replace(",", "x").partition("x")
    if not (rows.strip().isdecimal() and cols.strip().isdecimal()):
        raise ValueError(f"expected rows and columns, as in 4x9, not {text!r}.")
    return int(rows), int(cols)


_calibration = click.option(
    "--calibration",
    type=click.Path(exists=True, path_type=Path),
    help="White images: a file, an archive or a folder. Default: those in or beside SRC.",
)
overwrite_option = click.option(
    "--overwrite",
    is_flag=True,
    help="Replace outputs that were edited or came from elsewhere. "
    "Inputs, camera files and read-only files are never replaced.",
)
"""Adds ``overwrite``, for `writing` and `batch.run`."""
sources_argument = click.argument("paths", metavar="SRC...", nargs=-1, required=True, type=PATH)
reading_options = _together(
    click.option("--views", type=click.IntRange(1), metavar="N", help="Keep the central N x N."),
    click.option("--tile", type=click.IntRange(1), metavar="N", help="Tile size of an ESLF file."),
    click.option(
        "--bayer",
        type=click.Choice(["RGGB", "GRBG", "GBRG", "BGGR"]),
        help="Colour filter of a bare lenslet image.",
    ),
    click.option(
        "--view-order",
        default="auto",
        metavar="STEPS",
        help="auto (default), stored, or any of transpose,flip-rows,flip-columns.",
    ),
    click.option(
        "--grid",
        type=_grid,
        metavar="RxC",
        help="Rows and columns of views in a mosaic, or in a folder numbered by one index.",
    ),
    click.option("--array", metavar="NAME", help="The light field, in a file of several arrays."),
    click.option(
        "--axes",
        metavar="ORDER",
        help="Axes of an array, such as yxuvc. u, v: view row and column; y, x: pixel; c: colour.",
    ),
    click.option(
        "--tone", metavar="CURVE", help="How a file codes light: srgb, linear or a gamma (2.2)."
    ),
    click.option(
        "--optics",
        metavar="F,P,B,D",
        help="Geometry, for distances: focal length (mm), a view's pixel (micrometres), baseline "
        "(mm), distance of zero disparity (m).",
    ),
)
input_options = _together(
    click.argument("source", metavar="SRC", type=PATH), _calibration, reading_options
)
"""Adds ``source`` and every keyword of `load` except ``region``."""
batch_options = _together(
    sources_argument,
    _calibration,
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1),
        default=1,
        metavar="N",
        help="Work on N inputs at once. Each already uses every core; memory grows with N.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
)
"""Adds ``paths``, ``calibration``, ``jobs`` and ``scheduler``."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        say(prefix + record.getMessage())


def _route_messages(ctx: click.Context) -> None:
    """Print the packages' log messages while the command runs, and silence the codecs' own."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    handler = _Messages()
    for logger in map(logging.getLogger, ("lightfield", "liveness")):
        ctx.call_on_close(partial(logger.removeHandler, handler))
        ctx.call_on_close(partial(logger.setLevel, logger.level))
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)


def _visible(text: str) -> str:
    return text.translate(_VISIBLE).encode(errors="backslashreplace").decode()
