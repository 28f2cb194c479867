"""Colour and texture of a face, at the camera's own resolution.

After Boulkenafet, Komulainen and Hadid (2016): local patterns of the HSV and YCbCr channels. These
cues belong to one camera and room, so they serve models that users train and no shipped one.
"""

import functools
from collections.abc import Iterable, Sequence
from itertools import accumulate

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

import lightfield as lf

from ..faces.alignment import face_crop
from ..faces.face import Box
from .phases import phase_codes

BLOCKS = {
    "patterns": 6 * 3 * 59,
    "patterns through focus": 6 * 3 * 59,
    "adjacent patterns": 6 * 2 * 2 * 256,
    "phases": 6 * 256,
    "colour": 3 * 8 * 7 + 4 * 2 + 3,
    "detail": 6 * 3 * 3 * 2,
    "spectrum": 2 * 3 * 16 * 9,
}
"""The kinds of feature, in order, and how many values each has."""

_SIDES = (32, 512)
_SLICES = 5
_TILE = 16
_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
_QUANTILES = (0.02, 0.1, 0.5, 0.9, 0.98)


def block_slices(names: Iterable[str] = BLOCKS) -> list[slice]:
    """Return where the named `BLOCKS` lie in a vector of features.

    Examples
    --------
    >>> block_slices(["patterns through focus"])
    [slice(1062, 2124, None)]
    """
    ends = dict(zip(BLOCKS, accumulate(BLOCKS.values()), strict=True))
    return [slice(ends[name] - BLOCKS[name], ends[name]) for name in names]


def describe_texture(images: Sequence[np.ndarray] | np.ndarray, box: Box) -> np.ndarray:
    """Return the features that `BLOCKS` lists.

    Parameters
    ----------
    images : sequence of linear images of shape (rows, cols, 1 or 3)
        Slices or views of one scene. The sharpest is described in full, and five spread evenly
        through the sequence in part.
    box : (x, y, width, height)

    Examples
    --------
    >>> import numpy as np
    >>> picture = np.random.default_rng(0).random((40, 40, 3), np.float32)
    >>> describe_texture([picture], (0, 0, 40, 40)).size == sum(BLOCKS.values())
    True
    """
    crops = [face_crop(image, box) for image in images]
    sharpest = max(range(len(crops)), key=lambda index: _sharpness(crops[index]))
    spread = np.linspace(0, len(crops) - 1, _SLICES).round().astype(int).tolist()
    encoded = {index: _encode(crops[index]) for index in {sharpest, *spread}}
    pyramids = {index: _pyramid(image) for index, image in encoded.items()}
    patterns = {index: [_patterns(level) for level in p] for index, p in pyramids.items()}
    histograms = [
        patterns[sharpest],
        np.mean([patterns[index] for index in spread], axis=0),
        [_adjacent_patterns(level) for level in pyramids[sharpest][:2]],
        _histograms(phase_codes(pyramids[sharpest][0])),
    ]
    detail = np.array([_detail(pyramids[index]) for index in (sharpest, *spread)])
    detail[1:] -= detail[0]
    # The square root evens out the variances of full and nearly empty bins.
    blocks = [*map(np.sqrt, histograms), _colour(pyramids[sharpest][1]), detail]
    blocks.append(_spectrum(pyramids[sharpest][0][3:]))
    return np.concatenate([np.ravel(block) for block in blocks], dtype=np.float32)


