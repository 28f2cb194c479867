"""The one exception that bad input raises."""

import os


class InputError(ValueError):
    """A file, folder or array cannot be used. The message names it and gives the cause.

    Examples
    --------
    >>> print(InputError("it is cut short.", "IMG_0001.LFR"))
    IMG_0001.LFR: it is cut short.
    """

    def __init__(self, cause: str, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(cause, path)
        self.cause = cause
        self.path = path

    def __str__(self) -> str:
        return self.cause if self.path is None else f"{os.fspath(self.path)}: {self.cause}"
