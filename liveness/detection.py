"""From a light field or a focal stack to faces with verdicts."""

import functools
import os
from typing import Literal, Protocol, get_args

import lightfield as lf

from . import stacks, training
from .detector import KIND, LFHoGDetector
from .faces.face import Face
from .finding import find_faces
from .relief import Relief, field_relief, measure_parallax
from .storage import SHIPPED, ModelFile
from .verdicts import backed_by_depth, by_relief

Method = Literal["lfhog", "defocus", "combined"]
Source = lf.LightField | lf.FocalStack


class Judge(Protocol):
    """A model: anything that gives a face its verdict."""

    def judge(self, source: Source, face: Face, /) -> Face: ...


def detect(
    source: Source,
    *,
    method: Method | None = None,
    model: lf.files.PathLike | Judge | None = None,
) -> list[Face]:
    """Find the faces in a light field or a focal stack and tell live ones from pictures.

    Parameters
    ----------
    source : LightField or FocalStack
    method : {"lfhog", "defocus", "combined"}, optional
        Use that method alone. By default LFHoG and the relief test must agree. With the shipped
        models, no method calls a face live unless its depth was measured.
    model : path or model, optional
        What ``liveness train``, `liveness.train` or `LFHoGDetector.fit` made.

    Returns
    -------
    list of Face
        From left to right.
    """
    if not isinstance(source, Source):
        raise TypeError(
            f"detect needs a LightField or a FocalStack, not a {type(source).__name__}; "
            "open a file with lightfield.load, or wrap an array in lightfield.LightField."
        )
    judge = open_judge(method, model)
    if isinstance(judge, LFHoGDetector) and isinstance(source, lf.LightField):
        return judge.detect(source, agree=method is None)
    if isinstance(judge, LFHoGDetector):  # A stack has no views to take parallax from.
        return [by_relief(face, _relief(source, face)) for face in find_faces(source)]
    faces = [judge.judge(source, face) for face in find_faces(source)]
    if model is None:
        return [backed_by_depth(face, _relief(source, face)) for face in faces]
    return faces


def open_judge(
    method: Method | None, model: lf.files.PathLike | Judge | None
) -> Judge | LFHoGDetector:
    """Return the model that `detect` would use, or say why there is none."""
    if method not in (None, *get_args(Method)):
        raise ValueError(f"method is {method!r}; choose from {', '.join(get_args(Method))}.")
    if model is None:
        if method == "combined":
            raise lf.InputError(
                "no combined model is shipped, as colour texture belongs to one camera and room; "
                "make one with `liveness train` and give it as the model."
            )
        return _shipped_defocus() if method == "defocus" else LFHoGDetector()
    judge = _load(model) if isinstance(model, str | os.PathLike) else model
    own = getattr(judge, "method", "lfhog")
    if method not in (None, own):
        raise lf.InputError(
            f"the model is for the {own} method, not {method}; leave the method out."
        )
    return judge


def _load(path: lf.files.PathLike) -> Judge | LFHoGDetector:
    if ModelFile.load(path).kind == KIND:
        return LFHoGDetector.load(path)
    return training.load_model(path)


@functools.cache
def _shipped_defocus() -> Judge:
    return training.load_model(SHIPPED / "defocus.npz")


def _relief(source: Source, face: Face) -> Relief:
    if isinstance(source, lf.LightField):
        return field_relief(measure_parallax(source, face))
    return stacks.measure_relief(source, face)
