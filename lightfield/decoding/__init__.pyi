from .calibration import Calibration
from .decoder import decode, lenslet_image
from .discovery import Choice, WhiteImages
from .fitting import fit_grid
from .grid import LensletGrid
from .sensor import SimulatedCamera

__all__ = [
    "Calibration",
    "Choice",
    "LensletGrid",
    "SimulatedCamera",
    "WhiteImages",
    "decode",
    "fit_grid",
    "lenslet_image",
]
