"""What stands between a scene and its views: lens, sensor, decoder, noise and false colour."""

import functools
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

import lightfield as lf
from lightfield.decoding import SimulatedCamera
from lightfield.depth.star import blur

from .textures import clouds, log_uniform, normal, sigmoid

_BODIES = 3  # Cameras of each model, which differ in their lens grids and vignetting.


def through_sensor(rng: Generator, field: lf.LightField, model: str) -> lf.LightField:
    """Expose a field on the package's model of a Lytro sensor, and decode the frame."""
    camera = _camera(model, field.shape[2:4], int(rng.integers(_BODIES)))
    exposure = rng.uniform(0.3, 1.1) / float(np.percentile(field.center_view, 99))
    noise, seed = log_uniform(rng, 0.003, 0.03), int(rng.integers(1 << 30))
    raw = camera.expose(lf.LightField(field.views * exposure), noise=noise, seed=seed)
    if rng.random() < 0.3:  # Public data sets keep their raw frames as JPEG.
        scale = 255 / float(raw.capture.white[0])
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 96))]
        stored = cv2.imencode(".jpg", cv2.convertScaleAbs(raw.mosaic, alpha=scale), quality)[1]
        mosaic = cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE) / scale
        raw = replace(raw, mosaic=np.rint(mosaic).astype(np.uint16))
    return lf.decode(raw, camera.calibration, views=field.shape[0])


@functools.cache
def _camera(model: str, shape: tuple[int, int], body: int) -> SimulatedCamera:
    vignetting, crosstalk = 0.35 + 0.15 * body, 0.3 + 0.25 * body
    return SimulatedCamera(model, shape, vignetting=vignetting, crosstalk=crosstalk, seed=body)


# The functions below take views as (view, row, col, 3), and their steps from the middle view.


