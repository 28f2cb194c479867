"""Single pictures: linear float32 in memory, PNG, JPEG, TIFF, PPM and others on disk."""

import base64
import io
import mimetypes
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..color import from_srgb, to_float, to_srgb8, to_srgb16, to_uint16
from ..compiled import in_bands
from ..errors import InputError
from ..files import PathLike, atomic
from .guards import check_size, reading
from .naming import IMAGE_SUFFIXES

_PNG_START = b"\x89PNG\r\n\x1a\n"
_PNG_END = b"IEND\xaeB`\x82"
_NETPBM_HEADER = re.compile(rb"P[2356](?:(?:\s|#.*\n)+(\d+)){3}")
_SWAP_RED_AND_BLUE = {3: cv2.COLOR_RGB2BGR, 4: cv2.COLOR_RGBA2BGRA}
DEEP_SUFFIXES = (".png", ".tif", ".tiff", ".ppm", ".pgm")


@dataclass(frozen=True)
class StoredImage:
    """A picture's samples as its file holds them, with what is needed to interpret them."""

    samples: np.ndarray
    """Of shape (rows, cols, 1, 3 or 4), in RGBA order; integers use their type's full range."""
    is_srgb: bool
    text: dict[str, str]
    """A PNG file's text entries."""

    def light(self, samples: np.ndarray) -> np.ndarray:
        """Return the linear light of `samples`, which are some of this picture's."""
        return (from_srgb if self.is_srgb else to_float)(samples)


def read_image(path: PathLike) -> np.ndarray:
    """Read a picture as linear light.

    8-bit files, PPM files and PNG files marked as sRGB are taken to be sRGB; other 16-bit and
    floating-point files are linear. A JPEG's orientation tag is honoured and alpha is dropped.

    Returns
    -------
    float32 ndarray of shape (rows, cols, 1 or 3)
    """
    image = read_stored(Path(path))
    return image.light(image.samples[..., :3])


def read_images(paths: Sequence[Path]) -> np.ndarray:
    """Read pictures of one size into an array of shape (pictures, rows, cols, channels)."""
    first = read_image(paths[0])
    check_size((len(paths), *first.shape))
    images = np.empty((len(paths), *first.shape), np.float32)

    def read(start: int, stop: int) -> None:
        for index in range(start, stop):
            image = read_image(paths[index]) if index else first
            if image.shape != first.shape:
                cause = f"its shape is {image.shape}, but that of {paths[0].name} is {first.shape}."
                raise InputError(cause, paths[index])
            images[index] = image

    in_bands(read, len(paths))
    return images


def read_stored(path: Path) -> StoredImage:
    """Read a picture file without converting its samples."""
    with reading(path, "a picture"):
        return decode_image(path.read_bytes())


def decode_image(data: bytes) -> StoredImage:
    """Decode the bytes of a picture file."""
    is_png, is_jpeg = data.startswith(_PNG_START), data.startswith(b"\xff\xd8")
    # OpenCV paints the missing part of a cut JPEG grey, and libpng complains on the terminal.
    if (is_png and data.rfind(_PNG_END) < 0) or (
        is_jpeg and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")
    ):
        raise InputError("the picture is cut short.")
    mode = cv2.IMREAD_ANYCOLOR if is_jpeg else cv2.IMREAD_UNCHANGED
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), mode) if data else None
    if samples is None:
        raise InputError("damaged, or not a picture.")
    samples = np.atleast_3d(_swap_red_and_blue(samples))
    is_srgb, tags = samples.dtype == np.uint8, _png_tags(data) if is_png else {}
    if header := _NETPBM_HEADER.match(data):
        is_srgb, scale = True, (256**samples.itemsize - 1) / int(header[1])
        samples = np.atleast_3d(cv2.addWeighted(samples, scale, samples, 0, 0))
    is_srgb = is_srgb or "srgb" in tags or tags.get("gamma", 1) < 0.6
    return StoredImage(samples, is_srgb, {k: v for k, v in tags.items() if isinstance(v, str)})


def write_image(path: PathLike, image: np.ndarray, *, bits: int = 8, quality: int = 95) -> None:
    """Write a picture in the format that the suffix of `path` names.

    Parameters
    ----------
    path : path
        ``.png``, ``.jpg``, ``.webp``, ``.tif``, ``.ppm``, ``.pgm``, ``.bmp`` or ``.pfm``.
    image : ndarray of shape (rows, cols[, 1 or 3])
        Linear light, clipped to 0..1 except in ``.pfm``. uint8 samples are taken to be sRGB.
    bits : {8, 16}
        Depth of the samples. `read_image` gives the same light back either way.
    quality : int
        From 0 to 100, for JPEG and WebP.
    """
    try:
        data = encode_image(image, Path(path).suffix, bits=bits, quality=quality)
    except InputError as error:
        raise InputError(error.cause, path) from None
    with atomic(path, named=False) as draft:
        draft.write_bytes(data)


