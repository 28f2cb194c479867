"""The shapes of the arrays in MATLAB and NumPy files, found without reading their samples."""

from pathlib import Path

import h5py
import numpy as np

from .guards import NoScene, check_size, reading


def peek_mat(path: Path) -> tuple[str, tuple[int, ...]]:
    """Return the name and shape of the light field in a MATLAB file, reading no samples."""
    with reading(path, "a MATLAB file"):
        if h5py.is_hdf5(path):
            with h5py.File(path, "r") as file:
                shapes = {key: getattr(item, "shape", ())[::-1] for key, item in file.items()}
        else:
            from scipy.io import whosmat

            shapes = {name: shape for name, shape, _ in whosmat(str(path))}
        fields = [name for name, shape in shapes.items() if len(shape) in (4, 5)]
        if "LF" not in fields and len(fields) != 1:
            raise NoScene(f"it has no array LF with 4 or 5 axes, only {', '.join(shapes)}.", path)
        name = "LF" if "LF" in fields else fields[0]
        check_size(shapes[name])
        return name, shapes[name]


def peek_npy(path: Path) -> np.ndarray:
    """Return the array of a NumPy file, mapped but not read."""
    with reading(path, "a NumPy array of numbers"):
        array = np.lib.format.open_memmap(path, mode="r")
        if array.ndim < 3 or (array.ndim == 3 and array.shape[2] <= 4):
            raise NoScene(f"its array has shape {array.shape}: neither views nor slices.")
        check_size(array.shape)
        return array


def holds_slices(shape: tuple[int, ...]) -> bool:
    """Tell the shape of a focal stack from that of a light field; no view is 1 or 3 pixels wide."""
    return len(shape) == 3 or (len(shape) == 4 and shape[3] in (1, 3))
