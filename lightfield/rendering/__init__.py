"""Pictures made from a light field: refocused slices, sheared views, sweeps."""

from .aperture import Aperture
from .focus import focal_stack, refocus, shear

__all__ = ["Aperture", "focal_stack", "refocus", "shear"]