def as_rendered(rng: Generator, light: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the views as a renderer or a camera on a gantry gives them."""
    light = _softened(light, rng.uniform(0.6, 1.1), np.full(len(light), rng.uniform(0, 0.6)))
    level = log_uniform(rng, 0.0004, 0.008) if rng.random() < 0.88 else rng.uniform(0.01, 0.07)
    roots = np.sqrt(light.clip(min=0)) + level * _noise(rng, light.shape, steps, sharing=0)
    return _stored(rng, roots)


def as_decoded_here(rng: Generator, light: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return views that came through `through_sensor`, with the flaws that its model lacks."""
    roots = np.sqrt(light.clip(min=0))
    if rng.random() < 0.5:
        roots *= 1 + _moire(rng, light, steps)
    if rng.random() < 0.3:
        roots += _false_colour(rng, light.shape[1])
    return roots.clip(min=0) ** 2


def as_decoded_elsewhere(rng: Generator, light: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the views as other programs decode them: soft, and with noise that they share."""
    rim = _rim(steps)
    light = light + rng.uniform(0, 0.45) ** 2 * (light.mean(axis=0) - light)  # Scatter in a lens.
    softness = (rng.uniform(0, 0.9) + rim * rng.uniform(0, 0.5)).clip(max=1)
    light = _softened(light, rng.uniform(0.6, 1.1) if rng.random() < 0.75 else 1.5, softness)
    level = log_uniform(rng, 0.002, 0.03) * (1 + rim * rng.uniform(0, 1.5))
    noise = _noise(rng, light.shape, steps, sharing=rng.uniform(0.1, 1.3))
    roots = np.sqrt(light.clip(min=0)) * (1 + _moire(rng, light, steps))
    roots += level[:, None, None, None] * noise
    if rng.random() < 0.35:
        roots += _false_colour(rng, light.shape[1])
    return _stored(rng, roots)


def _rim(steps: np.ndarray) -> np.ndarray:
    """Return a number for each view that grows from 0 in the middle to 1 at the outermost."""
    radii = np.hypot(*steps.T, dtype=np.float32)
    return (radii / radii.max()) ** 3


def _softened(light: np.ndarray, sigma: float, shares: np.ndarray) -> np.ndarray:
    pairs = zip(light, shares.tolist(), strict=True)
    return np.array([cv2.addWeighted(v, 1 - s, blur(v, sigma), s, 0) for v, s in pairs])


def _shared(values: np.ndarray, steps: np.ndarray, distance: float) -> np.ndarray:
    """Mix independent values so that views within about `distance` steps resemble each other."""
    mixing = np.exp(-((steps[:, None] - steps) ** 2).sum(axis=2) / (2 * distance**2))
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    return np.tensordot(mixing.astype(np.float32), values, 1)


def _noise(rng: Generator, shape: tuple[int, ...], steps: np.ndarray, sharing: float) -> np.ndarray:
    """Return noise of about unit deviation. Demosaicing shares it between views and pixels."""
    noise = normal(rng, *shape)
    if sharing:
        noise = _shared(noise, steps, sharing)
    if rng.random() < 0.6:  # A fixed pattern, which looks like texture at zero disparity.
        noise += normal(rng, *shape[1:]) * rng.uniform(0, 1.1) ** 2
    if sharing:
        grain = rng.random()
        noise = np.array([(1 - grain) * view + 3 * grain * blur(view, 0.8) for view in noise])
    greyness = rng.uniform(0, 0.8)
    colours = (1 - greyness) * np.eye(3) + greyness * np.array([[1, 0, 0]] * 3)
    return cv2.transform(noise.reshape(-1, *shape[2:]), colours).reshape(shape)


def _moire(rng: Generator, light: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return relative errors of gain: uneven shading, and the beat of colour filter and lenses."""
    count, size = light.shape[:2]
    blotches = _shared(normal(rng, count, 3, 3, 3), steps, 1)
    blotches += rng.uniform(0.4, 1) * (blotches[..., :1] - blotches)
    blotches *= log_uniform(rng, 0.001, 0.03)
    errors = np.array([cv2.resize(blotch, (size, size)) for blotch in blotches])
    if rng.random() < 0.5:
        drift = (steps @ rng.normal(size=2)) * rng.uniform(0, 1.5)
        phases = drift[:, None] + rng.uniform(0, 2 * np.pi, 3) * (rng.random() < 0.5)
        waves = np.cos(_wave(rng, size)[..., None] + phases[:, None, None].astype(np.float32))
        errors += log_uniform(rng, 0.003, 0.04) * waves
    errors *= 0.3 + _rim(steps)[:, None, None, None]
    if rng.random() < 0.5:
        middle = light[0].clip(min=0)
        saturation = middle.std(axis=2, keepdims=True) / (middle.mean(axis=2, keepdims=True) + 1e-3)
        errors += _drifting_grain(rng, size, steps) * (0.3 + saturation)
    return errors


def _wave(rng: Generator, size: int) -> np.ndarray:
    """Return the phase of a plane wave, which often runs along the rows or the columns."""
    y, x = np.indices((size, size), np.float32)
    down = log_uniform(rng, 0.1, 3.1) * (rng.random() < 0.7)
    return down * y + log_uniform(rng, 0.1, 3.1) * (rng.random() < 0.5) * x


def _drifting_grain(rng: Generator, size: int, steps: np.ndarray) -> np.ndarray:
    """Return fine grain that moves from view to view, as a surface that is not there would."""
    sigma = rng.uniform(0.4, 1.2)
    grain = normal(rng, size, size, 3)
    grain = blur(grain, sigma) - blur(grain, 1.6 * sigma)
    grain += rng.random() * (grain[..., :1] - grain)
    grain *= log_uniform(rng, 0.003, 0.045) / grain.std()
    drift = rng.uniform(-1, 1) * (rng.random() < 0.8)
    moves = [np.array([[1, 0, drift * right], [0, 1, drift * down]]) for down, right in steps]
    flags, border = cv2.INTER_LINEAR, cv2.BORDER_REFLECT
    return np.array([cv2.warpAffine(grain, m, (size, size), None, flags, border) for m in moves])


def _false_colour(rng: Generator, size: int) -> np.ndarray:
    """Return patches of coloured dots that all views share, as fine print causes."""
    y, x = np.indices((size, size, 1), np.float32)[:2]
    stripes = np.cos(x * rng.uniform(1.5, 3.1) + y * rng.uniform(1.5, 3.1))
    dots = normal(rng, size, size, 3) + 1.5 * stripes * normal(rng, 3)
    patches = sigmoid(2 * clouds(rng, size, 5))[..., None]
    return (dots - dots.mean(axis=2, keepdims=True)) * patches * log_uniform(rng, 0.005, 0.12)


def _stored(rng: Generator, roots: np.ndarray) -> np.ndarray:
    """Return light from its square roots, clipped, and usually rounded to 8 bits."""
    roots = roots.clip(0, 1)
    if rng.random() < 0.7:
        roots = np.rint(255 * roots) / 255
    return roots**2
