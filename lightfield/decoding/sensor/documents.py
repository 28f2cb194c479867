"""The metadata that a simulated camera writes."""

from typing import Any

from ...lytro.metadata import CHANNELS, ENDIANNESS
from ..grid import LensletGrid
from ..models import MODELS, PIXEL_PITCH, CameraModel

_ISO = 100


def documents(
    name: str,
    grid: LensletGrid,
    role: str,
    unit: int,
    focal_length: float | None,
    infinity_disparity: float,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the public and private metadata of a simulated frame, in its camera's layout."""
    model = MODELS[name]
    is_f01, is_white = name == "f01", role == "white"
    image = _image(model, grid, is_white)
    sensor: dict[str, Any] = {"pixelPitch": PIXEL_PITCH}
    if is_f01 or is_white:  # The older of Lytro's two layouts.
        image["rawDetails"] = _pixel_format(model)
        image["color"] |= {"ccmRgbToSrgbArray": list(model.color_matrix), "gamma": 0.41666}
        sensor["iso"] = _ISO
    else:
        image |= _pixel_format(model) | {"iso": _ISO}
        image["color"]["ccm"] = list(model.color_matrix)
    if not is_f01:
        sensor["normalizedResponses"] = [_per_channel(model.responses) | {"cct": 5100}]

    lens = {
        "zoomStep": 0,
        "focusStep": 0,
        "focalLength": focal_length or model.focal_length,
        "fNumber": 2.0,
        "infinityLambda": -infinity_disparity * grid.row_spacing,
        "exitPupilOffset": {"z": 10000},
    }
    shutter = {"frameExposureDuration": 0.01}
    devices = {"sensor": sensor, "shutter": shutter, "lens": lens, "mla": _lens_array(model, grid)}

    illum = "B01" if is_white else "ILLUM"
    camera = {"make": "Lytro, Inc.", "model": "F01" if is_f01 else illum, "firmware": "simulated"}
    serial = f"A{unit:09d}" if is_f01 else f"B{unit:010d}"
    public = {"image": image, "devices": devices, "camera": camera}
    return public, {"camera": {"serialNumber": serial}}


def _image(model: CameraModel, grid: LensletGrid, is_white: bool) -> dict[str, Any]:
    return {
        "width": grid.shape[1],
        "height": grid.shape[0],
        "orientation": 1,
        "modulationExposureBias": 0.0 if is_white else model.exposure_bias,
        "limitExposureBias": 0.0,
        "color": {"whiteBalanceGain": _per_channel((1.0,) * 3 if is_white else model.gains)},
    }


def _pixel_format(model: CameraModel) -> dict[str, Any]:
    return {
        "pixelFormat": {
            "rightShift": 0,
            "black": _per_channel((model.black,) * 3),
            "white": _per_channel((2**model.bits - 1,) * 3),
        },
        "pixelPacking": {"bitsPerPixel": model.bits, "endianness": ENDIANNESS[model.bits]},
        "mosaic": {"tile": "r,gr:gb,b", "upperLeftPixel": model.upper_left},
    }


def _lens_array(model: CameraModel, grid: LensletGrid) -> dict[str, Any]:
    x, y = ((grid.origin - grid.middle) * PIXEL_PITCH).tolist()
    return {
        "tiling": "hexUniformRowMajor",
        "lensPitch": grid.pitch * PIXEL_PITCH,
        "rotation": grid.rotation,
        "scaleFactor": {"x": 1, "y": 1},
        "sensorOffset": {"x": x, "y": y, "z": model.lens_distance},
    }


def _per_channel(colors: tuple[float, ...]) -> dict[str, float]:
    red, green, blue = colors
    return dict(zip(CHANNELS, (red, green, green, blue), strict=True))
