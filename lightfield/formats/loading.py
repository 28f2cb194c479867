"""Opening any input as a light field or a focal stack."""

from pathlib import Path
from typing import Any

from .. import decoding, lytro
from ..errors import InputError
from ..field import FocalStack, LightField
from ..files import PathLike
from . import arrays, eslf, hdf5, stacks
from .guards import reading
from .images import read_stored
from .kinds import HDF5_SUFFIXES, VIDEO_SUFFIXES, is_lytro, is_marked_eslf, kind_of
from .naming import IMAGE_SUFFIXES
from .views import read_views, reordered


def load(
    path: PathLike,
    calibration: Any = None,
    *,
    views: int | None = None,
    tile: int | None = None,
    bayer: str | None = None,
    view_order: str = "auto",
) -> LightField:
    """Open any light field, decoding it if it is a camera's file.

    Parameters
    ----------
    path : path
        A Lytro file, a bare lenslet image, a folder of views, an ESLF picture, or an ``.h5``,
        ``.mat`` or ``.npy`` file.
    calibration : path or Calibration, optional
        The white images for a camera's file, as `decode` takes them.
    views : int, optional
        Keep only this many views a side, from the middle.
    tile : int, optional
        The tile size of an ESLF picture, where the picture does not show it.
    bayer : {"RGGB", "GRBG", "GBRG", "BGGR"}, optional
        The colour filter of a bare lenslet image that has not been demosaiced.
    view_order : str
        "auto" corrects a folder whose names parallax plainly contradicts, and "stored" never
        does. Otherwise any of "transpose", "flip-rows" and "flip-columns", with commas between.

    Raises
    ------
    InputError
        If the input is missing, damaged, or no light field.
    """
    scene = _read(Path(path), calibration, views, tile, bayer, view_order)
    if isinstance(scene, FocalStack):
        raise InputError("it holds a focal stack, not a light field; load_stack opens it.", path)
    return scene


def load_stack(path: PathLike) -> FocalStack:
    """Open a focal stack.

    Parameters
    ----------
    path : path
        A folder of slices, in the natural order of their names; a video of a focus sweep, of
        which at most 64 evenly spaced frames are kept; a Lytro stack or depth file; or an ``.h5``
        or ``.npy`` file.
    """
    source = Path(path)
    if source.is_dir():
        return stacks.read_slices(source)
    kind = _kind(source)
    if kind in ("field", "picture"):
        raise InputError("it holds a light field; open it with load, then call focal_stack.", path)
    if kind == "image":
        raise InputError("one picture is no focal stack; give the folder of the slices.", path)
    scene = load_any(source)
    if not isinstance(scene, FocalStack):
        raise InputError("it holds no focal stack.", path)
    return scene


def load_any(
    path: PathLike,
    calibration: Any = None,
    *,
    stack: bool = False,
    views: int | None = None,
    tile: int | None = None,
    bayer: str | None = None,
    view_order: str = "auto",
) -> LightField | FocalStack:
    """Open an input as whichever it is. `stack` says that a folder holds slices, not views.

    The other options are those of `load`.
    """
    source = Path(path)
    kind = _kind(source, stack)
    if source.is_dir() and (kind == "stack" or (stack and kind is None)):
        return stacks.read_slices(source)
    if is_lytro(source) and kind in ("stack", "depth"):
        return lytro.read_stack(source)
    return _read(source, calibration, views, tile, bayer, view_order)


def _kind(path: Path, stack: bool = False) -> str | None:
    with reading(path, "a light field"):
        path.stat()
        return kind_of(path, stack=stack)


def _read(
    path: Path, calibration: Any, views: int | None, tile: int | None, bayer: str | None, order: str
) -> LightField | FocalStack:
    suffix = path.suffix.lower()
    scene: LightField | FocalStack
    if path.is_dir():
        scene = read_views(path, order=order, views=views)
    elif suffix in HDF5_SUFFIXES:
        scene = hdf5.read_hdf5(path, views=views)
    elif suffix == ".mat":
        scene = arrays.read_mat(path, views=views)
    elif suffix == ".npy":
        scene = arrays.read_npy(path, views=views)
    elif suffix in VIDEO_SUFFIXES:
        scene = stacks.read_video(path)
    elif suffix in IMAGE_SUFFIXES:
        scene = _read_picture(path, calibration, views, tile, bayer)
    else:
        scene = decoding.decode(lytro.read_raw(path), calibration, views)
    if isinstance(scene, FocalStack) or order in ("auto", "stored"):
        return scene
    metadata = scene.metadata | {"view_order": order}
    return LightField(reordered(scene.views, order), reordered(scene.weights, order), metadata)


def _read_picture(
    path: Path, calibration: Any, views: int | None, tile: int | None, bayer: str | None
) -> LightField:
    """Read one picture as ESLF tiles, or else as a camera's lenslet image."""
    is_known = tile is not None or is_marked_eslf(path)
    if is_known or (calibration is None and bayer is None):
        image = read_stored(path)
        if is_known or eslf.shows_tiles(image, path):
            return eslf.read_eslf(image, path, tile=tile, views=views)
    try:
        return decoding.decode(lytro.read_lenslet(path, bayer=bayer), calibration, views)
    except InputError as error:
        hint = " An ordinary photograph is no light field; for an ESLF picture, give --tile."
        raise InputError(error.cause + hint * (calibration is None), error.path or path) from None
