"""Animations that move the focus or the viewpoint."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .. import depth
from ..color import to_srgb8
from ..errors import InputError
from ..field import FocalStack, LightField
from ..files import PathLike, atomic
from .aperture import Aperture, ApertureLike
from .focus import Region, focal_stack, refocus

_FORMATS: dict[str, Any] = {
    ".gif": {},
    ".webp": {"quality": 90, "method": 0},
    ".png": {"compress_level": 1},
}


def focus_sweep(
    field: LightField,
    *,
    frames: int = 24,
    aperture: ApertureLike = 1.0,
    region: Region | None = None,
) -> FocalStack:
    """Return evenly spaced slices from the farthest part of the scene to the nearest."""
    planes = np.linspace(*depth.estimate_disparity(field).limits, frames)
    return focal_stack(field, planes, aperture=aperture, region=region)


def parallax_sweep(
    field: LightField, *, frames: int = 24, disparity: float = 0.0, region: Region | None = None
) -> np.ndarray:
    """Return pictures (frame, row, col, channel) from a viewpoint that circles the aperture.

    The plane at `disparity` stands still.
    """
    weights = field.view_weights
    bright = np.nonzero(weights >= weights.max() / 2)
    down, across = (
        0.8 * abs(axis[used]).max() for axis, used in zip(field.view_offsets, bright, strict=True)
    )
    turns = np.arange(frames) * 2 * np.pi / frames
    path = zip(across * np.cos(turns), down * np.sin(turns), strict=True)
    width = 1.5 / max(field.shape[:2])
    apertures = (Aperture(width, center=center) for center in path)
    return np.array([refocus(field, disparity, aperture=a, region=region) for a in apertures])


def save_animation(frames: ArrayLike, path: PathLike, *, fps: float = 12) -> None:
    """Write linear pictures (frame, row, col, channel) as a looping .gif, .webp or .png."""
    options = _FORMATS.get(Path(path).suffix.lower())
    if options is None:
        raise InputError("an animation is written as .gif, .webp or .png.", path)
    levels = to_srgb8(FocalStack(frames).images)
    pictures = [Image.fromarray(f[..., 0] if f.shape[2] == 1 else f) for f in levels]
    if not options and pictures[0].mode == "RGB":
        # One palette for all frames is faster than one each, and does not flicker.
        palette = Image.fromarray(np.concatenate([frame[::4, ::4] for frame in levels])).quantize()
        pictures = [picture.quantize(palette=palette) for picture in pictures]
    with atomic(path) as draft:
        pictures[0].save(
            draft,
            save_all=True,
            append_images=pictures[1:],
            duration=round(1000 / fps),
            loop=0,
            **options,
        )
