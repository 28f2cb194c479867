"""Random textures, and the small random helpers that scenes and cameras share."""

import functools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from lightfield.depth.star import blur

_SIDE = 384
_COUNT = 160


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def normal(rng: Generator, *shape: int) -> np.ndarray:
    """Draw float32 normal deviates."""
    return rng.standard_normal(shape, np.float32)


def clouds(rng: Generator, size: int, cells: int, *channels: int) -> np.ndarray:
    """Draw a smooth square picture of about unit deviation, with `cells` bumps along a side."""
    coarse = normal(rng, cells + 1, cells + 1, *channels)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def sigmoid(values: np.ndarray) -> np.ndarray:
    """Return the logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(values / 2)


class Textures:
    """A bank of log-albedos of unit deviation: photographs, noise, blobs, patches and patterns."""

    def __init__(self, photographs: Sequence[Path], seed: int) -> None:
        self.photographs, self.seed = photographs, seed
        self._texture = functools.cache(self._make)

    def draw(self, rng: Generator, size: int) -> np.ndarray:
        """Return a texture of shape (size, size, 3), turned, scaled and perhaps foreshortened."""
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.7 else 0
        across = log_uniform(rng, 0.25, 1.3)
        down = across * (log_uniform(rng, 0.2, 1) if rng.random() < 0.25 else 1)
        cos, sin, (x, y) = np.cos(angle), np.sin(angle), rng.uniform(0, _SIDE, 2)
        affine = np.array([[across * cos, -across * sin, x], [down * sin, down * cos, y]])
        texture = self._texture(int(rng.integers(_COUNT)))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(texture, affine, (size, size), None, flags, cv2.BORDER_REFLECT)

    def _make(self, index: int) -> np.ndarray:
        rng = np.random.default_rng([self.seed, index])
        noise = _power_law_noise(rng)
        kinds = ["photograph", "noise", "blobs", "patches", "pattern"]
        match rng.choice(kinds, p=[0.45, 0.23, 0.1, 0.08, 0.14]):
            case "photograph":
                texture = np.log(self._crop(rng) + 12)
            case "noise":
                texture = noise
            case "blobs":
                texture = np.tanh(20 * (blur(noise, rng.uniform(1, 5)) - rng.random())) + noise / 10
            case "patches":
                cells = rng.integers(6, 60)
                patches = normal(rng, cells, cells, 3)
                texture = cv2.resize(patches, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)
                texture += noise / 10
            case _:
                texture = _pattern(rng)[..., None] + rng.uniform(0.03, 0.4) * noise
        texture -= texture.mean(axis=(0, 1))
        return (texture / max(texture.std(), 1e-3)).astype(np.float32)

    def _crop(self, rng: Generator) -> np.ndarray:
        with Image.open(self.photographs[rng.integers(len(self.photographs))]) as photograph:
            side = rng.uniform(0.5, 1) * min(photograph.size)
            left, top = (rng.uniform(0, length - side) for length in photograph.size)
            box = left, top, left + side, top + side
            return np.asarray(photograph.convert("RGB").resize((_SIDE, _SIDE), box=box), np.float32)


def _power_law_noise(rng: Generator) -> np.ndarray:
    frequency = np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE)).clip(min=1 / _SIDE)
    spectrum = np.fft.rfft2(normal(rng, 3, _SIDE, _SIDE)) * frequency ** -rng.uniform(0.3, 1.9)
    noise = np.fft.irfft2(spectrum)
    noise += (1 - rng.random() ** 2) * (noise[0] - noise)  # Most textures are nearly grey.
    return np.ascontiguousarray(np.moveaxis(noise / noise.std(), 0, -1), np.float32)


def _pattern(rng: Generator) -> np.ndarray:
    """Return stripes, checks, dots or a grid, which match at more than one disparity."""
    down, across = (np.cos(2 * np.pi * i / rng.uniform(6, 40)) for i in np.indices((_SIDE, _SIDE)))
    patterns = across, down * across, down + across - 1, np.maximum(down, across) - 0.8
    return np.tanh(rng.uniform(1, 6) * patterns[rng.integers(len(patterns))])
