"""ESLF: one picture of tiles, in which pixel (r, c) of each tile belongs to view (r, c)."""

import math
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..field import LightField
from ..files import atomic
from .guards import central, reading
from .images import StoredImage, deep_png
from .notes import parse_notes, picture_notes
from .packing import pack, unpack

_KEY = "lightfield"
_LINEAR_CHUNK = (b"gAMA", (100_000).to_bytes(4, "big"))
_USUAL_TILES = (14, 15)
_LARGEST_TILE = 32
_LEAST_PERIODICITY = 0.5


def shows_tiles(image: StoredImage, path: Path) -> bool:
    """Say whether a picture has the pattern of an ESLF file."""
    tile = _period(image.samples)
    is_jpeg_block = path.suffix.lower() in (".jpg", ".jpeg") and tile in (4, 8, 16)
    return tile is not None and not is_jpeg_block


def read_eslf(
    image: StoredImage, path: Path, *, tile: int | None = None, views: int | None = None
) -> LightField:
    """Split an ESLF picture into views; its alpha channel is the weight."""
    with reading(path, "an ESLF picture"):
        notes = parse_notes(image.text[_KEY]) if _KEY in image.text else {}
        rows, cols = notes.get("views") or (tile or _tile(image.samples),) * 2
        height, width = image.samples.shape[:2]
        if min(rows, cols) < 1 or height % rows or width % cols:
            raise InputError(f"{width} x {height} pixels make no whole tiles of {cols} x {rows}.")
        samples = _as_views(image.samples, rows, cols)[central((rows, cols), views)]
        colour, weights = unpack(samples, image.light)
        return LightField(colour[..., : notes.get("channels", 3)], weights, notes.get("metadata"))


def write_eslf(field: LightField, path: Path) -> None:
    """Write a linear 16-bit PNG, with the weights as alpha unless they are all 1."""
    rows, cols, height, width, channels = field.shape
    stored = channels if (field.view_weights == 1).all() else 4
    picture = np.empty((height * rows, width * cols, stored), np.uint16)
    pack(field, _as_views(picture, rows, cols))
    notes = picture_notes(field.metadata, views=[rows, cols], channels=channels)
    with atomic(path, named=False) as draft, draft.open("wb") as stream:
        text = (b"tEXt", f"{_KEY}\0{notes}".encode())
        stream.writelines(deep_png(picture, [_LINEAR_CHUNK, text]))


def _as_views(picture: np.ndarray, rows: int, cols: int) -> np.ndarray:
    height, width, channels = picture.shape
    tiles = picture.reshape(height // rows, rows, width // cols, cols, channels)
    return tiles.transpose(1, 3, 0, 2, 4)


def _tile(picture: np.ndarray) -> int:
    """Return the tile size that the picture's pattern shows, or else the usual one that fits."""
    height, width = picture.shape[:2]
    if tile := _period(picture):
        return tile
    fitting = [size for size in _USUAL_TILES if math.gcd(height, width) % size == 0]
    if len(fitting) != 1:
        raise InputError(
            f"the tile size of this {width} x {height} ESLF picture is ambiguous; "
            "give it with --tile, or tile= in Python."
        )
    return fitting[0]


def _period(picture: np.ndarray) -> int | None:
    """Return the period, if any, that the steps between pixels have both across and down.

    Parallax makes a jump at each tile's edge, and vignetting a slope inside it.
    """
    common = math.gcd(*picture.shape[:2])
    largest = min(_LARGEST_TILE, min(picture.shape[:2]) // 4)
    sizes = [size for size in range(2, largest + 1) if common % size == 0]
    if not sizes:
        return None
    green = picture[..., min(1, picture.shape[2] - 1)]
    scores = np.minimum(_periodicity(green, sizes), _periodicity(green.T, sizes))
    # Multiples of the period explain as much as it does. A period of 2 is a Bayer pattern.
    periods = [
        sizes[np.argmax(shares >= 0.9 * shares.max())]
        for shares in scores
        if shares.max() > _LEAST_PERIODICITY
    ]
    return max(periods) if max(periods, default=0) > 2 else None


def _periodicity(picture: np.ndarray, sizes: list[int]) -> np.ndarray:
    """Return how much of the steps along the rows each period explains: unsigned, then signed."""
    lines = picture[:: 37 if len(picture) > 2048 else 1].astype(np.float32)  # No tile has 37.
    steps = np.diff(lines, axis=1)
    profiles = np.array([np.abs(steps).mean(axis=0), steps.mean(axis=0)])
    shares = []
    for size in sizes:
        folded = profiles[:, : 1 - size].reshape(2, -1, size)
        folded = folded / (folded[0].mean(axis=1, keepdims=True) + 1e-9)
        unexplained = folded.var(axis=1, ddof=1).mean(axis=1)
        shares.append(1 - (unexplained + 1e-9) / (folded.var(axis=(1, 2)) + 1e-9))
    return np.transpose(shares)
