"""The data that everything else passes around: light fields and focal stacks."""

from .cropping import Window, crop_metadata, crop_window
from .optics import Optics
from .scenes import FocalStack, LightField, Pictured

__all__ = [
    "FocalStack",
    "LightField",
    "Optics",
    "Pictured",
    "Window",
    "crop_metadata",
    "crop_window",
]
