"""Focal stacks as folders of slices and as videos."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ..color import from_srgb
from ..compiled import in_bands
from ..errors import InputError
from ..field import FocalStack
from .guards import check_size, reading
from .images import read_images
from .naming import NOTES, slices_in
from .notes import picture_notes, read_notes
from .views import write_folder

MAX_VIDEO_SLICES = 64
MAX_VIDEO_SAMPLES = 2**28


def read_slices(folder: Path) -> FocalStack:
    """Read a folder of pictures, in the natural order of their names."""
    with reading(folder, "a folder of slices"):
        notes, paths = read_notes(folder), slices_in(folder)
        if "views" in notes:
            raise InputError("it holds the views of a light field, not focal slices.")
        if len(paths) < 2:
            raise InputError(f"a focal stack needs two pictures or more, and it has {len(paths)}.")
        return FocalStack(read_images(paths), notes.get("disparities"), notes.get("metadata"))


def write_slices(stack: FocalStack, folder: Path) -> None:
    """Write a folder of 16-bit slices, and their disparities."""
    names = [f"slice_{index:03}.png" for index in range(len(stack))]
    notes = picture_notes(stack.metadata, disparities=stack.disparities)
    write_folder(folder, names, stack.images, {NOTES: notes}, bits=16)


def read_video(path: Path) -> FocalStack:
    """Read a focus sweep. Of a long one every 2nd, 4th, ... frame is kept, to bound the memory."""
    with reading(path, "a video"):
        kept: list[np.ndarray] = []
        step = 1
        for index, frame in enumerate(frames(path)):
            if index % step == 0:
                kept.append(frame)
            if len(kept) > np.clip(MAX_VIDEO_SAMPLES // frame.size, 16, MAX_VIDEO_SLICES):
                kept, step = kept[::2], step * 2
        if len(kept) < 2:
            raise InputError("damaged, or not a video of two frames or more.")
        return FocalStack(linear_slices(kept), metadata={"frame_step": step})


def frames(path: Path) -> Iterator[np.ndarray]:
    """Yield the frames of a video as 8-bit RGB."""
    video = cv2.VideoCapture(str(path.resolve(strict=True)), cv2.CAP_FFMPEG)
    try:
        while (frame := video.read()[1]) is not None:
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
    finally:
        video.release()


def linear_slices(encoded: Sequence[np.ndarray]) -> np.ndarray:
    """Return sRGB pictures of one size as one array of linear light."""
    check_size((len(encoded), *encoded[0].shape))
    images = np.empty((len(encoded), *encoded[0].shape), np.float32)

    def convert(start: int, stop: int) -> None:
        for index in range(start, stop):
            images[index] = from_srgb(encoded[index])

    in_bands(convert, len(encoded))
    return images
