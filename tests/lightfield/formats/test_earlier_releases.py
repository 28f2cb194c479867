"""What users stored with an earlier release opens, whole."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import lightfield as lf

from .release_0_1_0 import write as stored

FOLDER = Path(stored.__file__).parent
ERRORS = {"h5": 0, "npy": 0, "hci": 5e-3, "stanford": 5e-3, "pleno": 1.2e-3}


@pytest.mark.parametrize(("name", "form"), stored.FIELDS.items())
def test_fields_open(caplog, name, form):
    field = lf.load(FOLDER / name)

    np.testing.assert_allclose(field.views, stored.VIEWS, rtol=0, atol=ERRORS.get(form, 3e-5))
    assert not caplog.text
    if form != "npy":
        weights = stored.WEIGHTS.mean((2, 3), keepdims=True) if name == form else stored.WEIGHTS
        np.testing.assert_allclose(field.weights - weights, 0, atol=1e-5)
        assert field.optics == lf.Optics(**stored.METADATA["optics"])
    if form == "h5":
        assert field.metadata == stored.METADATA


@pytest.mark.parametrize("name", stored.STACKS)
def test_stacks_open(name):
    stack = lf.formats.load_any(FOLDER / name)

    np.testing.assert_allclose(stack.images, stored.VIEWS[0], atol=3e-5)
    np.testing.assert_array_equal(stack.disparities, None if "npy" in name else stored.DISPARITIES)


def test_a_sixteen_bit_tiff_opens_as_the_linear_light_that_it_holds():
    image = lf.formats.read_image(FOLDER / "picture.tif")

    np.testing.assert_allclose(image, stored.VIEWS[0, 0], atol=1e-5)


@pytest.mark.parametrize(("name", "form"), stored.FIELDS.items())
def test_converting_leaves_the_path_of_the_white_image_behind(tmp_path, name, form):
    lf.save(lf.load(FOLDER / "field.h5"), tmp_path / name, format=form)

    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"my card" not in written
    assert (b"MOD_0000.RAW" in written) == (form == "h5")


def test_an_unedited_export_can_be_written_again(tmp_path, field):
    folder = shutil.copytree(FOLDER / "views", tmp_path / "views")
    (folder / "lightfield.json").touch()

    lf.save(field, folder)

    assert lf.load(folder).shape == field.shape


@pytest.fixture
def released(data):
    """Files that release 0.1.0 made from a decoded picture."""
    if not (data.parent / "released-0.1.0").is_dir():
        pytest.skip("the files of release 0.1.0 are not beside the reference data")
    return data.parent / "released-0.1.0"


@pytest.mark.parametrize("name", ["field.h5", "field.mat", "field_eslf.png", "views", "pleno"])
def test_a_decoded_field_opens(released, name):
    views, whole = np.load(released / "expected.npz")["views"], lf.load(released / "field.h5")

    field = lf.load(released / name)

    expected = views if name == "field.h5" else views.clip(0, 1)
    error = {"field.h5": 0, "pleno": 1.2e-3}.get(name, 3e-5)
    np.testing.assert_allclose(field.views, expected, rtol=0, atol=error)
    np.testing.assert_allclose(field.view_weights, whole.view_weights, atol=1e-4)
    assert field.view_weights[0, 0] == pytest.approx(0.9593, abs=1e-4)
    assert field.optics.focal_length == 0.00645
    assert field.metadata["calibration"]["method"] == "white image"


def test_a_rendered_stack_opens(released):
    stack = lf.load_stack(released / "stack.h5")

    np.testing.assert_array_equal(stack.images, np.load(released / "expected.npz")["images"])
    assert len(stack.disparities) == 3
    assert stack.metadata["camera"]["model"] == "F01"
