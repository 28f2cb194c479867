"""The metadata that a simulated camera writes."""

from typing import Any

import numpy as np

from ...lytro.metadata import CHANNELS
from ..grid import LensletGrid
from ..models import MODELS, PIXEL_PITCH


def documents(
    name: str,
    grid: LensletGrid,
    role: str,
    unit: int,
    focal_length: float | None,
    infinity_disparity: float,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the public and private metadata of a simulated frame, in its camera's layout."""
    model, is_white = MODELS[name], role == "white"
    first_layout = name == "f01" or is_white
    details = {
        "pixelFormat": {
            "rightShift": 0,
            "black": _per_channel((model.black,) * 3),
            "white": _per_channel((2**model.bits - 1,) * 3),
        },
        "pixelPacking": {
            "bitsPerPixel": model.bits,
            "endianness": "big" if name == "f01" else "little",
        },
        "mosaic": {"tile": "r,gr:gb,b", "upperLeftPixel": model.upper_left},
    }
    image = {
        "width": grid.shape[1],
        "height": grid.shape[0],
        "orientation": 1,
        "modulationExposureBias": 0.0 if is_white else model.exposure_bias,
        "limitExposureBias": 0.0,
        "color": {
            "whiteBalanceGain": _per_channel((1.0,) * 3 if is_white else model.gains),
            "ccmRgbToSrgbArray" if first_layout else "ccm": list(model.color_matrix),
        },
    }
    image |= {"rawDetails": details} if first_layout else details | {"iso": 100}
    if first_layout:
        image["color"]["gamma"] = 0.41666  # type: ignore[index]
    sensor: dict[str, Any] = {"pixelPitch": PIXEL_PITCH} | ({"iso": 100} if first_layout else {})
    if name == "illum":
        sensor["normalizedResponses"] = [_per_channel(model.responses) | {"cct": 5100}]
    x, y = (np.subtract(grid.origin, grid.middle) * PIXEL_PITCH).tolist()
    devices = {
        "sensor": sensor,
        "shutter": {"frameExposureDuration": 0.01},
        "lens": {
            "zoomStep": 0,
            "focusStep": 0,
            "focalLength": focal_length or model.focal_length,
            "fNumber": 2.0,
            "infinityLambda": -infinity_disparity * grid.row_spacing,
            "exitPupilOffset": {"z": 10000},
        },
        "mla": {
            "tiling": "hexUniformRowMajor",
            "lensPitch": grid.pitch * PIXEL_PITCH,
            "rotation": grid.rotation,
            "scaleFactor": {"x": 1, "y": 1},
            "sensorOffset": {"x": x, "y": y, "z": model.lens_distance},
        },
    }
    model_name = "F01" if name == "f01" else "B01" if is_white else "ILLUM"
    camera = {"make": "Lytro, Inc.", "model": model_name, "firmware": "simulated"}
    serial = f"A{unit:09d}" if name == "f01" else f"B{unit:010d}"
    return {"image": image, "devices": devices, "camera": camera}, {
        "camera": {"serialNumber": serial}
    }


def _per_channel(colors: tuple[float, ...]) -> dict[str, float]:
    red, green, blue = colors
    return dict(zip(CHANNELS, (red, green, green, blue), strict=True))
