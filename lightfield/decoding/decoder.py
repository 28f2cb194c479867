"""Decode a raw frame to a light field."""

import logging
import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from ..color import from_srgb, to_grey
from ..errors import InputError
from ..field import LightField, Optics
from ..files import PathLike
from ..lytro import Capture, RawImage
from .calibration import Calibration, mismatch, planes
from .discovery import Choice, WhiteImages
from .grid import LensletGrid, ViewLayout
from .kriging import Aperture
from .levels import Exposure, cell
from .slicing import Slicer, Turn

_WEIGHT_MAP = (7, 9)
_UNIFORM_WEIGHTS = 0.05  # Standard deviation over the sensor below which one a view will do.
_THUMBNAIL_TOLERANCE, _THUMBNAIL_REACH = 1 / 3, 3  # Stops.
_DISTANCE_UNCERTAINTY = 0.2

# For each EXIF orientation: whether to transpose, then the steps along rows and columns.
_ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}

_plans: WeakKeyDictionary[Calibration, dict[tuple, tuple[Slicer, np.ndarray]]] = WeakKeyDictionary()


def decode(
    raw: RawImage,
    calibration: Calibration | Choice | PathLike | None = None,
    views: int | None = None,
) -> LightField:
    """Decode a raw frame to upright views in linear sRGB.

    Parameters
    ----------
    raw : RawImage
    calibration : Calibration or path, optional
        A white image, an archive of them or a folder. By default a white image is looked for in
        the picture's file and beside it; without one, the picture calibrates itself.
    views : int, optional
        Views a side, one sensor pixel apart. By default 13 for the Illum and 9 for the F01.

    Returns
    -------
    LightField
        One row of pixels for each row of lenses: 434 x 625 from an Illum. Its metadata has
        ``"calibration"``, ``"camera"`` and, where the file allows, ``"optics"``.

    Raises
    ------
    InputError
        If the given calibration is another camera's, or the frame shows no lenses.
    """
    calibration, note = _calibration(raw, calibration)
    capture, grid = raw.capture, calibration.grid
    turn = _turn(capture.orientation, grid)
    slicer, weights = _plan(calibration, capture, _view_count(grid, views))
    channels = [slicer.views(e.light, _color(capture), turn) for e in _exposures(raw, calibration)]
    samples = channels[0] if len(channels) == 1 else np.concatenate(channels, axis=-1)
    side = math.isqrt(len(samples))
    _match_thumbnail(samples, samples[side // 2 * (side + 1)], raw)

    record = {"method": calibration.method, "source": calibration.source, "grid": _facts(grid)}
    metadata = {"calibration": record | ({"note": note} if note else {}), "camera": capture.facts()}
    if optics := _optics(capture, grid):
        metadata["optics"] = asdict(optics)
    if weights.shape[1:] != (1, 1):
        weights = _enlarged(weights, samples.shape[1:3])
    shape = (side, side, *samples.shape[1:])
    weights = np.broadcast_to(weights.reshape(side, side, *weights.shape[1:]), shape[:4])
    return LightField(samples.reshape(shape), weights, metadata)


def lenslet_image(
    raw: RawImage, calibration: Calibration | Choice | PathLike | None = None
) -> np.ndarray:
    """Return the whole frame, evened out and in linear sRGB, with its lenses left in place.

    The result is float32 ``(rows, cols, channels)``, as the sensor lies. See `decode` for the
    parameters.
    """
    exposures = _exposures(raw, _calibration(raw, calibration)[0])
    light = np.dstack([exposure.light(0, raw.capture.height) for exposure in exposures])
    light, color = np.nan_to_num(light, copy=False), _color(raw.capture)
    if raw.capture.bayer is None:
        return np.maximum(light * np.float32(color.item()), 0)
    # OpenCV demosaics integers only.
    counts = cv2.multiply(light, 65535.0, dtype=cv2.CV_16U)  # type: ignore[call-overload]
    image = cv2.cvtColor(counts, getattr(cv2, f"COLOR_Bayer{raw.capture.bayer}2RGB_EA"))
    linear = image.astype(np.float32)
    return np.maximum(cv2.transform(linear, color / 65535, linear), 0, out=linear)


def _calibration(
    raw: RawImage, given: Calibration | Choice | PathLike | None
) -> tuple[Calibration, str | None]:
    """Return the calibration to use, and anything that the user should know about it."""
    if not isinstance(given, Calibration | Choice):
        search = WhiteImages.near(raw.path) if given is None else WhiteImages.at(given)
        choice = given = search.choose(raw)
        if choice.note:
            logging.getLogger(__name__).warning("%s: %s", raw.path or "picture", choice.note)
    given, note = (given.load(raw), given.note) if isinstance(given, Choice) else (given, None)
    if cause := mismatch(given.capture, raw.capture):
        raise InputError(f"{cause}.", raw.path)
    if len(given.flats) not in (1, len(planes(raw))):
        raise InputError("the white image is in colour, but the picture is not.", raw.path)
    return given, note


def _exposures(raw: RawImage, calibration: Calibration) -> Iterator[Exposure]:
    capture, mosaics = raw.capture, planes(raw)
    flats = calibration.flats * (len(mosaics) // len(calibration.flats))
    gains = np.array([cell(capture.bayer, capture.gains or (1.0,) * 4)] * len(flats), float)
    if calibration.keeps_color or capture.gains is None:
        gains /= [flat.peak for flat in flats]
    hot_pixels = np.concatenate([raw.hot_pixels, calibration.hot_pixels])
    for mosaic, flat, gain in zip(mosaics, flats, gains / gains.min(), strict=True):
        yield Exposure(mosaic, capture, flat, gain, hot_pixels)


def _color(capture: Capture) -> np.ndarray:
    """Return the matrix from balanced light to linear sRGB, with the exposure bias in it."""
    matrix = np.reshape(capture.color_matrix, (3, 3)) if capture.bayer else np.eye(1)
    return matrix * _gain(capture)


def _gain(capture: Capture) -> float:
    # The F01's bias is stated one stop lower. Any gain below 1 would turn highlights grey.
    stops = capture.exposure_bias + capture.is_f01 if capture.exposure_bias else 0
    return 2.0 ** min(max(stops, 0), 4)


def _match_thumbnail(samples: np.ndarray, center: np.ndarray, raw: RawImage) -> None:
    """Scale the samples to the thumbnail's mid-tones, if they are clearly off."""
    jpeg = np.frombuffer(raw.thumbnail or b"\0", np.uint8)
    preview = cv2.imdecode(jpeg, cv2.IMREAD_REDUCED_GRAYSCALE_2)
    if preview is None:
        return
    if (preview.shape[0] > preview.shape[1]) != (center.shape[0] > center.shape[1]):
        preview = _oriented(preview, raw.capture.orientation)
    theirs, ours = (
        cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA).ravel()
        for image in (from_srgb(preview), to_grey(center))
    )
    usable = (theirs > 0.03) & (theirs < 0.6) & (ours > 0)
    if usable.sum() < 16 or min(theirs.std(), ours.std()) < 1e-3:
        return
    stops = float(np.median(np.log2(theirs[usable] / ours[usable])))
    if (
        _THUMBNAIL_TOLERANCE < abs(stops) < _THUMBNAIL_REACH
        and np.corrcoef(theirs, ours)[0, 1] > 0.8
    ):
        samples *= np.float32(max(2**stops, 1 / _gain(raw.capture)))


def _view_step(grid: LensletGrid) -> int:
    """Return the pixels between views: 1, unless the lenses are far larger than Lytro's."""
    return math.ceil(grid.pitch / 18)


def _view_count(grid: LensletGrid, views: int | None) -> int:
    across = grid.pitch / _view_step(grid)
    if views is None:
        return 2 * int(across / 2 - 0.7) + 1
    most = math.ceil(across + 0.2)
    if not 1 <= views <= most:
        raise InputError(f"views is {views}; these lenses allow 1 to {most} a side.")
    return views


def _oriented(array: np.ndarray, orientation: int) -> np.ndarray:
    transpose, down, right = _ORIENTATIONS[orientation]
    return (array.swapaxes(0, 1) if transpose else array)[::down, ::right]


def _turn(orientation: int, grid: LensletGrid) -> Turn:
    """Return what sets an array upright whose rows follow the rows of lenses."""
    sideways = abs(grid.rotation) > math.pi / 4
    return lambda array: _oriented(_oriented(array, 6 if sideways else 1), orientation)


def _plan(calibration: Calibration, capture: Capture, side: int) -> tuple[Slicer, np.ndarray]:
    """Return the slicer and the coarse weights ``(view, row, col)``, kept with the calibration."""
    plans, key = _plans.setdefault(calibration, {}), (capture.bayer, capture.orientation, side)
    if key not in plans:
        grid, step = calibration.grid, _view_step(calibration.grid)
        along = (np.arange(side) - (side - 1) / 2) * step
        square = np.round((along + 1j * along[:, None]) * np.exp(1j * round(grid.rotation, 2)), 3)
        offsets = _turn(capture.orientation, grid)(square).reshape(-1, 1).copy().view(float)
        aperture = Aperture(
            round(grid.pitch, 1),
            capture.bayer,
            calibration.falloff,
            tuple(map(tuple, offsets)),
            step,
        )
        weights = _oriented(calibration.weights(offsets, _WEIGHT_MAP), capture.orientation)
        if weights.std(axis=(0, 1)).max() < _UNIFORM_WEIGHTS:
            weights = weights.mean(axis=(0, 1), keepdims=True)
        maps = np.moveaxis(weights, 2, 0).astype(np.float32, order="C")
        plans[key] = Slicer.plan(ViewLayout(grid), aperture), maps
    return plans[key]


def _enlarged(maps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    out = np.empty((len(maps), *shape), np.float32)
    for coarse, fine in zip(maps, out, strict=True):
        cv2.resize(coarse, shape[::-1], fine)
    return out


def _facts(grid: LensletGrid) -> dict[str, Any]:
    lattice = {key: list(value) for key, value in asdict(grid).items()}
    return {"pitch": grid.pitch, "rotation": grid.rotation, **lattice}


def _optics(capture: Capture, grid: LensletGrid) -> Optics | None:
    """Derive the geometry from Lytro's lambda, taken to be in microlens-to-sensor distances."""
    focal_length, pixel, gap = capture.focal_length, capture.pixel_pitch, capture.lens_distance
    if not (focal_length and pixel and gap) or capture.infinity_lambda is None:
        return None
    return Optics(
        focal_length,
        pixel_size=grid.row_spacing * pixel,
        baseline=focal_length * pixel / gap * _view_step(grid),
        infinity_disparity=-capture.infinity_lambda / grid.row_spacing * _view_step(grid),
        uncertainty=_DISTANCE_UNCERTAINTY,
    )
