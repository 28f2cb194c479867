"""Writing a light field or a focal stack in the format that its name asks for."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..field import FocalStack, LightField
from ..files import PathLike
from .table import FORMATS, SUFFIXES, Format, format_of

_ROUNDING = 2**-12  # Less overshoot than this is no loss worth a message.


def save(field: LightField | FocalStack, path: PathLike, *, format: str | None = None) -> None:
    """Write a light field or a focal stack. It appears whole or not at all.

    Parameters
    ----------
    field : LightField or FocalStack
    path : path
        ``.h5`` is lossless, and ``.npy`` keeps the samples exactly. ``.mat`` (LFToolbox) holds 16
        bits and a scale. ``.png`` (ESLF) and a folder (no suffix) hold 16 bits up to white; a
        warning says how much was brighter. A file of this name is replaced; a folder must be new,
        empty, or just as an earlier call left it.
    format : str, optional
        Overrides the suffix: "h5", "compact" (HDF5 at a third of the size), "npy", "mat", "mat73",
        "eslf", or a folder in the style "views", "hci", "stanford" or "pleno". A stack can be
        "h5", "compact", "npy" or "views".

    Examples
    --------
    >>> import tempfile
    >>> import lightfield as lf
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     lf.save(lf.LightField(np.zeros((3, 3, 8, 8))), f"{folder}/scene.h5")
    ...     lf.load(f"{folder}/scene.h5")
    <LightField: 3 x 3 views of 8 x 8 x 1>
    """
    if not isinstance(field, LightField | FocalStack):
        raise TypeError(f"save takes a LightField or a FocalStack, not {type(field).__name__}.")
    target = Path(path)
    chosen = _format_to_write(target, format)
    if isinstance(field, FocalStack) and not chosen.holds_stacks:
        raise InputError("a focal stack can be saved as .h5, .npy or a folder only.", path)
    chosen.write(field, target)
    _report_clipping(np.asarray(field), chosen, target)


def stored_size(shape: Sequence[int], format: str) -> int:
    """Return about how many bytes a light field of `shape` takes in `format`, with its weights.

    Examples
    --------
    >>> stored_size((13, 13, 434, 625, 3), "npy") // 10**6
    550
    """
    *counts, channels = shape
    row = FORMATS[format]
    if row.has_weight_channel:
        channels += 1
    return math.ceil(math.prod(counts) * channels * (row.sample_bytes or 0))


def _format_to_write(target: Path, name: str | None) -> Format:
    suffix = target.suffix.lower()
    if name is None and (target.is_dir() or not suffix):
        name = "views"
    elif name is None and suffix in (*SUFFIXES.values(), ".hdf5"):
        name = format_of(target).name
    if name not in SUFFIXES:
        raise InputError(
            f"{name or target.suffix} is no light-field format; end the name in .h5, .mat, .npy "
            f"or .png, leave the suffix off for a folder, or choose from {', '.join(SUFFIXES)}.",
            target,
        )
    return FORMATS[name]


def _report_clipping(samples: np.ndarray, format: Format, target: Path) -> None:
    limit = format.brightest + _ROUNDING
    if math.isinf(limit) or (brightest := samples.max()) <= limit:
        return
    clipped = sum(np.count_nonzero(part > limit) for part in samples)
    logging.getLogger(__name__).warning(
        "%s: %.3g %% of the samples were brighter than white, up to %.3g times, and were "
        "clipped; .h5, .npy and .mat keep them.",
        target.name,
        100 * clipped / samples.size,
        brightest,
    )
