"""Self-contained pages on which to refocus a picture and look around it, and galleries of them."""

from .page import write_page

__all__ = ["write_page"]
