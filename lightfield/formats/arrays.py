"""MATLAB files as LFToolbox writes them, and NumPy arrays."""

from pathlib import Path

import h5py
import numpy as np

from ..field import FocalStack, LightField
from ..files import atomic
from .guards import central, reading
from .hdf5 import created, read_dataset
from .headers import holds_slices, peek_mat, peek_npy
from .notes import parse_notes, picture_notes
from .packing import pack, unpack

_NOTES = "LightfieldNotes"
_LARGEST_V5 = 2**31 - 2**20
_V73_HEADER = b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(116) + bytes(8) + b"\0\2IM"


def read_mat(path: Path, *, views: int | None = None) -> LightField:
    """Read the array ``LF`` of a version 5 or 7.3 file; a fourth channel is the weight."""
    with reading(path, "a MATLAB file"):
        name, _ = peek_mat(path)
        wanted = [name, "maxLum", _NOTES]
        if h5py.is_hdf5(path):
            with h5py.File(path, "r") as file:  # HDF5 shows MATLAB's axes in reverse.
                found = {key: read_dataset(file[key]).T for key in wanted if key in file}
        else:
            from scipy.io import loadmat

            found = loadmat(path, variable_names=wanted)
        samples, weights = unpack(found[name][central(found[name].shape, views)])
        if "maxLum" in found:
            samples *= found["maxLum"].item()
        metadata = parse_notes(found[_NOTES].tobytes())["metadata"] if _NOTES in found else {}
        return LightField(samples, weights, metadata)


def write_mat(field: LightField, path: Path, *, v73: bool = False) -> None:
    """Write ``LF`` as 16-bit samples and a weight, in version 7.3 if version 5 cannot hold it."""
    samples = np.empty((*field.shape[:4], field.shape[4] + 1), np.uint16, order="F")
    pack(field, samples)
    notes = np.frombuffer(picture_notes(field.metadata).encode(), np.uint8)[np.newaxis]
    arrays: dict[str, np.ndarray] = {"LF": samples, _NOTES: notes}
    with atomic(path, named=False) as draft:
        if v73 or samples.nbytes > _LARGEST_V5:
            with created(draft, userblock_size=512) as file:
                for name, array in arrays.items():
                    file[name] = array.T
                    file[name].attrs["MATLAB_class"] = np.bytes_(array.dtype.name)
            with draft.open("r+b") as stream:
                stream.write(_V73_HEADER)
        else:
            from scipy.io import savemat

            with draft.open("wb") as stream:
                savemat(stream, arrays)


def read_npy(path: Path, *, views: int | None = None) -> LightField | FocalStack:
    """Read the views of a light field, or the slices of a stack."""
    with reading(path, "a NumPy array of numbers"):
        array = peek_npy(path)
        if holds_slices(array.shape):
            return FocalStack(np.array(array))
        window = array[central(array.shape, views)]
        if window.dtype == np.float32 and window.shape[4:] in ((), (1,), (3,)):
            return LightField(np.array(window, order="C"))
        return LightField(*unpack(window))


def write_npy(scene: LightField | FocalStack, path: Path) -> None:
    """Write the float32 samples alone."""
    array = np.ascontiguousarray(scene)
    with atomic(path, named=False) as draft, draft.open("wb") as stream:
        # Unlike np.save, this reports a full disk as such.
        np.lib.format.write_array_header_1_0(
            stream, np.lib.format.header_data_from_array_1_0(array)
        )
        stream.write(array.data)
