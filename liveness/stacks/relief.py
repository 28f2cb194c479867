"""The relief test on a focal stack."""

from dataclasses import replace

import numpy as np

import lightfield as lf

from ..face import Face
from ..relief import Relief, fit_relief
from .depth import measure_depth

_LEAST_SWEEP = 0.15
"""How far the focus must pass the face on either side, as blur."""
_ONE_SIDED = "the focus does not pass through the face; add slices in front of it and behind it"
_UNORDERED = (
    "a head or a hollow face, since nothing tells near slices from far ones; "
    "include some background, or give the slices' disparities"
)
_NOT_A_HEAD = "the nose stands out, but the face is not round like a head; check the slices"
_FAINT = "too little change of focus over the face; move closer, open the aperture or add light"


def measure_relief(stack: lf.FocalStack, face: Face) -> Relief:
    """Return how much of a head's relief a face has, from the blur of a focal stack.

    The steps between slices may be unknown and uneven, and run either way. The amplitude is the
    relief of the nose and eye sockets against the roundness of the same face.
    """
    measured = measure_depth(stack, face)
    planes = measured.sweep.planes
    if min(-planes[0], planes[-1]) < _LEAST_SWEEP:
        return Relief(0.0, np.inf, doubt=_ONE_SIDED)

    roundness, nearer = measured.evidence.head.roundness, measured.nearer
    unit = np.copysign(measured.per_millimetre, nearer or roundness)
    depth, weight = measured.evidence.on_face
    relief = replace(fit_relief(depth[None] / unit, weight[None] * unit**2, face), advice=_FAINT)
    if relief.verdict == "live" and roundness / unit < relief.amplitude / 2:
        return replace(relief, doubt=_NOT_A_HEAD)
    if relief.verdict == "live" and not nearer:
        return replace(relief, doubt=_UNORDERED)
    return relief
