"""The one grey picture of a source in which faces are looked for."""

import cv2
import numpy as np

import lightfield as lf

from ..lfhog import perceptual

Searchable = lf.LightField | lf.FocalStack | np.ndarray
"""A light field, a focal stack, or a linear image of shape (rows, cols[, channels])."""

_MOST_SLICES = 7


def search_picture(source: Searchable) -> np.ndarray:
    """Return a grey picture that is sharp throughout, on a perceptual scale near 0..1."""
    if isinstance(source, lf.LightField):
        middle = tuple(slice(max((n - 2) // 2, 0), (n + 3) // 2) for n in source.shape[:2])
        grey = lf.color.to_grey(source.views[middle].mean(axis=(0, 1)))
    else:
        stack = source if isinstance(source, lf.FocalStack) else lf.FocalStack(source[np.newaxis])
        grey = _sharpest(stack)
    return perceptual(grey, float(np.quantile(grey[::4, ::4], 0.99)))


def _sharpest(stack: lf.FocalStack) -> np.ndarray:
    """Blend a few slices by their local contrast: coarser than `all_in_focus`, and far quicker."""
    chosen = np.unique(np.linspace(0, len(stack) - 1, _MOST_SLICES).round().astype(int))
    slices = [lf.color.to_grey(stack.images[index]) for index in chosen]
    if len(slices) == 1:
        return slices[0]
    slices = [image / max(float(np.abs(image).mean()), 1e-20) for image in slices]
    detail = [cv2.Laplacian(cv2.blur(image, (3, 3)), -1) ** 2 for image in slices]
    contrast = np.array([cv2.blur(cv2.blur(map, (15, 15)), (15, 15)) for map in detail]) + 1e-12
    weights = (contrast / contrast.max(axis=0)) ** 4
    return (weights * slices).sum(axis=0) / weights.sum(axis=0)
