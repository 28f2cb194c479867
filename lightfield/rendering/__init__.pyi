from .alpha import refocus_alpha
from .aperture import Aperture
from .focus import epipolar_image, focal_stack, refocus, shear, tilted_plane
from .sharp import all_in_focus
from .sweeps import focus_sweep, parallax_sweep, save_animation

__all__ = [
    "Aperture",
    "all_in_focus",
    "epipolar_image",
    "focal_stack",
    "focus_sweep",
    "parallax_sweep",
    "refocus",
    "refocus_alpha",
    "save_animation",
    "shear",
    "tilted_plane",
]
