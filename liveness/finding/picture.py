"""The one grey picture of a source in which faces are looked for."""

import cv2
import numpy as np

import lightfield as lf

Searchable = lf.LightField | lf.FocalStack | np.ndarray
"""A light field, a focal stack, or a linear image of shape (rows, cols[, channels])."""

_MOST_SLICES = 7
_BLACK = 0.004  # As a share of white. Differences between darker tones count as noise.
_DETAIL_WINDOW = 15, 15


def search_picture(source: Searchable) -> np.ndarray:
    """Return a grey picture that is sharp throughout, on a logarithmic scale near 0..1.

    On that scale an edge is as strong on a dark face as on a bright one.

    Examples
    --------
    >>> import numpy as np
    >>> from liveness.finding import search_picture
    >>> search_picture(np.full((20, 30, 3), 0.5)).shape
    (20, 30)
    """
    if isinstance(source, lf.LightField):
        # The middle three views each way, or two of an even grid, have less noise than one.
        middle = tuple(slice(max((n - 2) // 2, 0), (n + 3) // 2) for n in source.shape[:2])
        grey = lf.color.to_grey(source.views[middle].mean(axis=(0, 1)))
    else:
        stack = source if isinstance(source, lf.FocalStack) else lf.FocalStack(source[np.newaxis])
        grey = _sharpest(stack)
    black = _BLACK * max(float(np.quantile(grey[::4, ::4], 0.99)), 1e-20)
    return np.log1p(np.maximum(grey / black, 0), dtype=np.float32) / np.float32(-np.log(_BLACK))


def _sharpest(stack: lf.FocalStack) -> np.ndarray:
    """Blend a few slices by their local contrast: coarser than `all_in_focus`, and far quicker."""
    chosen = np.unique(np.linspace(0, len(stack) - 1, _MOST_SLICES).round().astype(int))
    slices = [lf.color.to_grey(stack.images[index]) for index in chosen]
    if len(slices) == 1:
        return slices[0]
    slices = [image / max(float(np.abs(image).mean()), 1e-20) for image in slices]
    detail = [cv2.Laplacian(cv2.blur(image, (3, 3)), -1) ** 2 for image in slices]
    spread = [cv2.blur(cv2.blur(own, _DETAIL_WINDOW), _DETAIL_WINDOW) for own in detail]
    contrast = np.array(spread) + 1e-12
    weights = (contrast / contrast.max(axis=0)) ** 4
    return (weights * slices).sum(axis=0) / weights.sum(axis=0)
