from .estimate import disparity_at, estimate_disparity
from .export import save_disparity
from .maps import DisparityMap
from .sharpness import sharpest_slice, slice_at

__all__ = [
    "DisparityMap",
    "disparity_at",
    "estimate_disparity",
    "save_disparity",
    "sharpest_slice",
    "slice_at",
]
