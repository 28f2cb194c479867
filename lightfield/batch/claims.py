"""Single outputs, written under the rule in `overwriting`."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..files import DRAFT_PREFIX, PathLike, existing_parent, require_writable
from .ledger import Record, drafts_named_as, move_into_place
from .overwriting import Inputs, check_replacing, is_rendering


@contextmanager
def claim(
    output: PathLike,
    name: str,
    *,
    inputs: Sequence[PathLike | None] = (),
    command: str = "claim",
    overwrite: bool = False,
) -> Iterator[Path]:
    """Yield a place to write one file or folder, then move it to ``output / name``.

    What may not be replaced is refused at once, so do the work inside the ``with`` block.

    Parameters
    ----------
    output : path
        A folder. It is made if need be.
    name : str
    inputs : sequence of path or None
        What is read, and so must not be replaced. The first is what the output is made from;
        None is passed over.
    command : str
        Who writes. An unchanged output of the same command from the same input is replaced.
    overwrite : bool
        Whether to replace a light field, model or table that came from elsewhere.

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with claim(folder, "scores.csv") as draft:
    ...         _ = draft.write_text("score")
    ...     Path(folder, "scores.csv").read_text()
    'score'
    """
    record = Record(Path(output), command, Path(name))
    target = Path(output, name)
    source = Path(inputs[0]) if inputs and inputs[0] is not None else None
    protected = Inputs(inputs)

    def check() -> None:
        is_own = target.name in record.owned()
        if is_own and source is not None:
            is_own = record.is_from(source, record.origin_of(source))
        check_replacing(target, protected, is_own=is_own, is_named=True, overwrite=overwrite)

    require_writable(target.parent)
    check()
    place = existing_parent(target.parent)  # A failure then leaves no empty folder behind.
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=place) as scratch:
        draft = Path(scratch, target.name)
        with drafts_named_as(draft.parent, target.parent):
            yield draft
        if is_rendering(draft):  # Pictures and pages are replaced freely, and need no record.
            check()
            move_into_place(draft, target)
            return
        origin = record.origin_of(source) if source else {}
        with record.locked():
            check()  # The work may have taken long.
            record.write([draft], origin=origin)
            move_into_place(draft, target)


@contextmanager
def updating(output: PathLike, name: str) -> Iterator[Path]:
    """Yield a place to write the next version of a file that many runs add to.

    Other runs wait meanwhile. The caller reads ``output / name`` inside the ``with`` block and
    carries its contents over, so only a read-only file or a camera's file is refused.

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     log = Path(folder, "log.txt")
    ...     _ = log.write_text("one")
    ...     with updating(folder, "log.txt") as draft:
    ...         _ = draft.write_text(log.read_text() + ", two")
    ...     log.read_text()
    'one, two'
    """
    record = Record(Path(output), "update", Path(name))
    target = Path(output, name)
    require_writable(target.parent)
    with record.locked(), record.scratch() as scratch:
        check_replacing(target, Inputs(), is_own=False, is_named=True, overwrite=True)
        yield scratch / target.name
        move_into_place(scratch / target.name, target)
