"""Light-field histograms of gradients (Ji, Zhu and Wang), for one face or a whole pyramid."""

from .descriptor import Layout, describe, gradients, histograms, scan
from .onepass import scan_field
from .pyramid import overlap, scan_pyramid, suppress
from .windows import DepthGradient, Variant, describe_face, describe_planes, face_window, perceptual

__all__ = [
    "DepthGradient",
    "Layout",
    "Variant",
    "describe",
    "describe_face",
    "describe_planes",
    "face_window",
    "gradients",
    "histograms",
    "overlap",
    "perceptual",
    "scan",
    "scan_field",
    "scan_pyramid",
    "suppress",
]
