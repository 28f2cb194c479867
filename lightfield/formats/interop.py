"""Exchange with plenpy, whose axes and disparity sign are the same as ours."""

from typing import Any

import numpy as np

from ..field import LightField


def to_plenpy(field: LightField) -> Any:
    """Return a copy of the views as a ``plenpy.lightfields.LightField``, without the weights.

    Examples
    --------
    >>> theirs = to_plenpy(LightField(np.zeros((3, 3, 8, 8, 3))))  # doctest: +SKIP
    """
    try:
        from plenpy.lightfields import LightField as PlenpyField
    except ImportError as error:
        raise ImportError(
            f"to_plenpy needs plenpy ({error}): pip install 'lightfield-liveness[plenpy]'"
        ) from error
    return PlenpyField(field.views, dtype=np.float32, copy=True, meta=dict(field.metadata))


def from_plenpy(field: Any) -> LightField:
    """Return a copy of a ``plenpy.lightfields.LightField`` with 1 or 3 channels.

    Examples
    --------
    >>> from_plenpy(np.zeros((3, 3, 8, 8, 3)))  # plenpy's class is an ndarray.
    <LightField: 3 x 3 views of 8 x 8 x 3>
    """
    return LightField(np.array(field), metadata=getattr(field, "meta", None))
