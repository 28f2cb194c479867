from .alpha import refocus_alpha
from .animation import save_animation
from .aperture import Aperture
from .focus import epipolar_image, focal_stack, refocus, shear, tilted_plane
from .sharp import all_in_focus
from .subject import find_subject
from .sweeps import focus_sweep, parallax_sweep
from .viewpoint import render_view

__all__ = [
    "Aperture",
    "all_in_focus",
    "epipolar_image",
    "find_subject",
    "focal_stack",
    "focus_sweep",
    "parallax_sweep",
    "refocus",
    "refocus_alpha",
    "render_view",
    "save_animation",
    "shear",
    "tilted_plane",
]
