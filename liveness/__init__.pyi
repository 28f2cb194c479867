from .defocus import DefocusClassifier
from .detection import detect
from .detector import LFHoGDetector
from .face import Face
from .finding import find_faces
from .pairs import DefocusPair, defocus_pair

__all__ = [
    "DefocusClassifier",
    "DefocusPair",
    "Face",
    "LFHoGDetector",
    "defocus_pair",
    "detect",
    "find_faces",
]
