from .container import Container, write_container
from .image import RawImage
from .lenslets import read_lenslet
from .metadata import Capture
from .raw import read_raw, write_raw
from .stacks import read_depth, read_disparity, read_parallax, read_stack
from .summary import describe, kind_of, thumbnail

__all__ = [
    "Capture",
    "Container",
    "RawImage",
    "describe",
    "kind_of",
    "read_depth",
    "read_disparity",
    "read_lenslet",
    "read_parallax",
    "read_raw",
    "read_stack",
    "thumbnail",
    "write_container",
    "write_raw",
]
