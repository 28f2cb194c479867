"""The aberrations of a real main lens, to put on simulated light fields.

A view gathers the light that passed through one small part of the main lens. An ideal lens gives
every view and colour the same plane of focus. A real one does not, so each colour of each view is
displaced a little: this is its transverse ray aberration (Welford, *Aberrations of Optical
Systems*, 1986). The displacements are several times the parallax of a nose.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from .compiled import in_bands, kernel
from .errors import InputError
from .field import LightField
from .rendering.interpolation import interpolator

__all__ = ["Lens", "random_lens"]

Colors = tuple[float, float, float]
"""One value each for red, green and blue."""

PUPIL_RADIUS = {"illum": 7.0, "f01": 4.5}
"""From the middle of the aperture to its rim, in view steps."""
_GREEN = 1
_PHASES = 1024  # Shifts are rounded to this fraction of a pixel.


@dataclass(frozen=True)
class Lens:
    """A main lens. The default one is ideal.

    In a view at the share ``rho`` of the way to the aperture's rim, the disparity of every point
    grows by ``axial_color + spherical * rho**2 + secondary_spherical * rho**4``.

    Attributes
    ----------
    axial_color : (red, green, blue)
        The disparity that each colour gains in the middle of the aperture.
    spherical : (red, green, blue)
        Spherical aberration. Where it differs between colours, that is spherochromatism.
    secondary_spherical : float
        The next order of spherical aberration, which can bend the outer views back.
    astigmatism : (straight, oblique)
        Half the difference in disparity between rows and columns, and between the two diagonals.
    lateral_color : (red, green, blue)
        How much larger each colour's picture is, as a share of its size.
    saturation : float
        How much the camera's colour matrix strengthens colours. The lens acts on the sensor's own,
        paler colours, so above 1 no channel of the result has a single plane of focus. The
        aberrations above are those that a grey edge shows in the result.
    pupil_radius : float
        From the middle of the aperture to its rim, in view steps.

    Examples
    --------
    >>> from lightfield.lens import Lens
    >>> lens = Lens(axial_color=(0.06, 0.0, -0.08))
    >>> lens.shifts((5, 5))[2, 4, :, 1].round(2).tolist()  # Two views to the right of the middle.
    [0.12, 0.0, -0.16]
    """

    axial_color: Colors = (0.0, 0.0, 0.0)
    spherical: Colors = (0.0, 0.0, 0.0)
    secondary_spherical: float = 0.0
    astigmatism: tuple[float, float] = (0.0, 0.0)
    lateral_color: Colors = (0.0, 0.0, 0.0)
    saturation: float = 1.0
    pupil_radius: float = PUPIL_RADIUS["illum"]

    def shifts(self, views: tuple[int, int]) -> np.ndarray:
        """Return the parallax in pixels that the lens adds in a grid of views.

        The lens is focused so that the disparity which fits green best over the whole grid is
        unchanged. A scene's true disparity therefore stays true.

        Returns
        -------
        ndarray of shape (view_rows, view_cols, 3, 2)
            For each view and colour, along rows and along columns.
        """
        offsets = np.moveaxis(np.indices(views), 0, -1) - (np.array(views) - 1) / 2
        squared_radius = (offsets**2).sum(axis=-1, keepdims=True)
        rho2 = np.minimum(squared_radius / self.pupil_radius**2, 1)
        disparity = self.axial_color + rho2 * self.spherical + self.secondary_spherical * rho2**2
        if squared_radius.any():
            disparity -= np.average(disparity[..., _GREEN], weights=squared_radius[..., 0])
        straight, oblique = self.astigmatism
        astigmatic = offsets @ np.array([[straight, oblique], [oblique, -straight]])
        return disparity[..., None] * offsets[:, :, None] + astigmatic[:, :, None]

    def apply(self, field: LightField) -> LightField:
        """Return the field as it looks through this lens. A grey field is taken to be green.

        Shifts are band-limited, and repeat the views' edges outwards.

        Examples
        --------
        >>> import numpy as np
        >>> import lightfield as lf
        >>> field = lf.LightField(np.ones((5, 5, 16, 16, 3)))
        >>> lf.lens.random_lens(np.random.default_rng(0)).apply(field)
        <LightField: 5 x 5 views of 16 x 16 x 3>
        """
        view_rows, view_cols, rows, cols, channels = field.shape
        shifts = self.shifts((view_rows, view_cols)).reshape(-1, 3, 2)
        growth = np.array(self.lateral_color)
        if channels == 1:
            shifts, growth, to_sensor = shifts[:, [_GREEN]], growth[[_GREEN]], np.eye(1)
        else:
            to_sensor = _desaturation(self.saturation)
            shifts, growth = to_sensor @ shifts, to_sensor @ growth
        views = field.views.reshape(-1, rows, cols, channels)
        result, to_sensor = np.empty_like(views), to_sensor.astype(np.float32)
        in_bands(_displace_views, len(views), views, to_sensor, shifts, growth, result)
        return LightField(result.reshape(field.shape), field.weights, field.metadata)


def random_lens(rng: np.random.Generator, camera: str = "illum", *, strength: float = 1.0) -> Lens:
    """Draw a lens from ranges that cover what flat prints show in real Lytro pictures.

    There, red and blue differ by up to 0.15 px a view in the middle of the aperture and hardly at
    its rim; the rings of views differ by up to 0.4; and rows differ from columns by a few
    hundredths. Lateral colour is assumed: up to half a pixel at the side of an Illum's picture.

    Parameters
    ----------
    rng : numpy.random.Generator
    camera : {"illum", "f01"}
    strength : float
        Scales every aberration; 0 gives an ideal lens.

    Examples
    --------
    >>> import numpy as np
    >>> from lightfield.lens import random_lens
    >>> random_lens(np.random.default_rng(0), "f01").pupil_radius
    4.5
    """
    if camera not in PUPIL_RADIUS:
        raise InputError(f"camera is {camera!r}; choose from {', '.join(PUPIL_RADIUS)}.")
    # Red usually comes out nearer than blue, and green lies somewhere between them.
    red_to_blue, red_share = rng.uniform(-0.05, 0.18), rng.uniform(0.2, 0.8)
    axial = red_to_blue * np.array([red_share, 0, red_share - 1])
    spherical = rng.uniform(-0.55, 0.1) if camera == "illum" else rng.uniform(-0.2, 0.35)
    color_lost_at_rim, undone_at_rim = rng.uniform(0, 1.1), rng.uniform(-0.1, 1.1)
    lateral = rng.uniform(-1.5e-3, 1.5e-3, 3) * [1, 0, 1]
    return Lens(
        axial_color=tuple((strength * axial).tolist()),
        spherical=tuple((strength * (spherical - color_lost_at_rim * axial)).tolist()),
        secondary_spherical=-strength * undone_at_rim * spherical,
        astigmatism=tuple((strength * rng.uniform(-0.025, 0.025, 2)).tolist()),
        lateral_color=tuple((strength * lateral).tolist()),
        saturation=rng.uniform(1, 2),
        pupil_radius=PUPIL_RADIUS[camera],
    )


def _desaturation(saturation: float) -> np.ndarray:
    """Return the matrix that keeps greys and divides the rest of a colour by `saturation`."""
    grey = np.full((3, 3), 1 / 3)
    return grey + (np.eye(3) - grey) / saturation


def _displace_views(
    start: int,
    stop: int,
    views: np.ndarray,
    to_sensor: np.ndarray,
    shifts: np.ndarray,
    growth: np.ndarray,
    result: np.ndarray,
) -> None:
    """Shift and magnify each of the sensor's colours in a range of views."""
    rows, cols, channels = views.shape[1:]
    from_sensor = np.linalg.inv(to_sensor)
    for index in range(start, stop):
        planes = (to_sensor @ views[index].reshape(-1, channels).T).reshape(-1, rows, cols)
        for plane, (down, across), own_growth in zip(planes, shifts[index], growth, strict=True):
            turned = cv2.transpose(_displace_rows(plane, down, own_growth))
            cv2.transpose(_displace_rows(turned, across, own_growth), dst=plane)
        pixels = result[index].reshape(-1, channels)
        np.matmul(planes.reshape(channels, -1).T, from_sensor.T, out=pixels)


