"""White images on disk, and the cache of their fits."""

import contextlib
import functools
import hashlib
import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import platformdirs

from ..errors import InputError
from ..files import atomic
from ..lytro import Capture, RawImage, read_raw
from ..lytro.archives import is_archive
from ..lytro.frames import Frame, open_frame
from ..lytro.raw import IMAGE_SUFFIXES, read_frame
from ..lytro.spans import Span
from .calibration import Calibration
from .grid import LensletGrid

_FIT_VERSION = 2
_MAX_CLIPPED = 0.05
_MAX_TEXTURE = 0.03  # Of a white wall, as a share of its brightness.


@dataclass(frozen=True)
class WhiteImage:
    """Where a white image is. Two are equal when their identities are."""

    identity: str
    """The digest of the pixels where the file has one, else their place, size and time."""
    path: Path = field(compare=False)
    capture: Capture = field(compare=False, repr=False)
    frame: Frame | None = field(default=None, compare=False, repr=False)
    """None for an ordinary image file."""
    darks: tuple[Frame, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, path: Path) -> "WhiteImage":
        """Return the white image that a whole file is."""
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            return cls.framed(open_frame(path))
        return cls(_stamp(Span.of(path)), path, read_raw(path).capture)

    @classmethod
    def framed(cls, frame: Frame, darks: tuple[Frame, ...] = ()) -> "WhiteImage":
        """Return the white image that a Lytro frame is."""
        spans = [frame.pixels, frame.hot_pixels, *(dark.pixels for dark in darks)]
        stamps = [_stamp(span) for span in spans if span]
        identity = hashlib.sha256(repr((stamps, frame.capture)).encode()).hexdigest()[:32]
        return cls(identity, frame.pixels.path, frame.capture, frame, darks)

    @property
    def name(self) -> str:
        """The file's name without its folder, and the member of it if it is an archive."""
        label = self.frame.pixels.label if self.frame else ""
        return f"{self.path.name} ({label})" if is_archive(self.path.name) else self.path.name

    def read(self) -> RawImage:
        """Read the pixels."""
        return read_frame(self.frame) if self.frame else read_raw(self.path)


def load_white(white: WhiteImage, method: str) -> Calibration:
    """Return a white image's calibration. The last one stays in memory, and every fit on disk."""
    return _load(white, method, white.name)


@functools.lru_cache(maxsize=1)
def _load(white: WhiteImage, method: str, name: str) -> Calibration:
    folder = os.environ.get("LIGHTFIELD_CACHE") or platformdirs.user_cache_dir("lightfield")
    entry = Path(folder, f"fit-{_FIT_VERSION}-{white.identity}.json")
    raw = white.read()
    try:
        fit = json.loads(entry.read_bytes())
        grid = LensletGrid.from_facts(fit["grid"])
        hot_pixels = np.array(fit["hot_pixels"], int).reshape(-1, 2)
    except (OSError, ValueError, LookupError, TypeError):
        if white.darks:
            raw = replace(raw, hot_pixels=np.concatenate([raw.hot_pixels, _hot_in(white.darks)]))
        calibration = Calibration.from_white(raw)
        fit = {"grid": calibration.grid.facts(), "hot_pixels": calibration.hot_pixels.tolist()}
        with contextlib.suppress(OSError), atomic(entry) as draft:  # The cache may be read-only.
            draft.write_text(json.dumps(fit))
    else:
        calibration = Calibration.from_white(raw, grid=grid, hot_pixels=hot_pixels)
    return replace(calibration, method=method, source=name)


@functools.lru_cache(maxsize=1024)
def is_even(white: WhiteImage) -> bool:
    """Tell whether a photograph shows a plain, evenly lit surface."""
    try:
        raw = white.read()
    except InputError:
        return False
    rows, cols = (int(np.clip(n // 30, 4, 48)) for n in raw.mosaic.shape[:2])
    blocks = cv2.resize(raw.mosaic, (cols, rows), interpolation=cv2.INTER_AREA)
    light = np.atleast_3d(blocks).mean(axis=2) - raw.capture.black[0]
    clipped = np.mean(raw.mosaic[::7, ::7] >= raw.capture.white[0])
    if light.min() <= 0.25 * light.max() or clipped > _MAX_CLIPPED:
        return False
    y, x = np.indices(light.shape).reshape(2, -1) / max(light.shape) - 0.5
    smooth = np.polynomial.polynomial.polyvander2d(x, y, (2, 2))
    texture = light.ravel() - smooth @ np.linalg.lstsq(smooth, light.ravel())[0]
    return bool(texture.std() < _MAX_TEXTURE * light.mean())


def _stamp(span: Span) -> str:
    place = span.digest or (
        span.path.resolve(),
        span.offset,
        span.size,
        span.path.stat().st_mtime_ns,
    )
    return hashlib.sha256(repr(place).encode()).hexdigest()[:32]


def _hot_in(darks: tuple[Frame, ...]) -> np.ndarray:
    """Return the ``(x, y)`` of pixels that read over twice the mean in the dark."""
    total = np.sum([read_frame(dark).mosaic for dark in darks], axis=0, dtype=np.uint32)
    return np.argwhere(total > 2 * total.mean())[:, ::-1]
