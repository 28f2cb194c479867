import h5py
import numpy as np
import pytest
import scipy.io

import lightfield as lf
from lightfield.formats import mat5

from .scenes import assert_shows, light, scene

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


def save(path, version, variables):
    """Write variables as MATLAB does: with SciPy, or in the layout of version 7.3."""
    if version != "7.3":
        scipy.io.savemat(path, variables, do_compression=version == "7")
        return path
    with h5py.File(path, "w", userblock_size=512) as file:

        def store(name, value):
            if isinstance(value, dict):
                return [store(f"{name}/{key}", item) for key, item in value.items()]
            if isinstance(value, str):
                file[name] = np.array([[ord(letter)] for letter in value], np.uint16)
                file[name].attrs["MATLAB_class"] = np.bytes_("char")
            elif np.size(value) == 0:
                file[name] = np.zeros(2, np.uint64)
                file[name].attrs["MATLAB_empty"] = 1
            elif np.asarray(value).dtype == object:
                cells = [[store(f"#refs#/{text}", text).ref] for text in value]
                file.create_dataset(name, data=cells, dtype=h5py.ref_dtype)
            else:
                file[name] = np.atleast_2d(value).T
            return file[name]

        for name, value in variables.items():
            store(name, value)
    return path


VERSIONS = ["5", "7", "7.3"]
CORRECTED, RECTIFIED = (np.array([task], object) for task in ("ColourCorrect", "Rectify"))
STORED = np.array([0.2, 0.6])


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("options", "scale", "expected"),
    [
        ({"Gamma": "sRGB", "OptionalTasks": CORRECTED}, {"maxLum": 1.0}, light(STORED * 255)),
        ({"Gamma": "sRGB", "OptionalTasks": CORRECTED}, {"maxLum": 2.0}, light(STORED * 510)),
        ({"Gamma": 0.645, "OptionalTasks": CORRECTED}, {}, STORED ** (1 / 0.645)),
        ({"Gamma": 0.645}, {}, STORED ** (1 / 0.645)),
        ({"Gamma": 0.645, "OptionalTasks": RECTIFIED}, {}, STORED),
        ({"Gamma": 0.645, "OptionalTasks": np.empty(0, object)}, {}, STORED),
        ({"Gamma": 1.0, "OptionalTasks": CORRECTED}, {"MaxLum": 1.5}, STORED * 1.5),
    ],
)
def test_the_toolboxs_options_give_tone_and_scale(tmp_path, version, options, scale, expected):
    samples = np.full((3, 3, 4, 2, 4), 65535 * 0.4, np.uint16)
    samples[..., :3] = np.rint(STORED * 65535)[:, None]
    variables = {"LF": samples, "DecodeOptions": options, **scale}

    field = lf.load(save(tmp_path / "a.mat", version, variables))

    np.testing.assert_allclose(field.views[1, 1, 0, :, 0], expected, rtol=1e-5)
    np.testing.assert_allclose(field.weights, 0.4 * max(scale.values(), default=1), rtol=1e-5)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("white", [1, 255])
def test_bare_doubles_are_display_coded(tmp_path, caplog, version, white):
    path = save(tmp_path / "a.mat", version, {"LF": scene(3, 3) * (white / 255)})

    assert_shows(lf.load(path), scene(3, 3))
    assert "taken as sRGB; give --tone linear" in caplog.text
    np.testing.assert_allclose(lf.load(path, tone="linear").views, scene(3, 3) / 255, atol=1e-6)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_views_may_be_inside_a_struct(tmp_path, version):
    variables = {"LF": {"LF": scene(3, 3), "disp_lowres": np.zeros((48, 64)), "name": "cotton"}}

    assert_shows(lf.load(save(tmp_path / "a.mat", version, variables)), scene(3, 3))


def test_version_5_is_read_as_scipy_reads_it(tmp_path):
    variables = {
        f"as_{t}": np.arange(24).astype(t).reshape(2, 3, 4) for t in ("i1", "u2", "f4", "i8")
    }
    path = save(tmp_path / "a.mat", "5", variables | {"tiny": np.uint8(7), "z": 1j, "text": "abc"})

    ours, theirs = mat5.read_variables(path), scipy.io.loadmat(path)

    for name in [*variables, "tiny"]:
        np.testing.assert_array_equal(ours[name].value(), theirs[name], strict=True)
    assert (ours["text"].value(), ours["z"].value()) == ("abc", None)


def test_a_file_from_matlab_itself_is_read_as_scipy_reads_it(data):
    path = data / "raw-f01/image_cords.mat"
    theirs = scipy.io.loadmat(path, mat_dtype=True)

    ours = {name: variable.value() for name, variable in mat5.read_variables(path).items()}

    assert list(ours) == [name for name in theirs if not name.startswith("__")]
    for name, value in ours.items():
        np.testing.assert_array_equal(value, theirs[name], strict=True)


def flipped(path, places):
    """Yield after flipping one bit at each place in turn."""
    whole = path.read_bytes()
    for place in places:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 7
        path.write_bytes(damaged)
        yield place


@pytest.mark.parametrize("version", ["5", "7"])
def test_no_flipped_bit_in_the_structure_crashes_or_changes_the_views(tmp_path, version):
    path = save(tmp_path / "a.mat", version, {"LF": SAMPLES})
    views, refused = lf.load(path).views, 0

    for _ in flipped(path, range(126, 200)):
        try:
            np.testing.assert_array_equal(lf.load(path).views, views)
        except lf.InputError as error:
            refused += "damaged" in str(error)

    assert refused > 40


@pytest.mark.parametrize("form", ["mat", "mat73"])
def test_our_files_show_a_flipped_bit_in_their_samples(tmp_path, form):
    path = tmp_path / "a.mat"
    lf.save(lf.LightField(scene(3, 3)), path, format=form)

    for _ in flipped(path, [path.stat().st_size // 2]):
        with pytest.raises(lf.InputError, match=r"a\.mat: damaged"):
            lf.load(path)


def test_the_views_may_be_in_a_struct_within_a_struct(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"data": {"cotton": {"lf": scene(3, 3)}}})

    assert_shows(lf.load(tmp_path / "a.mat"), scene(3, 3))
