"""The relief test: whether a face has a head's depth, with the uncertainty of the answer."""

from .fields import field_relief
from .fit import CELL, ON_FACE, Relief, X, Y, cell_sums, fit_relief, head_template
from .parallax import Parallax, measure_parallax

__all__ = [
    "CELL",
    "ON_FACE",
    "Parallax",
    "Relief",
    "X",
    "Y",
    "cell_sums",
    "field_relief",
    "fit_relief",
    "head_template",
    "measure_parallax",
]
