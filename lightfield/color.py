"""Conversions between linear light, sRGB and grey."""

import functools

import numpy as np
from numpy.typing import ArrayLike

LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)


def to_float(samples: ArrayLike) -> np.ndarray:
    """Return contiguous float32 samples; 8- and 16-bit unsigned ones are scaled to 0..1."""
    array = np.asarray(samples)
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return np.divide(array, np.iinfo(array.dtype).max, dtype=np.float32, order="C")
    return np.ascontiguousarray(array, np.float32)


def to_grey(image: np.ndarray) -> np.ndarray:
    """Return the luminance of linear samples ``(..., channel)``, without the channel axis."""
    if image.shape[-1] == 1:
        return image[..., 0]
    return (image.reshape(-1, 3) @ LUMINANCE).reshape(image.shape[:-1])


def from_srgb(encoded: np.ndarray) -> np.ndarray:
    """Return linear float32 light for sRGB samples: uint8, uint16, or floats in 0..1."""
    if encoded.dtype in (np.uint8, np.uint16):
        return _linear_levels(encoded.dtype).take(encoded, mode="clip")
    value = to_float(encoded)
    return np.where(value > 0.04045, ((np.abs(value) + 0.055) / 1.055) ** 2.4, value / 12.92)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """Return float32 sRGB samples for linear light, clipped to 0..1."""
    value = np.clip(linear, 0, 1, dtype=np.float32)
    return np.where(value > 0.0031308, 1.055 * value ** (1 / 2.4) - 0.055, value * 12.92)


def to_srgb8(linear: np.ndarray) -> np.ndarray:
    """Return 8-bit sRGB samples for linear light, as screens show them."""
    return _srgb_levels(np.uint8).take(to_uint16(linear), mode="clip")


def to_srgb16(linear: np.ndarray) -> np.ndarray:
    """Return 16-bit sRGB samples for linear light."""
    return _srgb_levels(np.uint16).take(to_uint16(linear), mode="clip")


def to_uint16(samples: np.ndarray) -> np.ndarray:
    """Return samples clipped to 0..1 and rounded to 16 bits, with no change of curve."""
    scaled = np.clip(samples, 0, 1, dtype=np.float32)
    scaled *= 65535
    scaled += 0.5
    return scaled.astype(np.uint16)


@functools.cache
def _linear_levels(dtype: np.dtype) -> np.ndarray:
    return from_srgb(np.linspace(0, 1, np.iinfo(dtype).max + 1))


@functools.cache
def _srgb_levels(dtype: type[np.unsignedinteger]) -> np.ndarray:
    return np.rint(to_srgb(np.linspace(0, 1, 65536)) * np.iinfo(dtype).max).astype(dtype)
