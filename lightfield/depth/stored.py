"""The depth maps that Lytro's own software left in its stack and depth files."""

import numpy as np

from .. import lytro
from ..files import PathLike
from .maps import DisparityMap

_F01_PITCH = 9.93  # Sensor pixels from lens to lens. An F01's stack files do not record it.


def stored_disparity(path: PathLike) -> DisparityMap:
    """Return the depth map of a Lytro stack or depth file, at the size at which it is stored.

    Lytro's unit, lambda, is a parallax of ``-1 / pitch`` lenses for each sensor pixel under a lens.
    The disparities are therefore those of the decoded field, to about 20 %. The confidence is 1.

    Examples
    --------
    >>> import lightfield as lf
    >>> lf.depth.stored_disparity("IMG_0001-dm.lfp").disparity.shape  # doctest: +SKIP
    (330, 330)
    """
    lambdas, camera = lytro.read_depth(path), lytro.describe(path)
    pitch = _F01_PITCH
    if "lens_pitch" in camera and "pixel_pitch" in camera:
        pitch = camera["lens_pitch"] / camera["pixel_pitch"]
    return DisparityMap(lambdas / np.float32(-pitch), np.ones_like(lambdas))
