"""Packing a light field or a focal stack into one HTML file."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from .. import lytro
from ..compiled import in_bands
from ..depth import estimate_disparity, sharpest_slice
from ..errors import InputError
from ..field import FocalStack, LightField
from ..files import PathLike, atomic
from ..formats import image_uri
from ..rendering import all_in_focus

_PICTURE_BYTES = 11_500_000  # With the depth map and the sharp picture, under 15 MB.
_MAX_VIEWS = 15
_MAX_PIXELS = 50_000_000  # Of all pictures together: what a phone's browser can hold.
_MAX_SIDE = 1600
_DEPTH_SIDE = 640
_QUALITIES = (92, 85, 75, 65)
_FACTS = {
    "model": ("{}", 1),
    "focal_length": ("{:.1f} mm", 1000),
    "f_number": ("f/{:.1f}", 1),
    "iso": ("ISO {:.0f}", 1),
}


def write_page(
    scene: LightField | FocalStack,
    path: PathLike,
    *,
    title: str = "",
    lytro_file: PathLike | None = None,
) -> None:
    """Write a viewer that needs no other file and no network, and is under 15 MB.

    Parameters
    ----------
    scene : LightField or FocalStack
        A stack has no aperture control.
    path : path
        Ends in ``.html``.
    title : str
        The page's heading. The camera's serial number is left out of it, as of the whole page.
    lytro_file : path, optional
        The Lytro file that a stack came from. It may hold views to look around.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError("a page's name must end in .html.", path)
    camera = scene.metadata.get("camera")
    camera = camera if isinstance(camera, dict) else {}
    if camera.get("serial"):
        title = title.replace(str(camera["serial"]), "…")
    data = _field_data(scene) if isinstance(scene, LightField) else _stack_data(scene, lytro_file)
    facts = [data.pop("summary"), *_camera_facts(camera)]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = environment.get_template("page.html").render(
        title=title or "Light field", facts=facts, data=data
    )
    with atomic(path, named=False) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _field_data(field: LightField) -> dict[str, Any]:
    """Return the views inside the largest round aperture, with their places and the depth."""
    rows, cols, height, width = field.shape[:4]
    step = -(-max(rows, cols) // _MAX_VIEWS)
    down, across = field.view_offsets
    reach = np.hypot(down[:, None] / (rows / 2), across / (cols / 2))
    is_kept = (reach <= 1) & (field.view_weights > 0.1 * field.view_weights.max())
    is_kept &= (np.abs(down[:, None] // 1) % step == 0) & (np.abs(across // 1) % step == 0)
    cells = np.argwhere(is_kept if is_kept.any() else field.view_weights > 0)
    depth = estimate_disparity(field)
    sharp = all_in_focus(field, disparity=depth.disparity)
    data = _pictures([field.views[row, col] for row, col in cells], sharp)
    data |= _depth(depth.disparity, depth.limits)
    data["views"] = [
        {"x": across[col], "y": down[row], "weight": float(field.view_weights[row, col])}
        for row, col in cells
    ]
    data |= {"step": step, "zoom": data["width"] / width}
    if optics := field.optics:
        scale = optics.focal_length / optics.pixel_size * optics.baseline
        data["optics"] = {"scale": scale, "infinity": optics.infinity_disparity}
    return data | {"summary": f"{rows} × {cols} views of {width} × {height}"}  # noqa: RUF001


def _stack_data(stack: FocalStack, lytro_file: PathLike | None) -> dict[str, Any]:
    """Return the slices from far to near, if that is known, and each pixel's sharpest one."""
    count, height, width = stack.images.shape[:3]
    if stack.disparities is not None and (np.diff(stack.disparities) < 0).any():
        order = np.argsort(stack.disparities)
        stack = FocalStack(stack.images[order], stack.disparities[order])
    views, places = (lytro_file and lytro.read_parallax(lytro_file)) or ([], np.empty((0, 2)))
    data = _pictures([*views, *stack.images], all_in_focus(stack))
    if len(places) > 1:
        spacing = np.sort(np.linalg.norm(places - places[0], axis=1))[1] or 1
        data["views"] = [{"x": x, "y": y, "weight": 1} for x, y in places / spacing]
    data |= {"slices": count, "step": 1, "zoom": 0}  # Its views are never shifted.
    data |= _depth(sharpest_slice(stack), (0, max(count - 1, 1)))
    data["ordered"] = stack.disparities is not None
    return data | {"summary": f"{count} slices of {width} × {height}"}  # noqa: RUF001


def _pictures(images: Sequence[np.ndarray], sharp: np.ndarray) -> dict[str, Any]:
    """Encode pictures as JPEG, lowering first the quality and then the size until they fit."""
    height, width = sharp.shape[:2]
    zoom = min(
        1, _MAX_SIDE / max(height, width), (_MAX_PIXELS / len(images) / height / width) ** 0.5
    )
    sample = images[:: len(images) // 6 + 1]
    while True:
        size = max(1, round(width * zoom)), max(1, round(height * zoom))
        for quality in _QUALITIES:
            mean = np.mean([len(uri) for uri in _encoded(sample, size, quality)])
            if mean * (len(images) + 1) < _PICTURE_BYTES:
                uris = _encoded([sharp, *images], size, quality)
                if sum(map(len, uris)) < 1.1 * _PICTURE_BYTES:
                    return {
                        "width": size[0],
                        "height": size[1],
                        "sharp": uris[0],
                        "pictures": uris[1:],
                    }
        zoom *= 0.8


def _encoded(images: Sequence[np.ndarray], size: tuple[int, int], quality: int) -> list[str]:
    uris = [""] * len(images)

    def encode(start: int, stop: int) -> None:
        for index in range(start, stop):
            image = cv2.resize(images[index], size, interpolation=cv2.INTER_AREA)
            uris[index] = image_uri(image, quality=quality)

    in_bands(encode, len(images))
    return uris


def _depth(values: np.ndarray, limits: tuple[float, float]) -> dict[str, Any]:
    """Return a map as 16-bit levels, with the range that the focus covers and its colours."""
    stride = -(-max(values.shape) // _DEPTH_SIDE)
    values = values[stride // 2 :: stride, stride // 2 :: stride] if stride > 1 else values
    low, span = float(values.min()), float(np.ptp(values)) or 1.0
    levels = np.rint((values - low) * (65535 / span)).astype("<u2")
    palette = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_VIRIDIS)
    depth = {"rows": len(values), "cols": values.shape[1], "low": low, "unit": span / 65535}
    return {
        "depth": depth | {"levels": base64.b64encode(levels.tobytes()).decode()},
        "limits": limits,
        "palette": palette.reshape(-1, 3)[:, ::-1].tolist(),
    }


def _camera_facts(camera: dict[str, Any]) -> list[str]:
    return [
        form.format(camera[key] * scale)
        for key, (form, scale) in _FACTS.items()
        if isinstance(camera.get(key), str if form == "{}" else int | float)
    ]
