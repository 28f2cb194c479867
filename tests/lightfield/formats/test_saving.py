import numpy as np
import pytest

import lightfield as lf
from lightfield.formats import SUFFIXES

ERRORS = {"compact": 5e-4, "hci": 5e-3, "stanford": 5e-3, "pleno": 1.2e-3}


@pytest.mark.parametrize("form", SUFFIXES)
@pytest.mark.parametrize("grey", [False, True])
def test_every_format_gives_the_field_back(tmp_path, field, form, grey):
    field, path = field.to_grey() if grey else field, tmp_path / f"é x{SUFFIXES[form].upper()}"

    lf.save(field, path, format=form)
    again, middle = lf.load(path), lf.load(path, views=3)

    assert list(tmp_path.iterdir()) == [path]
    assert lf.formats.describe(path)["kind"] == "field"
    np.testing.assert_allclose(again.views, field.views, atol=ERRORS.get(form, 3e-5))
    np.testing.assert_array_equal(middle.views, again.views[:3, 1:4])
    if form != "npy":
        np.testing.assert_allclose(again.view_weights, field.view_weights, atol=1e-4)
        assert again.optics == field.optics
        assert again.metadata["calibration"]["method"] == "white image"


@pytest.mark.parametrize("name", ["a.png", "views"])
def test_pictures_hold_no_serial_number(tmp_path, field, name):
    lf.save(field, tmp_path / name)

    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    assert not any(b"B5143104560" in path.read_bytes() for path in files)


def test_a_folder_in_use_is_left_alone(tmp_path, field):
    (tmp_path / "thesis.txt").write_text("mine")

    with pytest.raises(lf.InputError, match="not an empty folder"):
        lf.save(field, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_an_earlier_folder_is_replaced(tmp_path, field):
    lf.save(field, tmp_path / "a")
    lf.save(field.to_grey(), tmp_path / "a")

    assert lf.load(tmp_path / "a").shape[4] == 1


def test_an_unknown_suffix_lists_the_formats(tmp_path, field):
    with pytest.raises(lf.InputError, match=r"\.h5, \.mat"):
        lf.save(field, tmp_path / "a.xyz")


@pytest.mark.parametrize("name", ["a.h5", "a.mat", "a.npy", "a.png"])
def test_damaged_files_raise_only_input_errors(tmp_path, field, name):
    path = tmp_path / name
    lf.save(field, path)
    whole = path.read_bytes()

    for length in (0, 9, 140, len(whole) // 2):
        path.write_bytes(whole[:length])
        with pytest.raises(lf.InputError, match=name):
            lf.load(path)


@pytest.mark.parametrize("form", SUFFIXES)
def test_highlights_are_kept_or_their_loss_is_reported(tmp_path, field, caplog, form):
    field.views[:, :, 0] = 1.8  # One row of six.
    path = tmp_path / f"a{SUFFIXES[form]}"

    lf.save(field, path, format=form)
    again = lf.load(path)

    if form in ("h5", "compact", "npy", "mat", "mat73"):
        np.testing.assert_allclose(again.views, field.views, atol=2 * ERRORS.get(form, 3e-5))
        np.testing.assert_allclose(again.view_weights, field.view_weights, atol=1e-4)
        assert not caplog.text
    else:
        assert "16.7 % of the samples were brighter than white, up to 1.8 times" in caplog.text


@pytest.mark.parametrize("form", SUFFIXES)
def test_a_users_own_word_on_the_optics_is_kept(tmp_path, form):
    field = lf.LightField(np.zeros((2, 2, 4, 4)), metadata={"optics": "50 mm lens"})
    lf.save(field, tmp_path / f"a{SUFFIXES[form]}", format=form)

    again = lf.load(tmp_path / f"a{SUFFIXES[form]}")

    assert field.optics is again.optics is None
    assert again.metadata.get("optics") == (None if form == "npy" else "50 mm lens")


@pytest.mark.parametrize("form", SUFFIXES)
def test_the_size_is_known_beforehand(tmp_path, form):
    random = np.random.default_rng(0)
    field = lf.LightField(random.random((2, 2, 100, 120, 3)), random.random((2, 2)))
    lf.save(field, tmp_path / f"a{SUFFIXES[form]}", format=form)

    size = sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file())

    assert lf.formats.stored_size(field.shape, form) == pytest.approx(size, rel=0.15)


@pytest.mark.parametrize("name", ["01_01.png", "notes.txt"])
def test_an_edited_folder_is_left_alone(tmp_path, field, name):
    lf.save(field, tmp_path)
    (tmp_path / name).write_text("retouched")

    with pytest.raises(lf.InputError, match=f"{name} was added or edited"):
        lf.save(field, tmp_path)
    assert (tmp_path / name).read_text() == "retouched"
