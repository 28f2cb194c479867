"""Pictures in which everything is in focus."""

import numpy as np
from numpy.typing import ArrayLike

from .. import depth
from ..depth.sharpness import sharpness_shares
from ..errors import InputError
from ..field import FocalStack, LightField
from .aperture import aperture_radius
from .focus import disparity_map, refocus
from .viewpoint import Shot

_VIEW_RADIUS = 3.5  # View steps. Views farther out cost more time than they take away noise.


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

    Examples
    --------
    >>> field = LightField(np.ones((3, 3, 20, 30)))
    >>> all_in_focus(field, disparity=np.zeros((20, 30))).shape
    (20, 30, 1)
    """
    if isinstance(source, FocalStack):
        if disparity is not None:
            raise InputError("a disparity map applies to a light field, not to a focal stack.")
        shares = sharpness_shares(source)[..., None]
        weighted = (share * image for share, image in zip(shares, source.images, strict=True))
        return np.asarray(sum(weighted))
    if np.count_nonzero(source.view_weights) == 1:
        return refocus(source, 0)
    planes = disparity_map(
        source, depth.estimate_disparity(source) if disparity is None else disparity
    )
    return Shot(source, planes, reach=min(_VIEW_RADIUS / aperture_radius(source), 1)).picture()
