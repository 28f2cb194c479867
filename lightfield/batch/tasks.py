"""What a batch does to each input, and what comes of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from .sources import Source

Task = Callable[[Source, Any], Any]
"""Takes an input and the start of its outputs' paths, or None if there are to be no outputs."""


@dataclass(frozen=True)
class Outcome:
    """What became of one input."""

    source: Source
    status: Literal["done", "skipped", "failed"]
    result: Any = None
    """What the task returned, now or in the run that made the outputs."""
    error: str | None = None
    """One line that names the input and the cause of a failure."""
    content: str | None = None
    """The input's `content_digest`, in a batch with outputs."""
