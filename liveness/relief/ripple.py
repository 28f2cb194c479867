"""Removing the bands that a decoder leaves where lenslets beat against the sensor's pixels.

In such a band one side of the aperture is brighter than the other by a few parts in a thousand.
On smooth skin that is as much as a nose changes from view to view.
"""

import cv2
import numpy as np

_POOL = 3
"""Bands are wider than this many pixels, so they are looked for in a smaller picture."""
_STANDS_OUT = 4.0
"""How many times the power around it a frequency must have to be a band, and not noise."""
_AROUND = 15
"""The side of that neighbourhood, in frequencies."""


def find_ripple(residual: np.ndarray, image: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the part of a residual that is ``image`` times a periodic gain.

    The gain is a Wiener estimate: each frequency of ``residual / image`` is kept by the share
    ``1 - floor / power``, where the floor is several times the power at the frequencies around it.

    Parameters
    ----------
    residual : ndarray of shape (rows, cols)
        The change from view to view that depth does not explain.
    image : ndarray of the same shape
    weight : ndarray of the same shape
        One over the noise in `residual`.
    """
    size = [max(side // _POOL, 1) for side in image.shape[::-1]]
    moment, energy = (
        cv2.resize(weight**2 * image * own, size, interpolation=cv2.INTER_AREA)
        for own in (residual, image)
    )
    # Where the picture is dark or busy it says little, and the gain is filled in from elsewhere.
    energy_or_more = np.maximum(
        energy, 0.5 * np.median(energy[energy >= energy.mean() / 100]) + 1e-30
    )
    padded = [cv2.getOptimalDFTSize(side + side // 4) for side in energy.shape]
    gain = np.zeros_like(moment)
    for _ in range(2):
        spectrum = np.fft.fft2(gain + (moment - energy * gain) / energy_or_more, padded)
        power = _smoothed(np.abs(spectrum) ** 2, 3) + 1e-30
        floor = _STANDS_OUT * np.exp(_smoothed(np.log(power), _AROUND))
        kept = np.maximum(1 - floor / power, 0)
        gain = np.fft.ifft2(spectrum * kept).real[: size[1], : size[0]]
    return image * cv2.resize(gain, image.shape[::-1], interpolation=cv2.INTER_CUBIC)


def _smoothed(spectrum: np.ndarray, side: int) -> np.ndarray:
    return np.fft.ifftshift(cv2.blur(np.fft.fftshift(spectrum), (side, side)))
