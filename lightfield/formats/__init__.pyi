from .exports import export_lenslet, export_thumbnail
from .images import data_uri, encode_image, image_uri, read_image, write_image
from .interop import from_plenpy, to_plenpy
from .kinds import describe, kind_of
from .loading import load, load_any, load_stack
from .saving import save

__all__ = [
    "data_uri",
    "describe",
    "encode_image",
    "export_lenslet",
    "export_thumbnail",
    "from_plenpy",
    "image_uri",
    "kind_of",
    "load",
    "load_any",
    "load_stack",
    "read_image",
    "save",
    "to_plenpy",
    "write_image",
]
