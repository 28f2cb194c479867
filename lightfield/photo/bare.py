"""Frames that came as plain pictures of the sensor, without the camera's metadata."""

from dataclasses import replace

import cv2
import numpy as np

from ..decoding.models import MODELS
from ..lytro import RawImage

_HIGHEST_BLACK = 0.07  # Of full scale. Lytro's are 0.04 and 0.06.
_BAYER_CELL = np.array([0.25, 0.5, 0.25], np.float32)
_BAND_PERIOD = 14  # View pixels: rows of an F01's lenses are 8.6 pixels apart, and blocks 8.
_BAND_TINT = 0.06  # Differences in tint up to this are evened out,
_BAND_GUIDANCE = 0.4  # and so are those in log luma, when multiplied by this.
_SATURATION = 0.8  # Beside shadows that have lost their colour, the rest would look garish.


def with_typical_facts(raw: RawImage, *, has_white_image: bool) -> RawImage:
    """Give a frame of a Lytro's size that camera's colours, and a black level.

    The darkest gaps between the lenses get next to no light, so they show the black level.
    """
    capture = raw.capture
    for model in MODELS.values():
        if model.sensor != raw.mosaic.shape:
            continue
        capture = replace(capture, color_matrix=model.color_matrix)
        if not has_white_image:  # Which would balance the frame better.
            red, green, blue = (1 / response for response in model.responses)
            capture = replace(capture, gains=(red, green, green, blue))
        if not any(capture.black):
            darkest = np.percentile(cv2.blur(raw.mosaic, (4, 4))[::4, ::4], 0.02)
            black = min(float(darkest), _HIGHEST_BLACK * capture.white[0])
            capture = replace(capture, black=(black,) * 4)
    return replace(raw, capture=capture)


def mend_jpeg_color(picture: np.ndarray, color_matrix: np.ndarray) -> np.ndarray:
    """Even out the colour of a picture whose mosaic was stored as a JPEG.

    A mosaic's colour is its finest pattern, which JPEG keeps or drops block by block. The blocks
    beat against the rows of lenses and leave broad bands. The mean of a mosaic's cell is not
    harmed, so it is kept, and it guides a bilateral filter (Tomasi and Manduchi 1998) on the rest.
    """
    light = np.maximum(cv2.transform(picture, np.linalg.inv(color_matrix)), 0) + np.float32(1e-4)
    luma = (light @ _BAYER_CELL)[..., None]
    guided = np.dstack([light[..., ::2] / luma / 2, _BAND_GUIDANCE / 2 * np.log(luma)])
    for _ in range(2):
        smooth = cv2.bilateralFilter(guided, 2 * _BAND_PERIOD + 1, _BAND_TINT, _BAND_PERIOD / 2)
        guided[..., :2] = smooth[..., :2]
    red, blue = (1 + _SATURATION * (2 * guided[..., channel] - 1) for channel in (0, 1))
    green = 2 - (red + blue) / 2
    return cv2.transform(luma * np.dstack([red, green, blue]), color_matrix)
