from .development import develop
from .negative import Negative, prepare
from .saving import save_depth_map, save_photo
from .series import anaglyph, focus_frames, parallax_frames, stereo_pair

__all__ = [
    "Negative",
    "anaglyph",
    "develop",
    "focus_frames",
    "parallax_frames",
    "prepare",
    "save_depth_map",
    "save_photo",
    "stereo_pair",
]
