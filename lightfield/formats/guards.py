"""What every reader does about damaged files, absurd sizes and the choice of views."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

MAX_SAMPLES = 2**32
"""The most samples that one field, stack or picture may have: 16 GiB as float32."""


class NoScene(InputError):
    """A sound file that holds something other than a light field or a focal stack."""


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array beyond `MAX_SAMPLES`, before any memory is set aside for it."""
    if math.prod(shape) > MAX_SAMPLES:
        size = " x ".join(map(str, shape))
        raise InputError(f"{size} samples are more than the limit of {MAX_SAMPLES:,}.")


def central(shape: Sequence[int], views: int | None) -> tuple[slice, ...]:
    """Return the slices that keep at most `views` x `views` views from the middle of a grid."""
    if views is not None and views < 1:
        raise InputError(f"views is {views}; at least 1 is needed.")
    kept = [min(n, views or n) for n in shape[:2]]
    return tuple(slice((n - k) // 2, (n + k) // 2) for n, k in zip(shape, kept, strict=False))


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turn whatever goes wrong while `path` is read into an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise type(error)(error.cause, error.path or path) from None
    except MemoryError:
        raise
    except Exception as error:  # Parsers report damage with errors of every type.
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{error.strerror}.".lower(), error.filename) from error
        raise InputError(f"damaged, or not {form} ({error}).", path) from error
