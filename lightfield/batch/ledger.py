"""What a batch has written, so that it can skip it, replace it, and leave all else alone.

Each input has one small record in the folder ``.lightfield`` among the outputs. The record is
written before the outputs are moved into place and lists both the new and the old ones, so a
process may die at any moment without disowning a file.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import PathLike, atomic
from ..formats.naming import is_hidden
from ..formats.notes import VERSION, to_json

_FOLDER = ".lightfield"


def fingerprint(path: PathLike, *, strict: bool = False) -> str:
    """Return a digest of the size and time of a file, or of everything directly in a folder.

    `strict` also notices a file that was replaced by one of the same size and date, but takes
    a moved file for a changed one.
    """
    path = Path(path)
    is_folder = path.is_dir()
    members = sorted(p for p in path.iterdir() if not is_hidden(p)) if is_folder else [path]
    facts = []
    for member in members:
        status = member.stat()
        times = (status.st_mtime_ns, strict and status.st_ctime_ns)
        facts.append((is_folder and member.name, member.is_dir() or (status.st_size, times)))
    return _digest(facts)


@contextmanager
def claim(output: PathLike, name: str) -> Iterator[Path]:
    """Yield a place to write a file that belongs to a whole batch, then move it into `output`.

    It replaces only what an earlier claim wrote and nobody has changed since.
    """
    record = Record(Path(output), "claim", Path(name))
    with record.scratch() as scratch:
        yield scratch / Path(name).name
        record.publish(scratch)


class Record:
    """The outputs of one command for one input, and what they were made from."""

    def __init__(self, output: Path, command: str, name: Path) -> None:
        self.folder = output / name.parent
        self._path = output / _FOLDER / _digest([command, name.as_posix()])
        self.entries: dict[str, Any] = {"outputs": {}, "earlier": {}}
        with suppress(FileNotFoundError, ValueError):  # Without a record, nothing is ours.
            self.entries |= json.loads(self._path.read_bytes())

    def is_whole(self) -> bool:
        """Say whether every output is there as it was written."""
        return all(self._has(name, mark) for name, mark in self.entries["outputs"].items())

    def owned(self) -> dict[str, str]:
        """Return the fingerprints of the outputs, new or old, that are there unchanged."""
        recorded = [*self.entries["earlier"].items(), *self.entries["outputs"].items()]
        return {name: mark for name, mark in recorded if self._has(name, mark)}

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Yield an empty folder on the outputs' disk, having cleared what a killed run left."""
        drafts = self._path.with_suffix(".partial")
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir(parents=True, exist_ok=True)
        try:
            # A worker that is wrongly believed dead must not write into its successor's folder.
            with tempfile.TemporaryDirectory(dir=drafts, ignore_cleanup_errors=True) as scratch:
                yield Path(scratch)
        finally:
            with suppress(OSError):
                drafts.rmdir()

    def publish(self, scratch: Path, **entries: Any) -> None:
        """Move everything in `scratch` into place, and remove the outputs that it supersedes."""
        outputs = {path.name: fingerprint(path) for path in scratch.iterdir()}
        earlier = self.owned()
        for target in (self.folder / name for name in outputs if name not in earlier):
            if target.exists() or target.is_symlink():
                raise InputError(
                    "this command did not write it, or it was changed since, so it is not "
                    "overwritten; move it away or choose another output folder.",
                    target,
                )
        self.entries = {"version": VERSION, **entries, "outputs": outputs, "earlier": earlier}
        with atomic(self._path) as draft:
            draft.write_text(to_json(self.entries), encoding="utf-8")
        for name in earlier:
            if name not in outputs or (self.folder / name).is_dir():
                (self.folder / name).replace(scratch / f".earlier-{name}")
        for name in outputs:
            self.folder.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(self.folder / name)

    def _has(self, name: str, mark: str) -> bool:
        path = self.folder / name
        return Path(name).name == name and path.exists() and fingerprint(path) == mark


def _digest(value: Any) -> str:
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:24]
