"""The relief test: whether a face has a whole head's depth, with the uncertainty of the answer.

`measure_parallax` turns the views around a face into evidence of depth at each pixel.
`field_relief` pools that into cells, and `fit_relief` judges cells from any source.
"""

from .cells import CELL, ON_FACE, X, Y, cell_sums
from .fields import field_relief
from .fit import fit_relief, head_template
from .parallax import Parallax, measure_parallax
from .result import Relief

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
