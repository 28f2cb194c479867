"""A model of Lytro's sensors: the decoder's inverse, for simulation and for tests."""

import io
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from ...color import to_srgb8
from ...compiled import in_bands, inner_kernel, kernel, read_only
from ...errors import InputError
from ...field import LightField
from ...files import PathLike
from ...lytro import Capture, RawImage, write_raw
from ..calibration import Calibration
from ..grid import LensletGrid
from ..layout import ViewLayout
from ..levels import cell_colors
from ..models import MODELS
from .documents import documents

_MID_GREY = 0.18
_READ_NOISE = 0.3  # Of the noise at mid-grey.
_WHITE_LEVEL, _WHITE_NOISE = 0.9, 0.002
_NOISE_POOL = 1 << 20
_PROFILE_STEPS = 16  # Table entries for each unit of squared radius.


@dataclass(frozen=True)
class SimulatedCamera:
    """An F01 or an Illum whose sensor has the size that gives views of `shape`.

    ``decode(camera.expose(field), camera.calibration)`` has the pixels, view step and colours of
    `field`. Make a camera once and expose many fields.

    Parameters
    ----------
    model : {"illum", "f01"}
    shape : (rows, cols)
        Of a view. (434, 625) gives the Illum's real frame size, and (381, 381) the F01's.
    vignetting : float
        The share of light lost from the centre of a lens to its rim. Half as much is lost from the
        middle of the sensor to its corners.
    crosstalk : float
        Blur of each lens's rim in pixels, over which its light mixes with its neighbour's.
    seed : int
        Decides the grid's rotation and offset, and the serial number.
    focal_length : float, optional
        In metres. This and `infinity_disparity` only go into the metadata.
    infinity_disparity : float
    """

    model: str = "illum"
    shape: tuple[int, int] = (434, 625)
    vignetting: float = 0.5
    crosstalk: float = 0.3
    seed: int = 0
    focal_length: float | None = None
    infinity_disparity: float = -1.0

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise InputError(f"model is {self.model!r}; choose from {', '.join(MODELS)}.")
        if min(self.shape) < 6:
            raise InputError(f"shape is {self.shape}; views need 6 pixels a side or more.")
        if not (0 <= self.vignetting < 1 and 0 <= self.crosstalk <= 1):
            raise InputError("vignetting must be from 0 to below 1, and crosstalk from 0 to 1.")

    @cached_property
    def grid(self) -> LensletGrid:
        """The true lens grid."""
        model, rng = MODELS[self.model], np.random.default_rng(self.seed)
        spacing = model.pitch * math.sqrt(3) / 2
        height, width = (
            real if round(real / spacing) == n else 4 * math.ceil(n * spacing / 4)
            for n, real in zip(self.shape, model.sensor, strict=True)
        )
        x, y = rng.uniform(-0.5, 0.5) * model.pitch, rng.uniform(-1, 1)
        offset = x, y + spacing / 2 * (1 - self.shape[0] % 2)
        return LensletGrid.hexagonal((height, width), model.pitch, rng.uniform(-1e-3, 1e-3), offset)

    @cached_property
    def white(self) -> RawImage:
        """The factory's white image."""
        ones = np.ones((1, 1, *self.shape, 1), np.float32)
        responses = _WHITE_LEVEL * np.array(MODELS[self.model].responses)[:, None]
        return self._record(ones, responses, _WHITE_NOISE, self.seed, "white")

    @cached_property
    def calibration(self) -> Calibration:
        """The calibration that the white image gives."""
        return Calibration.from_white(self.white)

    def expose(self, field: LightField, *, noise: float = 0.01, seed: int = 0) -> RawImage:
        """Return the raw frame of a field whose views are one sensor pixel apart.

        `noise` is the standard deviation of a mid-grey pixel, as a share of full scale. It is
        mostly shot noise, which grows with the root of the light. Pixels beyond the outermost
        views continue their trend for one view, and then repeat.
        """
        if field.shape[2:4] != tuple(self.shape):
            raise InputError(f"the views have shape {field.shape[2:4]}, the camera's {self.shape}.")
        model = MODELS[self.model]
        color = np.linalg.inv(np.reshape(model.color_matrix, (3, 3))) / np.c_[list(model.gains)]
        color = color if field.shape[4] == 3 else color.sum(axis=1, keepdims=True)
        return self._record(field.views, color, noise, seed, "picture")

    def save(
        self, field: LightField, path: PathLike, *, noise: float = 0.01, seed: int = 0
    ) -> None:
        """Write a field's picture with a thumbnail, and MOD_0000.RAW and .TXT beside it."""
        preview, jpeg = Image.fromarray(to_srgb8(field.center_view.squeeze())), io.BytesIO()
        preview.convert("RGB").save(jpeg, "JPEG", quality=90)
        raw = self.expose(field, noise=noise, seed=seed)
        write_raw(replace(raw, thumbnail=jpeg.getvalue()), path)
        write_raw(self.white, Path(path).with_name("MOD_0000.RAW"))

    def _record(
        self, views: np.ndarray, color: np.ndarray, noise: float, seed: int, role: str
    ) -> RawImage:
        metadata, private = documents(
            self.model, self.grid, role, self.seed, self.focal_length, self.infinity_disparity
        )
        capture = Capture.parse(metadata, private)
        light = np.zeros(self.grid.shape, np.float32)
        samples = read_only(views)
        colors = cell_colors(capture.bayer)
        for parity in (0, 1):  # Neighbouring rows of lenses light the same pixels.
            rows = np.arange(parity, self.shape[0] + 2, 2)
            in_bands(
                _project, len(rows), rows, samples, color.astype("f4"), colors, *self._optics, light
            )

        rng = np.random.default_rng([seed, role == "white"])
        starts = rng.integers(_NOISE_POOL, size=len(light))
        black, white = capture.black[0], capture.white[0]
        levels = np.array([black, white, noise**2 / _MID_GREY, (_READ_NOISE * noise) ** 2], "f4")
        mosaic = np.empty(light.shape, np.uint16)
        in_bands(_digitize, len(light), light, self._noise, starts, levels, mosaic)
        return RawImage(mosaic, metadata, capture, private, role)

    @cached_property
    def _noise(self) -> np.ndarray:
        """Normal deviates, of which each row of a frame takes a random run."""
        rng = np.random.default_rng(self.seed)
        return rng.standard_normal(_NOISE_POOL + self.grid.shape[1], np.float32)

    @cached_property
    def _optics(self) -> tuple[np.ndarray, ...]:
        """Return each lens's centre and brightness, its taps on a view's row, and its profile."""
        layout, rim = ViewLayout(self.grid), self.grid.pitch / 2
        field = ((layout.lenses - self.grid.middle) ** 2).sum(axis=-1) / (self.grid.middle**2).sum()
        lenses = np.dstack([layout.lenses, 1 - self.vignetting / 2 * field.clip(max=1)])

        places = np.arange(lenses.shape[1]) + layout.staggers[:2, None]
        columns = np.interp(places, layout.columns, np.arange(self.shape[1]))[..., None]
        sources = np.floor(columns).astype(int) + np.arange(-3, 5)
        taps = np.sinc(sources - columns) * np.sinc((sources - columns) / 4)
        taps /= taps.sum(axis=-1, keepdims=True)

        blur = self.crosstalk + 0.05
        radii = np.sqrt(np.arange(int(_PROFILE_STEPS * (rim + 2.5 * blur) ** 2)) / _PROFILE_STEPS)
        edge = np.array([math.erfc((radius - rim) / blur / math.sqrt(2)) / 2 for radius in radii])
        profile = edge * (1 - self.vignetting * np.minimum(radii / rim, 1) ** 2)
        return lenses, sources.clip(0, self.shape[1] - 1), taps.astype("f4"), profile.astype("f4")


