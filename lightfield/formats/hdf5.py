"""The package's own lossless format.

The root has the attributes ``format`` ("lightfield" or "focalstack") and ``version``, and a
JSON string ``metadata``. A light field has the datasets ``views`` and ``weights`` (one for each
view, or for each pixel); a stack has ``images`` and, if they are known, ``disparities``.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..errors import InputError
from ..field import FocalStack, LightField
from ..files import atomic
from .guards import NoScene, central, check_size, reading
from .notes import VERSION, check_version, to_json


def write_hdf5(scene: LightField | FocalStack, path: Path) -> None:
    """Write a light field or a stack, uncompressed, so that it takes no longer than a copy."""
    if isinstance(scene, FocalStack):
        form, arrays = "focalstack", {"images": scene.images, "disparities": scene.disparities}
    else:
        per_pixel = any(scene.weights.strides[2:])
        weights = scene.weights if per_pixel else scene.weights[:, :, 0, 0]
        form, arrays = "lightfield", {"views": scene.views, "weights": weights}
    metadata = to_json(scene.metadata)
    with atomic(path, named=False) as draft, created(draft) as file:
        for name, array in arrays.items():
            if array is not None:
                file[name] = array
        file["metadata"] = metadata
        file.attrs.update(format=form, version=VERSION)


def read_hdf5(path: Path, *, views: int | None = None) -> LightField | FocalStack:
    """Read a file of `write_hdf5`, or another program's whose one 5D dataset holds the views."""
    with reading(path, "an HDF5 file"), h5py.File(path, "r") as file:
        form, samples, metadata = _contents(file)
        if form == "focalstack":
            planes = read_dataset(file["disparities"]) if "disparities" in file else None
            return FocalStack(read_dataset(samples), planes, metadata)
        window = central(samples.shape, views)
        weights = read_dataset(file["weights"], window) if form else None
        return LightField(read_dataset(samples, window), weights, metadata)


def peek_hdf5(path: Path) -> tuple[bool, tuple[int, ...], dict[str, Any]]:
    """Return whether a file holds a stack, its shape and its metadata, reading no samples."""
    with reading(path, "an HDF5 file"), h5py.File(path, "r") as file:
        form, samples, metadata = _contents(file)
        return form == "focalstack", samples.shape, metadata


def read_dataset(dataset: h5py.Dataset, window: tuple[slice, ...] = ()) -> np.ndarray:
    """Read a dataset whose samples lie in its own file."""
    check_size(dataset.shape)
    if dataset.external or dataset.is_virtual:
        raise InputError(f"its dataset {dataset.name} refers to other files.")
    return np.asarray(dataset[window])


def _contents(file: h5py.File) -> tuple[str | None, h5py.Dataset, dict[str, Any]]:
    form = file.attrs.get("format")
    if form in ("lightfield", "focalstack"):
        check_version(file.attrs["version"])
        samples = file["views" if form == "lightfield" else "images"]
        return form, samples, json.loads(file["metadata"][()])
    found = [item for item in file.values() if getattr(item, "ndim", 0) == 5]
    if len(found) != 1:
        raise NoScene(f"it has {len(found)} datasets with five axes; a light field needs one.")
    return None, found[0], {}


@contextmanager
def created(path: Path, **options: Any) -> Iterator[h5py.File]:
    """Open a new file through Python, so that a full disk raises a plain OSError."""
    with path.open("w+b") as stream, h5py.File(stream, "w", **options) as file:
        yield file
