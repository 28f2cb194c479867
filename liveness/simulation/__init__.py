"""Labelled light fields of live heads and of attacks, made from portraits."""

from .capture import Conditions, capture, sensor
from .corpus import Corpus
from .heads import derive_head_shapes
from .portraits import Portrait, read_portrait
from .recipe import Recipe, read_recipe
from .scene import Camera, Figure, Scene, Truth, compose
from .sheets import ATTACKS

__all__ = [
    "ATTACKS",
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
