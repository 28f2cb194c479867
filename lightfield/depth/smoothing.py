"""Regularisation that stops at the picture's edges."""

import cv2
import numpy as np

from ..compiled import in_bands, kernel
from .tuning import P

F = np.float32


@kernel
def _scan(start, stop, totals, cost, links, small, large):
    """Add the least cost of any path that reaches each pixel from above, and from below."""
    count, rows, _ = cost.shape
    width = stop - start
    paths = np.empty((2, count + 2, width), F)
    least, floor = np.empty(width, F), np.empty(width, F)
    for upward in range(2):
        paths[:] = 0
        least[:] = 0
        for step in range(rows):
            y = rows - 1 - step if upward else step
            before, after = paths[step % 2], paths[1 - step % 2]
            link = links[y + upward, start:stop]
            for i in range(width):
                floor[i], least[i] = least[i], np.inf
                before[0, i] = before[count + 1, i] = np.inf
            for k in range(count):
                own, total = cost[k, y, start:stop], totals[k, y, start:stop]
                lower, same, higher, path = before[k], before[k + 1], before[k + 2], after[k + 1]
                for i in range(width):
                    slope = min(lower[i], higher[i]) + small * link[i]
                    value = own[i] + min(same[i], slope, floor[i] + large * link[i]) - floor[i]
                    path[i] = value
                    total[i] += value
                    least[i] = min(least[i], value)


def links(guide, noise):
    """Return how strongly each pixel is tied to the one above it, with a last row of zeros."""
    change = np.abs(np.diff(guide, axis=0)).mean(axis=2)
    return np.pad(
        P.floor + (1 - P.floor) * np.exp(-change / (P.edge + P.en * noise)), ((1, 1), (0, 0))
    )


def aggregate(cost, guide, noise):
    count, rows, cols = cost.shape
    turned = np.array([cv2.transpose(c) for c in cost])
    totals = np.zeros_like(turned)
    in_bands(
        _scan,
        rows,
        totals,
        turned,
        np.ascontiguousarray(links(guide.swapaxes(0, 1), noise)),
        F(P.p1),
        F(P.p2),
    )
    totals = np.array([cv2.transpose(c) for c in totals])
    in_bands(_scan, cols, totals, cost, links(guide, noise), F(P.p1), F(P.p2))
    return totals


@kernel
def trim(start, stop, out, disparity, rim, colour, jump, share, weak, distinct):
    rows, cols, channels = colour.shape
    front, back = np.empty(channels, F), np.empty(channels, F)
    for y in range(start, stop):
        for x in range(cols):
            if not rim[y, x]:
                continue
            d = disparity[y, x]
            front[:] = 0
            back[:] = 0
            fronts, backs, closest, behind, spread = 0.0, 0.0, np.inf, d, 0.0
            for i in range(max(y - 2, 0), min(y + 3, rows)):
                for j in range(max(x - 2, 0), min(x + 3, cols)):
                    gap = (i - y) ** 2 + (j - x) ** 2
                    w = 1 / (1 + gap)
                    if disparity[i, j] < d - jump:
                        backs += w
                        unlike = 0.0
                        for c in range(channels):
                            back[c] += w * colour[i, j, c]
                            spread += w * colour[i, j, c] ** 2
                            unlike += abs(colour[i, j, c] - colour[y, x, c])
                        if gap <= 2 and unlike < closest:
                            closest, behind = unlike, disparity[i, j]
                    elif disparity[i, j] < d + jump:
                        w *= weak if rim[i, j] else 1
                        fronts += w
                        for c in range(channels):
                            front[c] += w * colour[i, j, c]
            along, span = 0.0, 0.0
            spread /= backs
            for c in range(channels):
                change = front[c] / fronts - back[c] / backs
                along += (colour[y, x, c] - back[c] / backs) * change
                span += change * change
                spread -= (back[c] / backs) ** 2
            if along < share * span and span > distinct * spread:
                out[y, x] = behind


def trimmed(d, colour):
    rim = (
        d
        - cv2.erode(
            d,
            np.ones((3, 3), "u1") if P.rim8 else cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)),
        )
        > P.tj * 1.001
    )
    out = d.copy()
    in_bands(
        trim,
        len(d),
        out,
        d,
        rim,
        colour,
        float(P.tj),
        float(P.share),
        float(P.weak),
        float(P.distinct),
    )
    return out
