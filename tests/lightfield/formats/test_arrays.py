import h5py
import numpy as np
import pytest
import scipy.io

import lightfield as lf

SAMPLES = np.random.default_rng(0).integers(65535, size=(3, 5, 6, 7, 4), dtype=np.uint16)


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_toolbox_files_give_views_and_weights(tmp_path, version):
    path = tmp_path / "a__Decoded.MAT"
    if version == "5":
        scipy.io.savemat(path, {"LF": SAMPLES, "DecodeOptions": {"a": 1}}, appendmat=False)
    else:
        with h5py.File(path, "w", userblock_size=512) as file:
            file.create_dataset("LF", data=SAMPLES.T, compression="gzip")
            file.create_group("DecodeOptions")

    field = lf.load(path)

    np.testing.assert_allclose(field.views * 65535, SAMPLES[..., :3], atol=0.01)
    np.testing.assert_allclose(field.weights * 65535, SAMPLES[..., 3], atol=0.01)


def test_other_programs_read_our_mat_files(tmp_path):
    field = lf.LightField(SAMPLES[..., :3], SAMPLES[..., 3])
    lf.save(field, tmp_path / "5.mat")
    lf.save(field, tmp_path / "7.mat", format="mat73")

    np.testing.assert_array_equal(scipy.io.loadmat(tmp_path / "5.mat")["LF"], SAMPLES)
    assert scipy.io.matlab.matfile_version(tmp_path / "7.mat") == (2, 0)
    with h5py.File(tmp_path / "7.mat") as file:
        np.testing.assert_array_equal(file["LF"][()].T, SAMPLES)


def test_a_mat_file_without_views_says_what_it_has(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"centres": np.ones((4, 2))})

    with pytest.raises(lf.InputError, match=r"no array LF.*centres"):
        lf.load(tmp_path / "a.mat")


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.empty((2, 2, 2, 2, 3), object), allow_pickle=True)

    with pytest.raises(lf.InputError, match=r"a\.npy"):
        lf.load(tmp_path / "a.npy")
