"""Fit the lens grid to a white image or to an ordinary picture.

The lenses print a periodic pattern on every frame. Its spectrum gives the grid roughly; the
pattern's phase, measured in tiles all over the sensor, then gives it to a fraction of a pixel.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .centering import recenter
from .grid import LensletGrid

MIN_PITCH, _MAX_PITCH = 5.0, 64.0
NO_PATTERN = "the image shows no pattern of microlenses."
_MIN_LENSES = 4  # Across the shorter side.
_SPECTRUM_SIDE = 512
_TILE_PITCHES = 7
_MAX_TILE_GAP = 320  # Pixels over which the rough frequency must keep its phase.
_MIN_PROMINENCE = 3.0
_MIN_COHERENCE = 0.4
_MAX_DISTORTION = 0.03

# Spatial frequencies of a lattice's strongest waves, in terms of its reciprocal basis.
_HEXAGONAL_WAVES = np.array([[1, 0], [0, 1], [1, 1]])
_SQUARE_WAVES = np.array([[1, 0], [0, 1]])


def fit_grid(mosaic: ArrayLike, *, pitch: float | None = None) -> LensletGrid:
    """Find the microlens grid, hexagonal or square, in a lenslet image.

    Parameters
    ----------
    mosaic : array_like of shape (rows, cols[, channels])
        A white image or an ordinary picture, with or without a colour filter, in any linear unit.
    pitch : float, optional
        The distance between lenses in pixels, if known to a few per cent. Otherwise anything from
        5 to 64 is found.

    Raises
    ------
    InputError
        If the image shows no lens pattern.

    Notes
    -----
    Schambach and Puente León (IEEE Transactions on Computational Imaging 6, 2020) also work in
    the Fourier domain. Here the logarithm of the image is used, which turns the scene and the
    colour filter into added terms, and the grid is finally matched to the lenses' rims, because
    vignetting displaces their bright spots.
    """
    image = np.asarray(mosaic)
    if image.ndim not in (2, 3) or min(image.shape[:2]) < _MIN_LENSES * MIN_PITCH:
        raise InputError(f"the image has shape {image.shape}; expected a lenslet image.")
    basis, waves = _rough_lattice(image, pitch)
    grid = recenter(image, _refine(image, basis, waves))
    if grid is None or not _is_regular(grid):
        raise InputError(NO_PATTERN)
    return grid


def _is_regular(grid: LensletGrid) -> bool:
    turn = np.exp(1j * np.pi / (3 if grid.stagger else 2))
    return bool(abs(complex(*grid.row_step) / complex(*grid.step) - turn) < _MAX_DISTORTION)


def longest_pitch(shape: tuple[int, ...]) -> float:
    """Return the largest pitch that a frame of this shape can be decoded with."""
    return min(_MAX_PITCH, min(shape) / _MIN_LENSES)


def _starts(length: int, side: int, count: int) -> np.ndarray:
    """Return the starts of up to `count` tiles, equally spaced and centred."""
    gap = max((length - side) // max(count - 1, 1), side // 2)
    starts = np.arange(min(count, (length - side) // gap + 1)) * gap
    return starts + (length - side - starts[-1]) // 2


def _log_tiles(image: np.ndarray, tops: np.ndarray, lefts: np.ndarray, size: tuple) -> np.ndarray:
    """Return the logarithm of tiles ``(tops, lefts, *size)``, each with a mean of zero."""
    rows, cols = size
    tiles = np.array([[image[y : y + rows, x : x + cols] for x in lefts] for y in tops], np.float32)
    tiles = np.nan_to_num(tiles.mean(axis=-1) if tiles.ndim == 5 else tiles, copy=False)
    tiles -= tiles.min(axis=(2, 3), keepdims=True)
    tiles += 0.2 * tiles.mean(axis=(2, 3), keepdims=True) + np.finfo(np.float32).tiny
    np.log(tiles, out=tiles)
    tiles -= tiles.mean(axis=(2, 3), keepdims=True)
    return tiles


def _rough_lattice(image: np.ndarray, pitch: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the lattice's basis to about a thousandth, and its waves."""
    size = tuple(min(n, _SPECTRUM_SIDE) for n in image.shape[:2])
    tops, lefts = (_starts(n, side, 3) for n, side in zip(image.shape, size, strict=False))
    spectrum = np.zeros((_SPECTRUM_SIDE, _SPECTRUM_SIDE), np.float32)
    window = cv2.createHanningWindow(size[::-1], cv2.CV_32F)
    for tile in _log_tiles(image, tops, lefts, size).reshape(-1, *size):
        padded = np.pad(tile * window, [(0, _SPECTRUM_SIDE - n) for n in size])
        spectrum += cv2.magnitude(*cv2.split(cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT)))
    spectrum = np.fft.fftshift(spectrum)

    longest = longest_pitch(size)
    low, high = (0.95 * pitch, 1.05 * pitch) if pitch else (MIN_PITCH, longest)
    if low > longest or high < MIN_PITCH:
        raise InputError(NO_PATTERN)
    radii = np.arange(_SPECTRUM_SIDE / high, 1.16 * _SPECTRUM_SIDE / low, 0.5)
    angles = np.radians(np.arange(0, 180, 0.25))
    x, y = (np.outer(radii, f(angles)) + _SPECTRUM_SIDE // 2 for f in (np.cos, np.sin))
    near_peak = cv2.dilate(spectrum, np.ones((3, 3), np.uint8))
    polar = cv2.remap(near_peak, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)

    # A lattice has equally strong peaks 60 or 90 degrees apart; the scene's edges do not.
    options = []
    for waves in (_HEXAGONAL_WAVES, _SQUARE_WAVES):
        score = polar.reshape(len(radii), len(waves), -1).min(axis=1)
        score[score <= _MIN_PROMINENCE * np.median(polar, axis=1, keepdims=True)] = 0
        options.append((score, waves))
    score, waves = max(options, key=lambda option: option[0].max())
    if not score.max() > 0:
        raise InputError(NO_PATTERN)
    fundamental = radii[(score.max(axis=1) > 0.5 * score.max()).argmax()]
    score[radii > 1.3 * fundamental] = 0
    ring, turn = divmod(int(score.argmax()), score.shape[1])
    peaks = [_peak(spectrum, x[ring, k], y[ring, k]) for k in (turn, turn + score.shape[1])]
    return _upright(np.linalg.inv(np.array(peaks) / _SPECTRUM_SIDE).T, len(waves)), waves


def _peak(spectrum: np.ndarray, x: float, y: float) -> np.ndarray:
    """Return the frequency ``(x, y)``, in fractional bins, of the peak near a place."""
    left, top = round(x) - 3, round(y) - 3
    col, row = np.add(cv2.minMaxLoc(spectrum[top : top + 7, left : left + 7])[3], (left, top))
    lines = np.log([spectrum[row, col - 1 : col + 2], spectrum[row - 1 : row + 2, col]])
    before, at, after = lines.T
    shift = np.clip((after - before) / np.maximum(2 * (2 * at - before - after), 1e-6), -1, 1)
    return np.array([col, row]) + shift - _SPECTRUM_SIDE // 2


def _upright(basis: np.ndarray, directions: int) -> np.ndarray:
    """Return the same lattice with its first step along whichever rows best follow an axis."""
    a, b = basis
    steps = sorted([a, b, a + b, a - b], key=lambda step: np.hypot(*step))[:directions]
    around = np.array([complex(*(sign * step)) for step in steps for sign in (1, -1)])
    around = around[np.argsort(np.angle(around))]
    tilt = np.minimum(np.abs(np.angle(around)), np.abs(np.angle(around / 1j)) + 0.1)
    chosen = np.roll(around, -tilt.argmin())[:2]
    return np.stack([chosen.real, chosen.imag], axis=1)


def _refine(image: np.ndarray, basis: np.ndarray, waves: np.ndarray) -> LensletGrid:
    """Return the grid that best explains the waves' phases in tiles."""
    shape = image.shape[:2]
    # Along an axis that the spectrum spanned, one tile will do.
    size = tuple(
        n if n <= _SPECTRUM_SIDE else int(_TILE_PITCHES * np.hypot(*basis[0])) for n in shape
    )
    tops, lefts = (
        _starts(n, side, max(n // _MAX_TILE_GAP, 10)) for n, side in zip(shape, size, strict=True)
    )
    frequencies = waves @ np.linalg.inv(basis).T
    down, across = (
        np.hanning(side) * np.exp(-2j * np.pi * np.outer(along, np.arange(side) - (side - 1) / 2))
        for side, along in zip(size, frequencies.T[::-1], strict=True)
    )
    tiles = _log_tiles(image, tops, lefts, size)
    phasors = np.einsum("ijyw,wy->wij", tiles @ across.T.astype(np.complex64), down)

    middle = (np.array(shape[::-1]) - 1) / 2
    places = np.stack(np.meshgrid(lefts, tops), axis=-1) + (np.array(size[::-1]) - 1) / 2 - middle
    phasors *= np.exp(-2j * np.pi * np.einsum("wk,ijk->wij", frequencies, places))
    planes = np.array([_phase_plane(phasor, places) for phasor in phasors])
    if len(waves) == 3:  # The third wave's phase is the sum of the others', up to whole turns.
        planes[2, 2] += np.rint(planes[0, 2] + planes[1, 2] - planes[2, 2])
    planes[:, :2] += frequencies
    lattice = np.linalg.lstsq(waves, planes)[0]
    basis = np.linalg.inv(lattice[:, :2]).T
    return LensletGrid.from_rows(np.vstack([basis, middle - lattice[:, 2] @ basis]), shape)


def _phase_plane(phasors: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Fit ``phase = a x + b y + c``, in turns, to phasors on a regular grid of places."""
    strength = np.abs(phasors)
    if not strength.any():
        raise InputError(NO_PATTERN)
    trust = np.minimum(strength, np.quantile(strength, 0.75) or np.inf) ** 2
    phasors = trust * np.exp(1j * np.angle(phasors))
    # The highest peak of the phasors' own spectrum unwraps them all at once.
    padded = [8 * n if n > 1 else 1 for n in phasors.shape]
    peak = np.unravel_index(np.abs(np.fft.fft2(phasors, padded)).argmax(), padded)
    gaps = np.ptp(places, axis=(0, 1))[::-1] / np.maximum(np.array(phasors.shape) - 1, 1)
    slope = [np.fft.fftfreq(n, gap or 1)[k] for n, gap, k in zip(padded, gaps, peak, strict=True)]
    design = np.column_stack([places.reshape(-1, 2), np.ones(phasors.size)])
    phasors, trust = phasors.ravel(), trust.ravel()

    def remainder(plane: np.ndarray) -> np.ndarray:
        return phasors * np.exp(-2j * np.pi * (design @ plane))

    plane = np.array([slope[1], slope[0], 0.0])
    plane[2] = np.angle(remainder(plane).sum()) / (2 * np.pi)
    for _ in range(6):
        error = np.angle(remainder(plane)) / (2 * np.pi)
        spread = 3 * np.median(np.abs(error[trust >= np.median(trust)])) + 1e-5
        root = np.sqrt(trust / (1 + (error / spread) ** 2))
        plane += np.linalg.lstsq(design * root[:, None], error * root)[0]
    if remainder(plane).real.sum() < _MIN_COHERENCE * trust.sum():
        raise InputError(NO_PATTERN)
    return plane
