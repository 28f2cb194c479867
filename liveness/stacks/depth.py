"""Depth from focus, far finer than the step between slices.

A slice at plane ``t`` blurs a point at plane ``d`` with variance ``(t - d)^2``. Against the face
as a whole, that point so changes by ``-t d`` times the picture's Laplacian. The change is odd in
``t``, while texture, compression and interpolation act alike on both sides of the focus.
"""

from dataclasses import dataclass

import cv2
import numpy as np

import lightfield as lf

from ..face import Face
from ..head import FACE_MM
from ..relief import X, Y
from .shape import DepthEvidence
from .sweep import EYE_DISTANCE, EYE_ROW, RINGS, SIZE, Sweep, follow_focus, frequencies

_BAND = 0.04, 0.22
"""The frequencies that count, in cycles a pixel."""
_REACH = 1.7
"""The largest blur, in radians of a wave's phase, under which any aperture is like a Gaussian."""
_NOISE_AREA = 10.0
"""Over how many pixels the noise in that band is correlated."""
_LEAST_BLUR = 1e-3
"""The blur that a millimetre makes on a 150 px face through about half a Lytro's aperture."""
_BEHIND_MM = 190.0
"""Whatever is this far from the nose is no part of the head."""


@dataclass(frozen=True)
class StackDepth:
    """The depth over a face, in the unit of the sweep's planes."""

    sweep: Sweep
    evidence: DepthEvidence
    ordered: bool
    """Whether the stack itself says that larger planes are nearer."""

    @property
    def per_millimetre(self) -> float:
        """The depth of a millimetre, taking the face for a head, on a camera worth using.

        A stack does not tell its aperture, and Lytro's own are enlarged beyond their detail.
        """
        least = _LEAST_BLUR * min(self.evidence.face.box[2], 200) / FACE_MM
        return max(abs(self.evidence.head.roundness), least)

    @property
    def nearer(self) -> int:
        """1 if larger planes are nearer, -1 if they are farther, 0 if nothing tells.

        Without disparities, a head is the mirror image of a hollow face in the reverse order.
        What surrounds the head and is far from its plane can only be behind it.
        """
        if self.ordered:
            return 1
        evidence, head = self.evidence, self.evidence.head
        depth, weight = evidence.cells(evidence.x / 2, (evidence.y - 0.4) / 2 + 0.4)
        offset = depth - head.nose - 2 * (head.slope[0] * X + head.slope[1] * (Y - 0.4))
        margin = np.abs(offset) - _BEHIND_MM * self.per_millimetre
        apart = (margin * np.sqrt(weight) > 3) & (np.hypot(X / 0.55, (Y - 0.4) / 0.65) > 1)
        below, above = (apart & (offset < 0)).sum(), (apart & (offset > 0)).sum()
        return int(below > 3 * above + 4) - int(above > 3 * below + 4)

    def slice_at(self, plane: float) -> int:
        """Return the index in the stack of the slice that is focused nearest to a plane."""
        return int(self.sweep.slices[np.abs(self.sweep.planes - plane).argmin()])


def measure_depth(stack: lf.FocalStack, face: Face) -> StackDepth:
    """Find how focus passes over a face, and from that the depth of each of its pixels."""
    sweep = follow_focus(stack, face)
    return StackDepth(sweep, _weigh_focus(sweep, face), stack.disparities is not None)


def nose_slice(stack: lf.FocalStack, face: Face) -> int:
    """Return the index of the slice that is focused on a face's nose.

    That need not be the sharpest: bilinear refocusing spares the middle slice its blur.
    """
    depth = measure_depth(stack, face)
    return depth.slice_at(depth.evidence.head.nose)


def _weigh_focus(sweep: Sweep, face: Face) -> DepthEvidence:
    """Return the evidence about the plane of each pixel of a sweep's crop."""
    spectra = np.stack([cv2.dct(crop) for crop in sweep.crops])
    change, response = (_combine(spectra, weights) for weights in _slice_weights(sweep))

    # Noise is whatever a local depth leaves unexplained: it holds compression and moire too.
    floor = (1e-5 * np.abs(sweep.crops[:, SIZE // 2]).mean()) ** 2 + 1e-30
    local = _smooth(change * response, 3) / (_smooth(response**2, 3) + floor)
    noise = np.sqrt(_NOISE_AREA * (_smooth((change - local * response) ** 2, 4) + floor))
    y, x = np.indices(change.shape, np.float32)
    x, y = (x - (SIZE - 1) / 2) / EYE_DISTANCE, (y - EYE_ROW) / EYE_DISTANCE
    change, response = (term * sweep.inside / noise for term in (change, response))
    return DepthEvidence(face, x, y, change * response, response**2)


def _slice_weights(sweep: Sweep) -> tuple[np.ndarray, np.ndarray]:
    """Return filters for the odd change, and for the change that a unit of depth would make.

    Each slice counts at the frequencies that its blur has left, so any steps will do.
    """
    wave, planes, transfer = 2 * np.pi * RINGS, sweep.planes[:, None], sweep.transfer
    trust = np.exp(-((wave * planes / _REACH) ** 6)) * transfer
    mean = trust / ((trust * transfer).sum(axis=0) + 1e-6)
    # These weights cancel whatever the whole face does from slice to slice: gain, and any blur.
    odd = trust * (planes - (mean * transfer * planes).sum(axis=0))
    passed = np.exp(-((RINGS / _BAND[1]) ** 4)) * (1 - np.exp(-((RINGS / _BAND[0]) ** 4)))
    odd *= passed / (np.linalg.norm(odd, axis=0) + 0.02)
    return odd, mean * wave**2 * (odd * transfer * planes).sum(axis=0)


def _combine(spectra: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the sum of the slices, each filtered by its own weights at `RINGS`."""
    fine = np.linspace(0, 0.75, 769)
    index = np.rint(frequencies(SIZE) / fine[1]).astype(np.intp)
    total = np.zeros((SIZE, SIZE), np.float32)
    for spectrum, row in zip(spectra, weights, strict=True):
        if np.abs(row).max() > 1e-6:
            total += (
                spectrum
                * np.interp(fine, np.r_[0, RINGS], np.r_[0, row], right=0).astype(np.float32)[index]
            )
    return cv2.idct(total)


def _smooth(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)
