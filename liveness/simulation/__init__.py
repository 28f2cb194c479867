"""Labelled light fields of live heads and of attacks, made from portraits."""

from .attacks import ATTACKS, HELD_OUT_ATTACKS
from .camera import Camera
from .capture import Conditions, capture, sensor
from .corpus import Corpus
from .figures import Figure, Truth
from .head_model import derive_head_shapes
from .heads import HEADS, HELD_OUT_HEADS
from .portraits import Portrait, read_portrait
from .recipe import Recipe, read_recipe
from .scene import Scene, compose

__all__ = [
    "ATTACKS",
    "HEADS",
    "HELD_OUT_ATTACKS",
    "HELD_OUT_HEADS",
    "Camera",
    "Conditions",
    "Corpus",
    "Figure",
    "Portrait",
    "Recipe",
    "Scene",
    "Truth",
    "capture",
    "compose",
    "derive_head_shapes",
    "read_portrait",
    "read_recipe",
    "sensor",
]
