"""Faces in focal stacks: depth from focus, whatever the steps between the slices."""

from .depth import StackDepth, measure_depth, nose_slice
from .relief import measure_relief, stack_relief
from .shape import NOSE_TO_EAR_MM, DepthEvidence
from .tracking import track

__all__ = [
    "NOSE_TO_EAR_MM",
    "DepthEvidence",
    "StackDepth",
    "measure_depth",
    "measure_relief",
    "nose_slice",
    "stack_relief",
    "track",
]
