"""Raw frames of layered scenes, with the picture that a perfect camera would take of them.

Nothing here uses the package's sensor model or renderer. Each sensor pixel averages rays through
19 points of its hexagonal lens and of its own area. Places are in view pixels from the middle.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

import lightfield as lf
from tests.cameras import CELLS, ILLUM, MATRIX, Rig

SMALL_ILLUM = ILLUM.but(shape=(396, 496))

_ROW, _COL = np.array([(i, j) for i in range(-2, 3) for j in range(-2, 3) if abs(i + j) < 3]).T
# The spacing gives these points the second moment of a hexagon whose width is one pitch.
_LENS_POINTS = 0.2345 * (_COL + _ROW * np.exp(1j * np.pi / 3)) * np.exp(1j * np.pi / 6)
# Paired with them so that the two blurs multiply, as independent ones do.
_HALF = np.array([[-8, 3, -1, 4, 6, 5, -9, 2, -7], [3, -6, 2, -7, 9, -4, 1, 8, -5]]).T
_PIXEL_POINTS = np.concatenate([_HALF, [[0, 0]], -_HALF[::-1]]) / 19


@dataclass(frozen=True)
class Layer:
    """A flat cut-out. `paint` gives its colour and `covers` its outline, at ``(x, y)``."""

    disparity: float
    paint: Callable
    covers: Callable = lambda x, y: np.ones(x.shape, bool)


def plain(*color):
    return lambda x, y: np.broadcast_to(np.float32(color), (*x.shape, 3))


def stripes(cycles_a_lens, angle=0.0, contrast=0.5):
    """Grey stripes about a mean of 0.3. A lens is 2 / sqrt(3) view pixels wide."""
    wave = 2 * np.pi * cycles_a_lens * np.sqrt(0.75) * np.exp(1j * angle)

    def paint(x, y):
        light = 0.3 * (1 + contrast * np.cos(float(wave.real) * x + float(wave.imag) * y))
        return np.dstack([light] * 3)

    return paint


def printed(picture, scale=4):
    """A linear picture with `scale` of its pixels to each of a view's."""
    picture = np.float32(picture)
    middle_y, middle_x = (np.float32(picture.shape[:2]) - 1) / 2
    return lambda x, y: cv2.remap(
        picture,
        scale * x + middle_x,
        scale * y + middle_y,
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REFLECT,
    )


