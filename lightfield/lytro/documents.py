"""Typed look-ups in JSON documents that may hold anything."""

from typing import Any, TypeVar

T = TypeVar("T")
_LARGEST = 1e12


def find(document: Any, *paths: str) -> Any:
    """Return the value at the first of the dotted `paths` that exists, else None."""
    for path in paths:
        value = document
        for key in path.split("."):
            if isinstance(value, list) and key == "0":
                value = value[0] if value else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def typed(kind: type[T], document: Any, *paths: str) -> T | None:
    """Return what `find` does if it is of the given type, else None."""
    value = find(document, *paths)
    return value if isinstance(value, kind) else None


def number(document: Any, *paths: str) -> float | None:
    """Return what `find` does if it is a number, else None."""
    value = find(document, *paths)
    return value if is_number(value) else None


def objects(document: Any, *paths: str) -> list[dict[str, Any]]:
    """Return the objects in the list that `find` gives."""
    return [item for item in typed(list, document, *paths) or [] if isinstance(item, dict)]


def is_number(value: Any) -> bool:
    """Tell whether `value` is a number of a size that a camera could have written."""
    return type(value) in (int, float) and abs(value) < _LARGEST
