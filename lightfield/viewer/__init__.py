"""Self-contained pages on which to refocus a picture and look around it, and galleries of them."""

from .gallery import add_to_gallery, gallery_sources, write_index
from .page import write_page

__all__ = ["add_to_gallery", "gallery_sources", "write_index", "write_page"]