def dead_leaves(seed, side=400):
    """Overlapping discs of every size, which have the spectrum and the edges of natural scenes."""
    rng = np.random.default_rng(seed)
    picture = np.full((side, side, 3), 128, np.uint8)
    for radius in (1 / rng.uniform(1 / 60**2, 1 / 3**2, side**2 // 40)) ** 0.5:
        color = rng.uniform(50, 180) + rng.uniform(-20, 20, 3)
        center = rng.integers(side, size=2).tolist()
        cv2.circle(picture, center, round(radius), color.tolist(), -1, cv2.LINE_AA)
    return printed(lf.color.from_srgb(picture))


def disc(radius, x0=0, y0=0):
    return lambda x, y: np.hypot(x - x0, y - y0) < radius


def look(layers, x, y, u=0.0, v=0.0):
    """Return colour and disparity at places of the view at ``(u, v)``. Far layers come first."""
    color, disparity = np.zeros((*x.shape, 3), np.float32), np.zeros(x.shape, np.float32)
    for layer in layers:
        at = np.float32(x + layer.disparity * u), np.float32(y + layer.disparity * v)
        covered = layer.covers(*at)
        np.copyto(color, layer.paint(*at), where=covered[..., None])
        disparity[covered] = layer.disparity
    return color, disparity


@dataclass(frozen=True)
class Studio:
    """A camera, its calibration, and the truth of its pictures."""

    rig: Rig = SMALL_ILLUM

    def shoot(self, layers, noise=0.01, seed=0):
        """Return the raw frame. `noise` is the standard deviation of a pixel of 18 % grey."""
        (x, y, u, v), falloff = self._rays
        light = 0
        for point, (du, dv) in zip(_LENS_POINTS / np.sqrt(0.75), _PIXEL_POINTS, strict=True):
            ray = (
                a + np.float32(b)
                for a, b in zip((x, y, u, v), (point.real, point.imag, du, dv), strict=True)
            )
            light += look(layers, *ray)[0]
        to_sensor = np.linalg.inv(MATRIX) / np.c_[list(self.rig.gains)] / len(_LENS_POINTS)
        rows, cols = np.indices(self.rig.shape)
        colors = np.array(CELLS[self.rig.upper_left])[rows % 2, cols % 2]
        value = cv2.transform(light, to_sensor)[rows, cols, colors] * falloff
        value += np.random.default_rng(seed).normal(0, noise, value.shape) * np.sqrt(
            abs(value) / 0.18
        )
        top = 2**self.rig.bits - 1
        return self._raw(np.rint(self.rig.black + value * (top - self.rig.black)).clip(0, top))

    def truth(self, layers, scale=4, viewpoint=(0, 0)):
        """Return the pinhole picture and its disparity, with `scale` pixels to each of a view's."""
        x, y = self.places(scale)
        corners = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) / (4 * scale)
        color = np.mean([look(layers, x + dx, y + dy, *viewpoint)[0] for dx, dy in corners], axis=0)
        return color, look(layers, x, y, *viewpoint)[1]

    def places(self, scale):
        """Return the x and the y of each pixel of a photograph."""
        known = self.rig.truth(lambda x, y, dx, dy: x + 1j * y, (1, 1, *self.shape))[0, 0]
        rows, cols = (np.indices(np.multiply(self.shape, scale)) + 0.5) / scale - 0.5
        place = known[0, 0] + (known[0, 1] - known[0, 0]) * (cols + 1j * rows)
        return place.real / self.rig.spacing, place.imag / self.rig.spacing

    def prepare(self, layers, *, noise=0.01, known_depth=True):
        disparity = self.truth(layers, 1)[1] if known_depth else None
        return lf.photo.prepare(self.shoot(layers, noise), self.calibration, disparity=disparity)

    @property
    def shape(self):
        return tuple(round(side / self.rig.spacing) for side in self.rig.shape)

    @functools.cached_property
    def calibration(self):
        return lf.Calibration.from_white(self._raw(self.rig.white_mosaic()))

    @functools.cached_property
    def _rays(self):
        """Each pixel's lens and aperture position, and the share of the light that reaches it."""
        rays = []

        def note(x, y, dx, dy):
            rays.extend(np.float32([x / self.rig.spacing, y / self.rig.spacing, dx, dy]))
            return np.ones((*x.shape, 1))

        return rays, self.rig.light(note)[..., 0]

    def _raw(self, counts):
        metadata = self.rig.metadata("B")
        return lf.RawImage(counts.astype(np.uint16), metadata, lf.lytro.Capture.parse(metadata))


def stripe_contrasts(photo, studio, cycles_a_lens, angle):
    """Return the contrast of the true stripes, and that of the strongest other wave."""
    scale = len(photo) // studio.shape[0]
    inside = np.s_[7 * scale : -7 * scale, 7 * scale : -7 * scale]
    x, y = (axis[inside] for axis in studio.places(scale))
    grey = lf.color.to_grey(photo)[inside]
    phase = 2 * np.pi * cycles_a_lens * np.sqrt(0.75) * (np.cos(angle) * x + np.sin(angle) * y)
    relative = grey / grey.mean() - 1
    true = 2 * np.mean(relative * np.exp(-1j * phase))
    window = np.outer(*map(np.hanning, grey.shape))
    rest = np.fft.rfft2(
        (relative - np.real(true * np.exp(1j * phase))) * window, np.multiply(grey.shape, 2)
    )
    return true.real, 2 * np.abs(rest).max() / window.sum()


def psnr(photo, truth, margin=24):
    """In decibels, on sRGB values, away from the border."""
    error = (lf.color.to_srgb(photo) - lf.color.to_srgb(truth))[margin:-margin, margin:-margin]
    return -10 * np.log10(np.mean(np.square(error)))


def best_enlargement(field, disparity, truth):
    """Return the PSNR of a plain refocus, enlarged, with the unsharp mask that suits it best."""
    pictures = lf.refocus(field, disparity), lf.refocus(field, disparity, aperture=0.7)
    scores = []
    for picture in pictures:
        large = cv2.resize(picture, truth.shape[1::-1], interpolation=cv2.INTER_LANCZOS4)
        for radius in 1, 2, 3:
            detail = large - cv2.GaussianBlur(large, (0, 0), radius)
            scores += [
                psnr(large + amount * detail, truth) for amount in (0, 0.3, 0.6, 1, 1.5, 2.5, 4)
            ]
    return max(scores)
