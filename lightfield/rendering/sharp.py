"""Pictures in which everything is in focus."""

import numpy as np
from numpy.typing import ArrayLike

from .. import depth
from ..depth.photometry import BLACK, white_level
from ..depth.sharpness import sharpness_shares
from ..depth.tracing import Rays, trace
from ..depth.views import star
from ..errors import InputError
from ..field import FocalStack, LightField
from .focus import disparity_map, refocus


def all_in_focus(
    source: LightField | FocalStack, *, disparity: ArrayLike | None = None
) -> np.ndarray:
    """Return a picture that is sharp at every depth.

    Parameters
    ----------
    source : LightField or FocalStack
        From a field, each pixel is the mean of the views that see it, so it is less noisy than
        the centre view. From a stack, it comes from the slices that are sharpest there.
    disparity : DisparityMap or array_like of shape (rows, cols), optional
        The field's disparity, if it has been estimated already.

    Returns
    -------
    ndarray of shape (rows, cols, channels)
    """
    if isinstance(source, FocalStack):
        if disparity is not None:
            raise InputError("a disparity map applies to a light field, not to a focal stack.")
        shares = sharpness_shares(source)[..., None]
        return np.asarray(sum(map(np.multiply, shares, source.images)))
    everything = Rays.of(source, source.view_weights)
    if len(everything.places) == 1:
        return refocus(source, 0)
    planes = disparity_map(
        source, depth.estimate_disparity(source) if disparity is None else disparity
    )
    central = Rays(*(part[: everything.central] for part in everything))
    pinhole = trace(source, central, planes).mean
    found = trace(source, star(source, np.inf), planes, occlusion=True)
    # Where views disagree by more than noise, the disparity is wrong or the pixel is mixed.
    white = white_level(pinhole.transpose(1, 2, 0))
    spread = found.variance + np.square(found.mean - pinhole) / 4
    discord = (spread / white / (np.abs(found.mean) + BLACK * white)).mean(axis=0)
    trust = 1 / (1 + np.minimum(discord / (3 * np.median(discord) + 1e-9), 100) ** 4)
    return np.ascontiguousarray(np.moveaxis(pinhole + trust * (found.mean - pinhole), 0, 2))
