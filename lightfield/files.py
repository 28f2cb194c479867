"""Outputs that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike, *, named: bool = True) -> Iterator[Path]:
    """Yield a hidden place to write a file or folder, and move it to `path` on success.

    The draft has the name of `path`, for writers that go by the suffix. With ``named=False`` it
    has none, so that not even a search of hidden folders finds what a killed process left.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            draft = Path(scratch, target.name if named else "draft")
            yield draft
            if draft.is_dir() and target.is_dir():
                target.rmdir()  # Only an empty folder gives way.
            draft.replace(target)
    except OSError as error:
        if error.errno and (error.filename is None or ".partial-" in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(target)) from error
        raise