def _sharpness(crop: np.ndarray) -> float:
    green = np.ascontiguousarray(crop[..., crop.shape[2] // 2])
    return cv2.norm(cv2.Laplacian(green, -1), cv2.NORM_L1) / max(cv2.norm(green, cv2.NORM_L1), 1e-9)


def _encode(crop: np.ndarray) -> np.ndarray:
    """Return 8-bit sRGB. Only faces of extreme size are resampled, since that alters texture."""
    size = np.clip(crop.shape[1::-1], *_SIDES).tolist()
    image = lf.color.to_srgb8(cv2.resize(crop, size, interpolation=cv2.INTER_AREA))
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def _pyramid(image: np.ndarray) -> list[np.ndarray]:
    """Return H, S, V, Y, Cr and Cb, as (6, rows, cols), at full, half and quarter size."""
    levels = []
    for _ in range(3):
        spaces = [cv2.cvtColor(image, c) for c in (cv2.COLOR_RGB2HSV_FULL, cv2.COLOR_RGB2YCrCb)]
        levels.append(np.array([channel for space in spaces for channel in cv2.split(space)]))
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return levels


def _codes(channels: np.ndarray, neighbours: Sequence[tuple[int, int]]) -> np.ndarray:
    """Return, for each inner pixel, one bit for each neighbour that is at least as bright."""
    rows, cols = channels.shape[1:]
    centre = channels[:, 1:-1, 1:-1]
    codes = np.zeros_like(centre)
    for dy, dx in neighbours:
        codes += codes
        codes += (channels[:, 1 + dy : rows - 1 + dy, 1 + dx : cols - 1 + dx] >= centre).view("u1")
    return codes


def _histograms(codes: np.ndarray) -> np.ndarray:
    counts = [cv2.calcHist([channel], [0], None, [256], [0, 256]).ravel() for channel in codes]
    return np.array(counts) / codes[0].size


def _patterns(channels: np.ndarray) -> np.ndarray:
    """Uniform local binary patterns (Ojala, Pietikainen and Maenpaa 2002)."""
    return _histograms(_codes(channels, _RING)) @ _uniform_bins()


@functools.cache
def _uniform_bins() -> np.ndarray:
    """Give each code with at most two changes round the ring a bin, and all others the last."""
    codes = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(codes ^ (codes << 1 | codes >> 7)) <= 2
    return np.eye(59)[np.where(uniform, np.cumsum(uniform) - 1, 58)]


def _adjacent_patterns(channels: np.ndarray) -> list[np.ndarray]:
    """Co-occurrence of four-neighbour patterns two pixels apart (Nosaka, Ohkawa and Fukui 2011)."""
    codes = _codes(channels, _RING[1::2])
    return [
        _histograms(codes[:, :, :-2] * 16 + codes[:, :, 2:]),
        _histograms(codes[:, :-2] * 16 + codes[:, 2:]),
    ]


def _colour(channels: np.ndarray) -> np.ndarray:
    """Distributions of colour in the whole crop, its middle and its rim; and tint by brightness."""
    _, saturation, value, luma, red, blue = channels.astype(np.float32)
    red, blue = red - 128, blue - 128
    tint = [red / (luma + 16), blue / (luma + 16)]
    planes = np.array([saturation, value, luma, red, blue, red + blue, *tint])
    y, x = np.ogrid[-1 : 1 : luma.shape[0] * 1j, -1 : 1 : luma.shape[1] * 1j]
    radius = np.hypot(x, y)
    whole, middle, rim = radius >= 0, radius < 0.5, radius > 0.9
    parts = []
    for region in (whole, middle, rim):
        pixels = np.sort(planes[:, region])
        ranks = (np.array(_QUANTILES) * pixels.shape[1]).astype(int)
        parts += [pixels.mean(axis=1), pixels.std(axis=1), pixels[:, ranks].ravel()]

    # Print and screens tint shadows and highlights differently.
    pixels = np.array([luma, red, blue]).reshape(3, -1)
    by_brightness = np.array_split(pixels[1:, np.argsort(luma, axis=None)], 4, axis=1)
    parts += [band.mean(axis=1) for band in by_brightness]
    covariance = np.cov(pixels) + 0.1 * np.eye(3)
    spread = np.sqrt(np.diag(covariance))
    parts.append((covariance / np.outer(spread, spread))[np.triu_indices(3, 1)])
    return np.concatenate(parts)


def _detail(pyramid: list[np.ndarray]) -> np.ndarray:
    """The logarithm of the mean and the root mean square Laplacian of Y, Cr and Cb, by level."""
    bands = [cv2.Laplacian(channel, cv2.CV_16S) for level in pyramid for channel in level[3:]]
    sizes = [(cv2.norm(b, cv2.NORM_L1) / b.size, cv2.norm(b) / b.size**0.5) for b in bands]
    return np.log(np.add(sizes, 0.05))


def _spectrum(channels: np.ndarray) -> np.ndarray:
    """The mean log amplitude at each frequency, in the quieter and the busier half of small tiles.

    A face's own edges raise only some tiles; noise, blur, ink and moire change them all.
    """
    tiles = sliding_window_view(channels, (_TILE, _TILE), axis=(1, 2))
    tiles = tiles[:, :: _TILE // 2, :: _TILE // 2].astype(np.float32)
    tiles -= tiles.mean(axis=(3, 4), keepdims=True)
    taper = np.hanning(_TILE + 2)[1:-1].astype(np.float32)
    tiles *= np.outer(taper, taper)
    spectra = np.abs(fft.rfft2(tiles)).reshape(len(channels), -1, _TILE * (_TILE // 2 + 1))
    by_frequency = np.log(spectra.transpose(0, 2, 1) + 1, order="C")
    by_frequency.sort()
    return np.array([half.mean(axis=2) for half in np.array_split(by_frequency, 2, axis=2)])