def encode_image(image: np.ndarray, suffix: str, *, bits: int = 8, quality: int = 90) -> bytes:
    """Return the bytes of the file that `write_image` would write."""
    suffix, image = suffix.lower(), np.atleast_3d(image)
    if suffix not in IMAGE_SUFFIXES:
        raise InputError(f"a picture's name must end in one of {', '.join(IMAGE_SUFFIXES)}.")
    if image.ndim != 3 or image.shape[2] not in (1, 3) or image.size == 0:
        raise InputError(f"the picture has shape {image.shape}; expected (rows, cols, 1 or 3).")
    if bits != 8 and (bits != 16 or suffix not in DEEP_SUFFIXES):
        raise InputError(f"{suffix} cannot hold {bits} bits; try .png with 8 or 16.")
    if suffix == ".ppm" and image.shape[2] == 1:
        image = image.repeat(3, axis=2)
    if image.dtype == np.uint8 and bits == 8 and suffix != ".pfm":
        samples = image
    else:
        light = from_srgb(image) if image.dtype == np.uint8 else to_float(image)
        samples = _samples_for(light, suffix, bits)
    if suffix == ".png" and bits == 16:
        return b"".join(deep_png(samples, [(b"sRGB", b"\0")]))
    option = {".jpg": cv2.IMWRITE_JPEG_QUALITY, ".webp": cv2.IMWRITE_WEBP_QUALITY}
    key = option.get(suffix.replace(".jpeg", ".jpg"))
    done, data = cv2.imencode(suffix, _swap_red_and_blue(samples), [key, quality] if key else [])
    if not done:
        raise InputError(f"a picture of shape {samples.shape} cannot be stored as {suffix}.")
    return data.tobytes()


def image_uri(image: np.ndarray, suffix: str = ".jpg", *, quality: int = 90) -> str:
    """Return a picture as a ``data:`` address, for pages that need no other file."""
    return data_uri(encode_image(image, suffix, quality=quality), suffix)


def data_uri(data: bytes, suffix: str) -> str:
    """Return the bytes of a picture file as a ``data:`` address."""
    kind = mimetypes.types_map.get(suffix, f"image/{suffix[1:]}")
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def deep_png(samples: np.ndarray, chunks: Sequence[tuple[bytes, bytes]]) -> Iterator[bytes]:
    """Yield the pieces of a PNG file with 16-bit `samples` and further (type, content) chunks.

    Neither OpenCV nor Pillow writes both. The samples are stored uncompressed: their low bytes
    are noise, so compressing them takes many times as long and saves little.
    """

    def chunk(kind: bytes, body: bytes) -> Iterator[bytes]:
        yield struct.pack(">I4s", len(body), kind)
        yield body
        yield struct.pack(">I", zlib.crc32(body, zlib.crc32(kind)))

    rows, cols, channels = samples.shape
    yield _PNG_START
    header = struct.pack(">IIBB3x", cols, rows, 16, {1: 0, 3: 2, 4: 6}[channels])
    for kind, body in [(b"IHDR", header), *chunks]:
        yield from chunk(kind, body)
    stream = zlib.compressobj(0)
    for band in np.array_split(samples.reshape(rows, -1), min(rows, samples.nbytes // 2**18 + 1)):
        lines = np.insert(band.astype(">u2").view(np.uint8), 0, 0, axis=1)  # Filter 0 is none.
        yield from chunk(b"IDAT", stream.compress(lines.data))
    yield from chunk(b"IDAT", stream.flush())
    yield from chunk(b"IEND", b"")


def _samples_for(light: np.ndarray, suffix: str, bits: int) -> np.ndarray:
    if suffix == ".pfm":
        return light
    if bits == 8:
        return to_srgb8(light)
    return to_uint16(light) if suffix.startswith(".tif") else to_srgb16(light)


def _swap_red_and_blue(samples: np.ndarray) -> np.ndarray:
    code = _SWAP_RED_AND_BLUE.get(np.atleast_3d(samples).shape[2])
    return samples if code is None else cv2.cvtColor(samples, code)


def _png_tags(data: bytes) -> dict:
    from PIL.PngImagePlugin import PngImageFile

    return PngImageFile(io.BytesIO(data)).info