@kernel
def _between(place: float, count: int) -> tuple[int, int, np.float32]:
    """Return two views and the share of the second, for an offset from the middle one."""
    at = min(max(place + (count - 1) / 2, -1.0), count)
    first = max(min(int(at), count - 2), 0)
    return first, min(first + 1, count - 1), np.float32(at - first)


@kernel
def _project(
    start: int,
    stop: int,
    rows: np.ndarray,
    views: np.ndarray,
    color: np.ndarray,
    colors: np.ndarray,
    lenses: np.ndarray,
    sources: np.ndarray,
    taps: np.ndarray,
    profile: np.ndarray,
    light: np.ndarray,
) -> None:
    """Add the image that each lens of some rows casts to `light`."""
    down, across, height, width, channels = views.shape
    count, reach = down * across, math.sqrt((len(profile) - 1) / _PROFILE_STEPS)
    line = np.empty((width, channels * count), np.float32)
    mixed, seen = np.empty(channels * count, np.float32), np.empty(3 * count, np.float32)
    lefts, rights = np.empty(64, np.uint64), np.empty(64, np.uint64)
    shares = np.empty(64, np.float32)
    for index in range(start, stop):
        row = rows[index]
        for view in range(count):
            pixels = views[view // across, view % across, min(max(row - 1, 0), height - 1)]
            for x in range(width):
                for channel in range(channels):
                    line[x, np.uint64(channel * count + view)] = pixels[x, channel]
        for lens in range(lenses.shape[1]):
            for k in range(len(mixed)):
                mixed[k] = 0
            for tap in range(taps.shape[2]):
                source, weight = line[sources[row & 1, lens, tap]], taps[row & 1, lens, tap]
                for k in range(len(mixed)):
                    mixed[k] += weight * source[k]
            for k in range(len(seen)):
                seen[k] = 0
            for filtered in range(3):
                for channel in range(channels):
                    target, source = seen[filtered * count :], mixed[channel * count :]
                    weight = color[filtered, channel] * np.float32(lenses[row, lens, 2])
                    for k in range(count):
                        target[k] += weight * source[k]

            cx, cy = lenses[row, lens, 0], lenses[row, lens, 1]
            left, right = (
                max(math.ceil(cx - reach), 0),
                min(math.floor(cx + reach) + 1, light.shape[1]),
            )
            for x in range(left, right):
                lefts[x - left], rights[x - left], shares[x - left] = _between(x - cx, across)
            for y in range(
                max(math.ceil(cy - reach), 0), min(math.floor(cy + reach) + 1, len(light))
            ):
                above, below, lower = _between(y - cy, down)
                half = math.sqrt(max(reach**2 - (y - cy) ** 2, 0.0))
                for x in range(
                    max(math.ceil(cx - half), left), min(math.floor(cx + half) + 1, right)
                ):
                    n = np.uint64(x - left)
                    plane = colors[y & 1, x & 1] * count
                    a, b = np.uint64(plane + above * across), np.uint64(plane + below * across)
                    top = seen[a + lefts[n]] + shares[n] * (
                        seen[a + rights[n]] - seen[a + lefts[n]]
                    )
                    low = seen[b + lefts[n]] + shares[n] * (
                        seen[b + rights[n]] - seen[b + lefts[n]]
                    )
                    ring = np.uint64(np.int32(_PROFILE_STEPS * ((x - cx) ** 2 + (y - cy) ** 2)))
                    light[np.uint64(y), np.uint64(x)] += profile[ring] * (top + lower * (low - top))


@inner_kernel
def _digitize(
    start: int,
    stop: int,
    light: np.ndarray,
    noise: np.ndarray,
    starts: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
) -> None:
    black, white, shot, read = levels[0], levels[1], levels[2], levels[3]
    zero, half = np.float32(0), np.float32(0.5)
    for y in range(start, stop):
        row, deviates, counts = light[y], noise[starts[y] :], out[y]
        for x in range(len(row)):
            value = row[x] if row[x] > zero else zero
            count = (
                black
                + half
                + (white - black) * (value + deviates[x] * np.sqrt(shot * value + read))
            )
            counts[x] = np.int32(white if count > white else count if count > zero else zero)
