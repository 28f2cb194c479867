"""Writing a light field or a focal stack in the format that its name asks for."""

from pathlib import Path

from ..errors import InputError
from ..field import FocalStack, LightField
from ..files import PathLike
from . import arrays, eslf, hdf5, stacks, views
from .naming import SUFFIXES

_BY_SUFFIX = {suffix: form for form, suffix in reversed(SUFFIXES.items())} | {".hdf5": "h5"}


def save(field: LightField | FocalStack, path: PathLike, *, format: str | None = None) -> None:
    """Write a light field or a focal stack. It appears whole or not at all.

    Parameters
    ----------
    field : LightField or FocalStack
    path : path
        ``.h5`` is lossless. ``.npy`` keeps the samples alone. ``.mat`` (LFToolbox), ``.png``
        (ESLF) and a folder (no suffix) hold 16 bits, clipped to 0..1. A file of this name is
        replaced; a folder must be new, empty, or just as an earlier call left it.
    format : str, optional
        Overrides the suffix: "h5", "npy", "mat", "mat73", "eslf", or a folder in the style
        "views", "hci", "stanford" or "pleno". A stack can be "h5", "npy" or "views".
    """
    target = Path(path)
    form = format or ("views" if target.is_dir() else _BY_SUFFIX.get(target.suffix.lower()))
    if not isinstance(field, LightField | FocalStack):
        raise TypeError(f"save takes a LightField or a FocalStack, not {type(field).__name__}.")
    if form not in SUFFIXES:
        raise InputError(
            f"{format or target.suffix} is no light-field format; end the name in .h5, .mat, .npy "
            f"or .png, leave the suffix off for a folder, or choose from {', '.join(SUFFIXES)}.",
            path,
        )
    if form == "h5":
        hdf5.write_hdf5(field, target)
    elif form == "npy":
        arrays.write_npy(field, target)
    elif isinstance(field, FocalStack):
        if form != "views":
            raise InputError("a focal stack can be saved as .h5, .npy or a folder only.", path)
        stacks.write_slices(field, target)
    elif form in ("mat", "mat73"):
        arrays.write_mat(field, target, v73=form == "mat73")
    elif form == "eslf":
        eslf.write_eslf(field, target)
    else:
        views.write_views(field, target, style=form)
