"""Pages and pictures that show a verdict and its evidence."""

from .pages import render_page

__all__ = ["render_page"]
