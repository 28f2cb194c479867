"""Folders with one picture for each view."""

import dataclasses
import logging
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ..color import to_srgb
from ..compiled import in_bands
from ..errors import InputError
from ..field import LightField, Optics
from ..files import atomic
from .guards import central, reading
from .images import encode_image, read_images
from .naming import NOTES, benchmark_parameters, view_grid
from .notes import picture_notes, read_notes
from .parallax import misorder

_NAMES = {
    "views": "{row:02}_{col:02}.png",
    "hci": "input_Cam{index:03}.png",
    "stanford": "out_{row:02}_{col:02}_{row}.000000_{col}.000000_.png",
    "pleno": "{row:03}_{col:03}.ppm",
}
_log = logging.getLogger(__name__)


def read_views(folder: Path, *, order: str = "auto", views: int | None = None) -> LightField:
    """Read a folder of views. If `order` is "auto", parallax corrects a contradictory grid."""
    with reading(folder, "a folder of views"):
        notes = read_notes(folder)
        if notes and "views" not in notes:
            raise InputError("it holds a focal stack, not a light field; load_stack opens it.")
        grid = view_grid(folder, notes.get("views"))
        if grid.missing:
            raise InputError(f"a view is missing: {grid.missing}.")
        window = central(grid.shape, views)
        rows, cols = (range(n)[part] for n, part in zip(grid.shape, window, strict=True))
        images = read_images([grid.files[cell] for cell in product(rows, cols)])
        samples = images.reshape(len(rows), len(cols), *images.shape[1:])
        if notes:
            return LightField(samples, np.array(notes["weights"])[window], notes["metadata"])
        metadata = _benchmark_metadata(folder, samples.shape[2:4])
        if order == "auto" and (fault := misorder(samples)):
            steps = ["transpose"] * ("transposed" in fault)
            steps += ["flip-rows" if grid.rows_fall else "flip-columns"] * ("mirrored" in fault)
            metadata["view_order"] = order = ",".join(steps)
            samples = reordered(samples, order)
            message = "%s: parallax shows that its views are %s; reading with view order %s."
            _log.warning(message, folder, fault, order)
        return LightField(samples, metadata=metadata)


def reordered(array: np.ndarray, order: str) -> np.ndarray:
    """Apply comma-separated steps to the two leading axes of `array`, without copying."""
    for step in order.split(","):
        if step == "transpose":
            array = array.swapaxes(0, 1)
        elif step in ("flip-rows", "flip-columns"):
            array = np.flip(array, int(step == "flip-columns"))
        elif step not in ("auto", "stored"):
            raise InputError(
                f"{step!r} is no view order; choose auto, stored, or any of transpose, flip-rows "
                "and flip-columns, separated by commas."
            )
    return array


def write_views(field: LightField, folder: Path, *, style: str = "views") -> None:
    """Write a folder of views, named and stored in the manner of one of the public data sets."""
    rows, cols = field.shape[:2]
    names = [
        _NAMES[style].format(row=row, col=col, index=row * cols + col)
        for row, col in np.ndindex(rows, cols)
    ]
    notes = picture_notes(field.metadata, views=[rows, cols], weights=field.view_weights)
    texts = {NOTES: notes}
    if style == "hci":
        texts["parameters.cfg"] = (
            f"[intrinsics]\nimage_resolution_x_px = {field.shape[3]}\n"
            f"image_resolution_y_px = {field.shape[2]}\n\n"
            f"[extrinsics]\nnum_cams_x = {cols}\nnum_cams_y = {rows}\n"
        )
    images = field.views.reshape(-1, *field.shape[2:])
    write_folder(folder, names, images, texts, bits=16 if style == "views" else 8)


def write_folder(
    folder: Path, names: Sequence[str], images: np.ndarray, texts: dict[str, str], *, bits: int
) -> None:
    """Write pictures and text files as a folder. It may replace an earlier one of the same form."""
    present = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    if folder.is_file() or present not in (set(), {*names, *texts}):
        raise InputError("it exists and is not an empty folder; choose another name.", folder)
    with atomic(folder, named=False) as draft:

        def write(start: int, stop: int) -> None:
            for name, image in zip(names[start:stop], images[start:stop], strict=True):
                is_ppm = name.endswith(".ppm")
                data = _ten_bit_ppm(image) if is_ppm else encode_image(image, ".png", bits=bits)
                (draft / name).write_bytes(data)

        draft.mkdir()
        in_bands(write, len(names))
        for name, text in texts.items():
            (draft / name).write_text(text, encoding="utf-8")
        for name in sorted(present, key=NOTES.__eq__):  # While the notes remain, gaps show.
            (folder / name).unlink()


def _ten_bit_ppm(image: np.ndarray) -> bytes:
    rows, cols, channels = image.shape
    samples = np.rint(to_srgb(image) * 1023).astype(">u2")
    return f"P{6 if channels == 3 else 5}\n{cols} {rows}\n1023\n".encode() + samples.tobytes()


def _benchmark_metadata(folder: Path, shape: tuple[int, ...]) -> dict[str, Any]:
    """Return the settings of an HCI scene, and the optics that follow from them."""
    settings = benchmark_parameters(folder)
    metadata: dict[str, Any] = {"parameters": settings} if settings else {}
    keys = ("focal_length_mm", "sensor_size_mm", "baseline_mm", "focus_distance_m")
    if all(key in settings for key in keys):
        focal_length, sensor, baseline = (float(settings[key]) / 1000 for key in keys[:3])
        pixel = sensor / max(shape)
        infinity = -focal_length / pixel * baseline / float(settings[keys[3]])
        metadata["optics"] = dataclasses.asdict(Optics(focal_length, pixel, baseline, infinity))
    return metadata
