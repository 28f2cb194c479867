from . import defocus, lfhog, relief, simulation, stacks, training
from .defocus import DefocusClassifier
from .detection import detect
from .detector import LFHoGDetector
from .faces.face import Face
from .finding import find_faces
from .model import Model, load_model
from .pairs import DefocusPair, defocus_pair
from .training import evaluate, train

__all__ = [
    "DefocusClassifier",
    "DefocusPair",
    "Face",
    "LFHoGDetector",
    "Model",
    "defocus",
    "defocus_pair",
    "detect",
    "evaluate",
    "find_faces",
    "lfhog",
    "load_model",
    "relief",
    "simulation",
    "stacks",
    "train",
    "training",
]
