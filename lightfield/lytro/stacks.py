"""The focal stacks and depth maps that Lytro's software rendered."""

import io
import math
import re
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ..color import from_srgb
from ..errors import InputError
from ..field import FocalStack
from ..files import PathLike
from .container import Container
from .documents import number, objects, typed
from .frames import container_kind
from .metadata import MAX_PIXELS
from .spans import Span
from .summary import container_facts, depth_entry, stack_slices

_F01_LENSES_ACROSS, _F01_PITCH = 330, 9.93


def read_stack(path: PathLike) -> FocalStack:
    """Read a Lytro stack file, JPEG or H.264, with its slices ordered from far to near.

    A depth file has no slices of its own. It gives the stack file beside it or, without one, its
    depth map as a single grey slice in which nearer is brighter.

    Returns
    -------
    FocalStack
        ``metadata["lambdas"]`` has Lytro's focus of each slice, which grows with distance. The
        disparities follow from them and the nominal lens pitch, and are good to about 20 %.
    """
    container = Container.open(path)
    camera = container_facts(container)
    entries = stack_slices(container)
    if not entries:
        return _without_slices(container)
    lambdas = np.array([number(entry, "lambda", "focus") for entry in entries], float)
    if np.isnan(lambdas).any():
        raise container.span.error("is damaged: a slice of its focal stack has no focus.")
    order = np.argsort(-lambdas)
    images = _images(container, container.rendered("refocusStack", "focusStack"), entries)[order]
    # A lambda is 1 / pitch lenses of parallax for each sensor pixel under a lens.
    pitch, lenses = _F01_PITCH, float(_F01_LENSES_ACROSS)
    if "lens_pitch" in camera and "pixel_pitch" in camera:
        pitch = camera["lens_pitch"] / camera["pixel_pitch"]
        lenses = camera["width"] / pitch
    disparities = -lambdas[order] / pitch * images.shape[2] / lenses
    metadata = {"lambdas": lambdas[order].tolist(), "camera": camera}
    return FocalStack(from_srgb(images), disparities, metadata)


def read_parallax(path: PathLike) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the all-in-focus views that an F01 stack file may hold, or None.

    They come as 8-bit sRGB ``(n, rows, cols, 3)``, with Lytro's ``(x, y)`` of each viewpoint.
    """
    container = Container.open(path)
    views = container.rendered("edofParallax")
    entries = objects(views, "imageArray", "blockOfImages.metadataArray")
    if not entries:
        return None
    places = [[number(entry, f"coord.{axis}") or 0.0 for axis in "xy"] for entry in entries]
    return _images(container, views, entries), np.array(places)


def read_depth(path: PathLike) -> np.ndarray:
    """Return the depth map of a stack or depth file: float32 lambdas, larger when farther."""
    container = Container.open(path)
    entry = depth_entry(container)
    section = container.section(entry, "imageRef", "the depth map")
    if section is None:
        raise container.span.error("holds no depth map.")
    shape = [typed(int, entry, key) or 0 for key in ("height", "width")]
    if min(shape) < 1 or section.size != 4 * math.prod(shape):
        raise section.error(f"is not {shape[1]} x {shape[0]} 32-bit floats, the only known form.")
    return np.nan_to_num(np.frombuffer(section.read(), "<f4").reshape(shape), posinf=0, neginf=0)


def _without_slices(container: Container) -> FocalStack:
    path, kind = container.span.path, container_kind(container)
    if kind == "picture":
        raise InputError("this is a raw picture, not a stack: load it and refocus it.", path)
    if depth_entry(container) is None:
        raise container.span.error("holds no focal stack.")
    stem = "stack" if path.stem.lower() == "dm" else re.sub("(?i)-dm$", "-stk", path.stem)
    if stem != path.stem and path.with_stem(stem).is_file():
        return read_stack(path.with_stem(stem))
    depth = read_depth(path).astype(float)
    return FocalStack([(depth.max() - depth) / (np.ptp(depth) or 1)], metadata={"kind": "depth"})


def _images(container: Container, stack: Any, entries: list[dict[str, Any]]) -> np.ndarray:
    """Return a rendered item's images as 8-bit RGB, in the order of the table."""
    pixels_each = MAX_PIXELS // len(entries)
    if video := container.section(stack, "blockOfImages.blockOfImagesRef", "the H.264 stack"):
        images = _video_frames(video, len(entries), pixels_each)
    else:
        sections = [container.section(entry, "imageRef", "a slice") for entry in entries]
        images = [_jpeg(section, pixels_each) for section in sections if section]
    if len(images) != len(entries) or len({image.shape for image in images}) != 1:
        raise container.span.error(
            f"is damaged: it should hold {len(entries)} slices of one size, and {len(images)} "
            "could be read."
        )
    return np.stack(images)


def _jpeg(section: Span, max_pixels: int) -> np.ndarray:
    try:
        with Image.open(io.BytesIO(section.read()), formats=["JPEG"]) as image:
            _check_pixels(section, math.prod(image.size), max_pixels)
            return np.asarray(image.convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise section.error(f"is not a readable JPEG ({error}).") from None


def _video_frames(section: Span, count: int, max_pixels: int) -> list[np.ndarray]:
    frames: list[np.ndarray] = []
    with tempfile.TemporaryDirectory() as scratch:  # OpenCV decodes video only from files.
        stream = Path(scratch, "stack.h264")
        stream.write_bytes(section.read())
        video = cv2.VideoCapture(str(stream), cv2.CAP_FFMPEG)
        try:
            while len(frames) < count and (frame := video.read()[1]) is not None:
                _check_pixels(section, math.prod(frame.shape[:2]), max_pixels)
                frames.append(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        finally:
            video.release()
    return frames


def _check_pixels(section: Span, pixels: int, limit: int) -> None:
    if pixels > limit:
        raise section.error(f"takes the stack past the limit of {MAX_PIXELS} pixels.")
