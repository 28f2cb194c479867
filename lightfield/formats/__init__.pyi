from .exports import (
    data_uri,
    encode_image,
    export_lenslet,
    export_thumbnail,
    image_uri,
    read_image,
    write_image,
)
from .interop import from_plenpy, to_plenpy
from .kinds import describe, is_lytro, kind_of, members, stacks_in
from .loading import load, load_any, load_stack, load_undecoded
from .naming import is_hidden, natural_order
from .notes import to_json
from .saving import save, stored_size
from .table import SUFFIXES

__all__ = [
    "SUFFIXES",
    "data_uri",
    "describe",
    "encode_image",
    "export_lenslet",
    "export_thumbnail",
    "from_plenpy",
    "image_uri",
    "is_hidden",
    "is_lytro",
    "kind_of",
    "load",
    "load_any",
    "load_stack",
    "load_undecoded",
    "members",
    "natural_order",
    "read_image",
    "save",
    "stacks_in",
    "stored_size",
    "to_json",
    "to_plenpy",
    "write_image",
]
