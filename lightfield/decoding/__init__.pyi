from .calibration import Calibration
from .decoder import decode, lenslet_image
from .discovery import Choice, WhiteImages
from .fitting import fit_grid
from .grid import LensletGrid
from .samples import SensorSamples, sensor_samples
from .sensor import SimulatedCamera

__all__ = [
    "Calibration",
    "Choice",
    "LensletGrid",
    "SensorSamples",
    "SimulatedCamera",
    "WhiteImages",
    "decode",
    "fit_grid",
    "lenslet_image",
    "sensor_samples",
]
