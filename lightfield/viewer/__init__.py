"""A self-contained page on which to refocus a picture and look around it."""

from .page import write_page

__all__ = ["write_page"]
