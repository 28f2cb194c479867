import io
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io

import lightfield as lf

from .scenes import assert_shows, scene

VIEWS = scene(5, 7)


def save(path, **arrays):
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update(arrays)
    elif path.suffix == ".mat":
        scipy.io.savemat(path, arrays)
    elif path.suffix == ".npz":
        np.savez_compressed(path, **arrays)
    else:
        np.save(path, *arrays.values())
    return path


def arranged(axes):
    views, ours = (VIEWS, "uvyxc") if "c" in axes else (VIEWS[..., 1], "uvyx")
    return views.transpose([ours.index(axis) for axis in axes])


@pytest.mark.parametrize(
    ("name", "axes"),
    [
        *((name, "yxuvc") for name in ("a.mat", "a.npy", "a.npz", "a.h5")),
        *(("a.mat", axes) for axes in ("yxuv", "yxcuv", "uvyx")),
        *(("a.npy", axes) for axes in ("uvcyx", "cuvyx", "uvyxc")),
        *(("a.h5", axes) for axes in ("cxyvu", "cvuxy", "xyvu")),
    ],
)
def test_the_shape_gives_the_order_of_the_axes(tmp_path, caplog, name, axes):
    path = save(tmp_path / name, LF=arranged(axes))

    assert_shows(lf.load(path), VIEWS if "c" in axes else VIEWS[..., 1:2])
    assert lf.formats.describe(path) == {
        "kind": "field",
        "views": [5, 7],
        "width": 64,
        "height": 48,
    }
    assert (f"taken as {axes} " in caplog.text) != axes.startswith("uvyx")


def test_a_list_of_views_needs_its_grid(tmp_path):
    path = save(tmp_path / "a.npy", LF=VIEWS.reshape(35, 48, 64, 3))

    with pytest.raises(lf.InputError, match="--grid"):
        lf.load(path)
    assert_shows(lf.load(path, grid=(5, 7), views=3), VIEWS[1:4, 2:5])


def test_the_axes_can_be_given(tmp_path):
    path = save(tmp_path / "a.npy", LF=arranged("uyvxc"))

    assert_shows(lf.load(path, axes="uyvxc"), VIEWS)
    for wrong in ("uvyx", "uuyxc", "cuvyx"):
        with pytest.raises(lf.InputError, match=f"'{wrong}' does not describe"):
            lf.load(path, axes=wrong)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.h5"])
@pytest.mark.parametrize("dtype", ["u1", "i4", "f4", "f8"])
def test_levels_up_to_255_are_srgb_in_any_type(tmp_path, name, dtype):
    path = save(tmp_path / name, views=VIEWS.astype(dtype))

    assert_shows(lf.load(path), VIEWS)
    assert_shows(lf.load(path, views=1, region=(0, 0, 1, 1)), VIEWS[2:3, 3:4, :1, :1])


def test_floats_with_highlights_are_linear(tmp_path, caplog):
    views = VIEWS / np.float32(100)

    np.testing.assert_array_equal(lf.load(save(tmp_path / "a.npy", LF=views)).views, views)
    assert not caplog.text


def test_our_npy_files_are_exact_and_numpy_reads_them(tmp_path):
    field = lf.LightField(np.arange(40 * 40 * 2 * 3.0).reshape(40, 40, 2, 3))
    lf.save(field, tmp_path / "a.npy")

    np.testing.assert_array_equal(lf.load(tmp_path / "a.npy").views, field.views)
    for mode in (None, "r"):
        np.testing.assert_array_equal(np.load(tmp_path / "a.npy", mmap_mode=mode), field.views)


@pytest.mark.parametrize("name", ["a.mat", "a.npz", "a.h5"])
def test_of_several_arrays_the_user_chooses(tmp_path, name):
    path = save(tmp_path / name, noisy=VIEWS // 2, clean=VIEWS, depth=np.zeros(VIEWS.shape[:4]))

    with pytest.raises(lf.InputError, match=r"2 arrays.*--array"):
        lf.load(path)
    assert_shows(lf.load(path, array="clean"), VIEWS)


@pytest.mark.parametrize("name", ["a.npz", "a.h5"])
def test_a_networks_weights_are_no_light_field(tmp_path, name):
    path = save(tmp_path / name, kernel=np.zeros((3, 3, 64, 128)), bias=np.zeros(128))

    assert lf.formats.kind_of(path) is None


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_pickles_are_never_loaded(tmp_path, name):
    with pytest.raises(lf.InputError, match=name):
        lf.load(save(tmp_path / name, LF=np.empty((2, 2, 2, 2, 3), object)))


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.h5"])
def test_a_tiny_file_that_declares_gigabytes_is_refused(tmp_path, name):
    shape, header = (9, 9, 2000, 2000, 3), io.BytesIO()
    description = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, description)
    (tmp_path / "a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("LF.npy", header.getvalue())
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("LF", shape, "f4", chunks=True)

    with pytest.raises(lf.InputError, match=f"{name}: damaged"):
        lf.load(tmp_path / name)
