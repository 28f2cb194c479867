from . import defocus, lfhog, relief, simulation, stacks, training
from .defocus import DefocusClassifier
from .detection import detect
from .detector import LFHoGDetector
from .faces.face import Face
from .finding import find_faces
from .pairs import DefocusPair, defocus_pair
from .training import evaluate, train

__all__ = [
    "DefocusClassifier",
    "DefocusPair",
    "Face",
    "LFHoGDetector",
    "defocus",
    "defocus_pair",
    "detect",
    "evaluate",
    "find_faces",
    "lfhog",
    "relief",
    "simulation",
    "stacks",
    "train",
    "training",
]
