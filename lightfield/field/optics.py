"""The geometry of a camera, which turns disparity into distance."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError


@dataclass(frozen=True)
class Optics:
    """What links disparity to the world. Stored as a dict in ``metadata["optics"]``.

    A point with disparity ``d`` is ``focal_length / pixel_size * baseline /
    (d - infinity_disparity)`` metres away: the formula of stereo vision, for a pair of
    neighbouring views.

    Examples
    --------
    >>> optics = Optics.focused_at(2.0, focal_length=0.05, pixel_size=1e-5, baseline=0.0004)
    >>> optics.distance([0.0, 1.0]).round(2).tolist()
    [2.0, 1.0]
    """

    focal_length: float
    """Of the main lens, in metres."""
    pixel_size: float
    """Width of one view pixel in the image plane, in metres."""
    baseline: float
    """Distance between neighbouring viewpoints, in metres."""
    infinity_disparity: float
    """Disparity of infinitely distant points."""
    uncertainty: float = 0.0
    """Relative error to expect in distances."""

    @classmethod
    def focused_at(
        cls, distance: float, *, focal_length: float, pixel_size: float, baseline: float
    ) -> "Optics":
        """Return the optics of views that coincide at `distance`. All lengths are in metres.

        For parallel cameras, whose views have not been shifted, `distance` is infinite.
        """
        lengths = focal_length, pixel_size, baseline
        if not (distance > 0 and all(0 < length < math.inf for length in lengths)):
            raise InputError("a camera's lengths and its distance of focus must be above zero.")
        return cls(*lengths, infinity_disparity=-focal_length / pixel_size * baseline / distance)

    @classmethod
    def parse(cls, text: str) -> "Optics":
        """Return the optics for ``"FOCAL_MM,PIXEL_UM,BASELINE_MM,FOCUS_M"``; see `focused_at`.

        Examples
        --------
        >>> Optics.parse("50,10,0.4,2").distance(0).round(2).item()
        2.0
        """
        try:
            focal_mm, pixel_um, baseline_mm, focus_m = map(float, text.split(","))
        except ValueError:
            raise InputError(
                f"the optics are {text!r}; expected four numbers: the focal length in mm, a view's "
                "pixel in micrometres, the baseline in mm, and the distance of zero disparity in m."
            ) from None
        return cls.focused_at(
            focus_m,
            focal_length=focal_mm / 1e3,
            pixel_size=pixel_um / 1e6,
            baseline=baseline_mm / 1e3,
        )

    def distance(self, disparity: ArrayLike) -> np.ndarray:
        """Return metres for disparities; infinite at that of infinity and beyond."""
        parallax = np.maximum(np.asarray(disparity) - self.infinity_disparity, 0)
        with np.errstate(divide="ignore"):
            return self.focal_length / self.pixel_size * self.baseline / parallax
