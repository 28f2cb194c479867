"""Runs of bytes inside files, so that sections and archive members are read in place."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import PathLike

MAX_JSON_BYTES = 16 << 20


@dataclass(frozen=True)
class Span:
    """A whole file, a member of an archive, or a section of a container."""

    path: Path
    offset: int
    size: int
    label: str = ""
    """What messages call these bytes; empty for a whole file."""
    digest: str | None = None
    """The name that `section_name` must give the bytes, where the file states one."""

    @classmethod
    def of(cls, path: PathLike) -> "Span":
        """Return the span of a whole file."""
        with _reporting(Path(path)):
            return cls(Path(path), 0, Path(path).stat().st_size)

    @contextmanager
    def open(self) -> Iterator[BufferedReader]:
        """Yield the file, positioned at the first byte."""
        with _reporting(self.path), self.path.open("rb") as file:
            file.seek(self.offset)
            yield file

    def head(self, count: int) -> bytes:
        """Return up to `count` leading bytes, unchecked."""
        with self.open() as file:
            return file.read(min(count, self.size))

    def read(self) -> bytes:
        """Return all the bytes, checked against the digest."""
        data = self.head(self.size)
        self._check_length(len(data))
        self.verify(data)
        return data

    def read_into(self, buffer: memoryview) -> None:
        """Fill a buffer of the span's size, and leave it to the caller to `verify` it."""
        with self.open() as file:
            self._check_length(file.readinto(buffer))

    def verify(self, data: bytes | memoryview) -> None:
        """Check the span's bytes against the digest."""
        if self.digest and section_name(data) != self.digest:
            raise self.error(
                f"is damaged: its bytes do not match the digest of section {self.digest}. "
                "Copy the file again."
            )

    def json(self) -> dict[str, Any]:
        """Return the first JSON object; F01 sidecars have stray bytes after theirs."""
        if self.size > MAX_JSON_BYTES:
            raise self.error(f"is {self.size} bytes of JSON; the limit is {MAX_JSON_BYTES}.")
        text = self.read().decode("utf-8-sig", "replace").lstrip()
        try:
            document = json.JSONDecoder(parse_constant=lambda _: None).raw_decode(text)[0]
        except (ValueError, RecursionError) as error:
            raise self.error(f"is not valid JSON ({error}).") from None
        if not isinstance(document, dict):
            raise self.error("is not a JSON object.")
        return document

    def error(self, predicate: str) -> InputError:
        """Return an error that names the file, and says `predicate` of these bytes."""
        return InputError(f"{self.label or 'the file'} {predicate}", self.path)

    def _check_length(self, length: int) -> None:
        if length < self.size:
            raise self.error("is cut short. Copy the file again.")


def section_name(payload: bytes | memoryview) -> str:
    """Return the name under which a container stores `payload`."""
    return "sha1-" + hashlib.sha1(payload, usedforsecurity=False).hexdigest()


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}.", path) from None
