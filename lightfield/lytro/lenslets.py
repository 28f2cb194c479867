"""Lenslet images of any plenoptic camera, saved in an ordinary image format."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..color import from_srgb
from ..errors import InputError
from ..files import PathLike
from .image import RawImage
from .metadata import BAYER_PATTERNS, Capture, check_size
from .spans import Span

_LYTRO_SENSORS = {(3280, 3280): "BGGR", (5368, 7728): "GRBG"}
_FULL_SCALE = 65535


def read_lenslet(path: PathLike, *, bayer: str | None = None, black: float = 0) -> RawImage:
    """Read a lenslet image that has no metadata, for `decode`.

    Grey and 16-bit files are taken to hold linear counts, and 8-bit colour files sRGB.

    Parameters
    ----------
    path : path
        A PNG, TIFF, JPEG, BMP, PGM or PPM file.
    bayer : {"RGGB", "GRBG", "GBRG", "BGGR"}, optional
        The colour filter of a grey file. By default there is none, unless the image has the size
        of a Lytro sensor.
    black : float
        The file's value where no light falls.
    """
    if bayer is not None and bayer not in BAYER_PATTERNS.values():
        raise InputError(f"bayer is {bayer!r}; choose from {', '.join(BAYER_PATTERNS.values())}.")
    image = _decoded(Span.of(path))
    height, width = image.shape[:2]
    if image.ndim == 3 and (image[..., :2] == image[..., 1:]).all():
        image = image[..., 0]
    levels = np.arange(256**image.itemsize, dtype=image.dtype)
    encoded = image.ndim == 3 and image.dtype == np.uint8
    counts = np.rint(_FULL_SCALE * (from_srgb(levels) if encoded else levels / levels[-1]))
    capture = Capture(
        width,
        height,
        bits=16,
        bayer=None if image.ndim == 3 else bayer or _LYTRO_SENSORS.get((height, width)),
        black=(float(np.interp(black, levels, counts)),) * 4,
    )
    mosaic = counts.astype(np.uint16)[image[..., ::-1] if image.ndim == 3 else image]
    return RawImage(np.ascontiguousarray(mosaic), {}, capture, path=Path(path))


def _decoded(span: Span) -> np.ndarray:
    """Return 8- or 16-bit grey or BGR pixels, once the header has shown a size within limits."""
    data = span.read()
    try:
        check_size(*Image.open(io.BytesIO(data)).size)
    except (InputError, Image.DecompressionBombError) as error:
        raise InputError(str(error), span.path) from None
    except (OSError, ValueError):
        raise span.error("is not a readable image.") from None
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise span.error("is not a readable 8- or 16-bit image.")
    return image
