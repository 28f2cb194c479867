"""A raw frame in memory."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .frames import Frame
from .metadata import Capture


@dataclass(frozen=True, eq=False)
class RawImage:
    """A sensor's frame, with nothing applied.

    Attributes
    ----------
    mosaic : uint16 ndarray of shape (rows, cols)
        Counts. A lenslet image that was already in colour has a third axis.
    metadata, private : dict
        Lytro's JSON documents as written; `private` has the serial numbers.
    capture : Capture
        The facts in them that decoding needs, the same for either layout.
    role : {"picture", "white", "dark"}
    hot_pixels : int ndarray of shape (n, 2)
        The ``(x, y)`` of pixels that the camera lists as faulty.
    thumbnail : bytes or None
        The camera's JPEG preview.
    embedded_white : Frame or None
        Where the file keeps a white image of its own.
    path : Path or None
    """

    mosaic: np.ndarray = field(repr=False)
    metadata: dict[str, Any] = field(repr=False)
    capture: Capture
    private: dict[str, Any] = field(default_factory=dict, repr=False)
    role: str = "picture"
    hot_pixels: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int), repr=False)
    thumbnail: bytes | None = field(default=None, repr=False)
    embedded_white: Frame | None = field(default=None, repr=False)
    path: Path | None = None
