"""Windows at every scale: the pyramid, its dense scan, and overlap suppression."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..faces.face import Box
from .descriptor import Layout, gradients, scan

_SMALLEST_LEVEL = 0.6
"""The shorter side of the pyramid's last level, in windows."""


def scan_pyramid(
    image: np.ndarray,
    dz: np.ndarray | None,
    weights: np.ndarray,
    layout: Layout,
    scale_step: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the box (n, 4) and the scores (n, len(weights)) of every window on every level.

    A window may reach a quarter of its side past the picture's edge.

    Examples
    --------
    >>> import numpy as np
    >>> image, weights = np.zeros((64, 64), np.float32), np.zeros((1, Layout().size))
    >>> boxes, scores = scan_pyramid(image, None, weights, Layout(), 0.7)
    >>> np.unique(boxes[:, 2]).round().tolist()
    [64.0, 91.0]
    """
    boxes, scores = [np.empty((0, 4), np.float32)], [np.empty((0, len(weights)), np.float32)]
    margin = layout.window // 4
    planes = [image] if dz is None else [image, dz]
    for scale, level in _levels(planes, scale_step, _SMALLEST_LEVEL * layout.window):
        padded = (np.pad(plane, margin, "edge") for plane in level)
        found = scan(gradients(*padded), weights, layout)
        y, x = (np.indices(found.shape[:2], np.float32) * layout.stride - margin) / scale - 0.5
        side = np.full_like(x, layout.window / scale)
        boxes.append(np.dstack([x, y, side, side]).reshape(-1, 4))
        scores.append(found.reshape(-1, len(weights)))
    return np.concatenate(boxes), np.concatenate(scores)


def _levels(
    planes: list[np.ndarray], step: float, smallest: float
) -> Iterator[tuple[float, list[np.ndarray]]]:
    scale, level = 1.0, planes
    while min(planes[0].shape) * scale >= smallest:
        if scale < 1:
            level = [cv2.resize(p, None, None, scale, scale, cv2.INTER_AREA) for p in planes]
        yield scale, level
        scale *= step


def overlap(box: Box | np.ndarray, boxes: np.ndarray, *, of_smaller: bool = False) -> np.ndarray:
    """Return the area that a box shares with each of `boxes`, over their union or the smaller.

    Examples
    --------
    >>> import numpy as np
    >>> overlap((0, 0, 10, 10), np.array([[0, 0, 10, 5], [20, 0, 10, 10]])).tolist()
    [0.5, 0.0]
    """
    box, boxes = np.asarray(box), np.reshape(boxes, (-1, 4))
    sides = np.minimum(box[:2] + box[2:], boxes[:, :2] + boxes[:, 2:])
    shared = (sides - np.maximum(box[:2], boxes[:, :2])).clip(0).prod(axis=1)
    area, areas = box[2] * box[3], boxes[:, 2] * boxes[:, 3]
    return shared / (np.minimum(area, areas) if of_smaller else area + areas - shared)


def suppress(
    boxes: np.ndarray, scores: np.ndarray, most: float, *, limit: int, of_smaller: bool = False
) -> list[int]:
    """Return the indices of up to `limit` best boxes that overlap no better one by over `most`.

    Examples
    --------
    >>> import numpy as np
    >>> boxes = np.array([[0, 0, 10, 10], [1, 0, 10, 10], [30, 0, 10, 10]])
    >>> suppress(boxes, np.array([1.0, 3.0, 2.0]), 0.3, limit=5)
    [1, 2]
    """
    left = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(left) and len(kept) < limit:
        best, rest = left[0], left[1:]
        kept.append(int(best))
        left = rest[overlap(boxes[best], boxes[rest], of_smaller=of_smaller) <= most]
    return kept
