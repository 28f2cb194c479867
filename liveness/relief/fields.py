"""The relief test on a light field."""

from dataclasses import replace

import numpy as np

from .cells import CELL, ON_FACE, X, Y, blur_cells
from .fit import MISFIT_MM, fit_relief
from .parallax import Parallax
from .result import PAPER_ODDS, Relief

_FLATTEST_HEAD = 0.4
"""No head is this flat, against the mean one; a very flat one has 0.65."""
_SMALL_FACE = 130
_DARK_FACE = 0.04
_OUT_OF_FOCUS = 0.3
"""In pixels per view. A real camera's disparity wanders by a few per cent of its size."""
_WINDOW = CELL / 2
_FEATURE = 1.5
"""The radius of a nose or an eye socket, in cells. Errors of that size matter most."""

_SAME_VIEWS = "too little parallax: all views are the same picture"
_COMPRESSED = "the views were compressed, which can flatten a head; use the original file"
_MIRRORED = "rows and columns of views disagree about depth; check the order of the views"


def field_relief(parallax: Parallax) -> Relief:
    """Return the relief of the face whose parallax was measured.

    Examples
    --------
    >>> import numpy as np
    >>> import lightfield as lf
    >>> from liveness import Face
    >>> from liveness.relief import measure_parallax
    >>> wall = np.random.default_rng(0).random((160, 160))
    >>> views = [[wall[u : u + 150, v : v + 150] for v in range(5)] for u in range(5)]
    >>> parallax = measure_parallax(lf.LightField(views), Face.from_box((10, 10, 130, 130)))
    >>> field_relief(parallax).verdict
    'spoof'
    """
    if not parallax.has_depth:
        return Relief(0.0, np.inf, doubt=_SAME_VIEWS)
    moment, weight = parallax.densities(X, Y, _WINDOW) * CELL**2
    depth = moment / np.maximum(weight, 1e-30)
    both = weight.sum(axis=0, keepdims=True)
    mean_depth = moment.sum(axis=0) / np.maximum(both, 1e-30)
    relief = fit_relief(mean_depth, both / _excess_variance(depth, weight), parallax.face)

    if relief.verdict == "live" and _is_mirrored(parallax, depth, weight):
        return replace(relief, doubt=_MIRRORED)
    relief = replace(relief, is_paper=_is_paper(relief), advice=_advice(parallax) or relief.advice)
    if parallax.is_compressed and relief.verdict != "live":
        return replace(relief, doubt=_COMPRESSED)
    return relief


def _is_paper(relief: Relief) -> bool:
    """Whether the shape rules a head out. This needs depth in true millimetres, as parallax is."""
    if relief.wholeness is None:
        return False
    is_plane = relief.most_roundness < _FLATTEST_HEAD and relief.wholeness < 0
    return is_plane or relief.wholeness < PAPER_ODDS


def _excess_variance(depth: np.ndarray, weight: np.ndarray) -> float:
    """Return how many times the errors exceed what the weights say, at the size of a nose.

    Vertical and horizontal parallax measure the same depth, so their difference is all error,
    whatever the face's shape. It shows the moire and blocks that a pixel's own residual does not.
    """
    variance = (1 / np.maximum(weight, 1e-30)).sum(axis=0) + MISFIT_MM**2
    trust = ON_FACE / variance
    if not weight.any(axis=(1, 2)).all() or trust.sum() < 1e-20:
        return 1.0
    # Glasses lie across one axis more than the other, so single cells have a limited say.
    sigmas = np.clip((depth[0] - depth[1]) * np.sqrt(trust), -3, 3)
    observed = blur_cells(sigmas * np.sqrt(trust), _FEATURE) ** 2
    expected = trust / (4 * np.pi * _FEATURE**2)
    return max(float(observed.sum() / expected.sum()), 1.0)


def _is_mirrored(parallax: Parallax, depth: np.ndarray, weight: np.ndarray) -> bool:
    """A mirrored axis makes the face hollow, and its plane the opposite, along that axis."""
    if not weight.any(axis=(1, 2)).all():
        return False
    any_lens = 0.1 + 0.3 * abs(parallax.plane) + 30 * parallax.per_millimetre
    if abs(parallax.astigmatism) > any_lens:
        return True
    alone = (fit_relief(depth[[axis]], weight[[axis]], parallax.face) for axis in (0, 1))
    return any(relief.sigmas < -2 for relief in alone)


def _advice(parallax: Parallax) -> str:
    """Say what would make the measurement better, if something plainly would."""
    width = parallax.face.box[2]
    if width < _SMALL_FACE:
        return f"too small at {width:.0f} px; move closer or zoom in, to {_SMALL_FACE} px"
    if parallax.image[parallax.inner_face].mean() < _DARK_FACE:
        return "too dark; add light or expose for the face"
    if abs(parallax.plane) > _OUT_OF_FOCUS:
        return "too uncertain; focus on the face, move closer or add light"
    return ""