def _displace_rows(plane: np.ndarray, shift: float, growth: float) -> np.ndarray:
    """Return the plane with its rows read `shift` further on, and enlarged about the middle."""
    result = np.empty_like(plane)
    step, middle = 1 / (1 + growth), (len(plane) - 1) / 2
    _resample_rows(plane, middle + shift - middle * step, step, *_filter_bank(), result)
    return result


@functools.cache
def _filter_bank() -> tuple[int, np.ndarray]:
    """Return the first tap's place, and the interpolator's taps at each fraction of a pixel."""
    first, taps = interpolator(np.arange(_PHASES) / _PHASES)
    return int(first[0]), taps


@kernel
def _resample_rows(
    plane: np.ndarray, origin: float, step: float, first: int, bank: np.ndarray, out: np.ndarray
) -> None:
    """Set row ``y`` of `out` to `plane` interpolated at the row ``origin + y * step``."""
    last = len(plane) - 1
    for y in range(len(out)):
        whole, phase = divmod(round((origin + y * step) * _PHASES), _PHASES)
        line = out[y]
        line[:] = 0
        for tap in range(0, bank.shape[1], 3):  # Three at a time, to write the line less often.
            row, (a, b, c) = whole + first + tap, bank[phase, tap : tap + 3]
            upper, middle = plane[min(max(row, 0), last)], plane[min(max(row + 1, 0), last)]
            lower = plane[min(max(row + 2, 0), last)]
            for x in range(len(line)):
                line[x] += a * upper[x] + b * middle[x] + c * lower[x]
