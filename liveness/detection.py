"""From a light field or a focal stack to faces with verdicts: find, measure, score, decide."""

import functools
import os
from dataclasses import replace
from typing import Any

import lightfield as lf

from .detector import LFHoGDetector, judge_windows
from .faces.face import Face
from .finding import find_faces
from .lfhog import scan_field
from .methods import METHODS
from .model import Model, load_model
from .presentation import Presentation, kind_of
from .storage import SHIPPED
from .verdict import NO_DEMAND

ModelLike = Any
"""A path, a `Model`, or a fitted `LFHoGDetector` or `DefocusClassifier`."""

_RELIEF_ALONE = Model("relief")
"""The default for a stack, which has no views for LFHoG to take parallax from."""


def detect(
    source: lf.LightField | lf.FocalStack,
    *,
    method: str | None = None,
    model: ModelLike | None = None,
) -> list[Face]:
    """Find the faces in a light field or a focal stack and tell live ones from pictures.

    Parameters
    ----------
    source : LightField or FocalStack
    method : {"lfhog", "paper", "defocus", "combined"}, optional
        Which shipped model to use; "combined" has none. By default "lfhog" for a light field, and
        the relief test alone for a stack. No shipped model calls a face live unless the relief
        test measured a head. "paper" is LFHoG as published: one scan finds and classes the faces.
    model : path or model, optional
        What ``liveness train`` or `liveness.train` made, or a fitted `LFHoGDetector` or
        `DefocusClassifier`.

    Returns
    -------
    list of Face
        From left to right. `liveness.verdict` has the rules that hold for every method and model.

    Raises
    ------
    InputError
        If the method or model cannot judge this kind of source.

    Examples
    --------
    >>> import numpy as np
    >>> import lightfield as lf
    >>> blank_wall = lf.LightField(np.ones((3, 3, 64, 64)))
    >>> detect(blank_wall)
    []
    """
    return examine_faces(source, open_model(method, model))[0]


def examine_faces(
    source: lf.LightField | lf.FocalStack, model: Model | None
) -> tuple[list[Face], list[Presentation]]:
    """Do as `detect`, and also return what was measured of each face."""
    if not isinstance(source, lf.LightField | lf.FocalStack):
        raise TypeError(
            f"detect needs a LightField or a FocalStack, not a {type(source).__name__}; "
            "open a file with lightfield.load, or wrap an array in lightfield.LightField."
        )
    if model is None:
        model = shipped_model("lfhog") if isinstance(source, lf.LightField) else _RELIEF_ALONE
    model.check_kind(kind_of(source))
    # The matrices are small: BLAS gains nothing from threads, and on a busy machine they wait.
    with lf.compiled.one_blas_thread():
        if model.method == "paper" and isinstance(source, lf.LightField):
            weights = model.classifiers["lfhog"].weights
            return judge_windows(source, scan_field(source, weights), model)
        faces = find_faces(source, **_pyramid_options(model))
        presentations = [Presentation(source, face, model.pair_options) for face in faces]
        return [model.judge_presentation(shown) for shown in presentations], presentations


def open_model(method: str | None, model: ModelLike | None) -> Model | None:
    """Return the model that the options of `detect` name, or None if they leave it open.

    Examples
    --------
    >>> open_model("lfhog", None).kinds
    ('field',)
    """
    if method is not None and method not in METHODS:
        raise ValueError(f"method is {method!r}; choose from {', '.join(METHODS)}.")
    if model is None:
        return None if method is None else shipped_model(method)
    opened = _as_model(model)
    if method not in (None, opened.method):
        raise lf.InputError(
            f"the model is for the {opened.method} method, not {method}; leave the method out."
        )
    return opened


@functools.cache
def shipped_model(method: str) -> Model:
    """Return the package's own model for a method."""
    if not METHODS[method].shipped:
        raise lf.InputError(
            f"no {method} model is shipped, as colour texture belongs to one camera and room; "
            "make one with `liveness train` and give it as the model."
        )
    return replace(load_model(SHIPPED / METHODS[method].shipped), method=method)


def _as_model(model: ModelLike) -> Model:
    if isinstance(model, Model):
        return model
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    if isinstance(model, LFHoGDetector):
        return model.to_model()
    from .defocus import DefocusClassifier  # Late, as it loads scikit-learn.

    if isinstance(model, DefocusClassifier):
        if not hasattr(model, "svm_"):
            raise ValueError("the DefocusClassifier has learned nothing yet; call fit first.")
        # Pairs show no relief, so a classifier that knows only pairs cannot ask for one.
        return Model("defocus", {"defocus": model}, {"defocus": 1.0}, demand=NO_DEMAND)
    raise TypeError(
        f"model is a {type(model).__name__}; give a model file, what liveness.train returned, "
        "or a fitted LFHoGDetector or DefocusClassifier."
    )


def _pyramid_options(model: Model) -> dict[str, Any]:
    """Return how finely to search for faces, where an `LFHoGDetector` has said so."""
    settings = model.classifiers["lfhog"].settings if "lfhog" in model.classifiers else {}
    return {name: settings[name] for name in ("scale_step", "stride") if name in settings}
