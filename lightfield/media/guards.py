"""What every reader does about damaged files and absurd sizes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..errors import InputError
from ..files import PathLike

MAX_SAMPLES = 2**32
"""The most samples that one field, stack or picture may have: 16 GiB as float32."""
_HARMLESS_SAMPLES = 2**27  # Half a gibibyte as float32.
_SAMPLES_PER_BYTE = 200  # A JPEG photograph packs about 10, and a plain colour in PNG 1000.


def check_size(shape: Sequence[int], stored_bytes: int | None = None) -> None:
    """Refuse an array that is too large, before any memory is set aside for it.

    A large array is also refused if the `stored_bytes` of its file could not hold a real scene.

    Examples
    --------
    >>> check_size((4000, 6000, 3), stored_bytes=5_000_000)
    """
    count, size = math.prod(map(int, shape)), " x ".join(map(str, shape))
    if count > MAX_SAMPLES:
        raise InputError(f"{size} samples are more than the limit of {MAX_SAMPLES:,}.")
    if stored_bytes is None or count <= _HARMLESS_SAMPLES:
        return
    if count > _SAMPLES_PER_BYTE * stored_bytes:
        raise InputError(f"damaged: it declares {size} samples, far too many for its size.")


@contextmanager
def reading(path: PathLike | None, form: str) -> Iterator[None]:
    """Turn whatever goes wrong while `path` is read into an `InputError` that names it.

    `form` completes the message "damaged, or not ...".

    Examples
    --------
    >>> with reading("notes.json", "a number"):  # doctest: +ELLIPSIS
    ...     int("seven")
    Traceback (most recent call last):
    lightfield.errors.InputError: notes.json: damaged, or not a number (...).
    """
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
