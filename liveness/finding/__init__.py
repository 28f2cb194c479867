"""Where the faces in a picture are, and their eyes and noses."""

from .finder import FaceFinder, face_in_box, find_faces, shipped_finder
from .picture import Searchable, search_picture

__all__ = [
    "FaceFinder",
    "Searchable",
    "face_in_box",
    "find_faces",
    "search_picture",
    "shipped_finder",
]
