"""The overwrite rule, case by case. tests/test_overwriting.py checks that each command obeys it."""

import os

import numpy as np
import pytest

import lightfield as lf

FIELD = lf.LightField(np.random.default_rng(0).random((3, 3, 8, 8, 3)))
OTHER = lf.LightField(FIELD.views[::-1])


@pytest.fixture
def source(tmp_path):
    lf.save(FIELD, tmp_path / "source.h5")
    return tmp_path / "source.h5"


def convert(source, target, **options):
    with lf.batch.claim(target.parent, target.name, inputs=[source], **options) as draft:
        lf.save(lf.load(source), draft)


def replace(target, *inputs, **options):
    with lf.batch.claim(target.parent, target.name, inputs=inputs, **options) as draft:
        draft.write_text("new")


@pytest.mark.parametrize("name", ["a.h5", "a.npy", "a.mat", "a.png", "a"])
def test_a_light_field_gives_way_only_to_one_from_the_same_input(source, tmp_path, name):
    convert(source, tmp_path / name)
    convert(source, tmp_path / name)
    lf.save(OTHER, source)

    with pytest.raises(lf.InputError, match="--overwrite"):
        convert(source, tmp_path / name)

    np.testing.assert_allclose(lf.load(tmp_path / name), FIELD, atol=1e-3)
    convert(source, tmp_path / name, overwrite=True)
    np.testing.assert_allclose(lf.load(tmp_path / name), OTHER, atol=1e-3)


def test_an_edited_folder_needs_overwrite_and_keeps_the_users_files(source, tmp_path):
    convert(source, tmp_path / "views")
    (tmp_path / "views/notes.txt").write_text("mine")

    with pytest.raises(lf.InputError, match="--overwrite"):
        convert(source, tmp_path / "views")
    for _ in range(2):
        convert(source, tmp_path / "views", overwrite=True)

    assert (tmp_path / "views/notes.txt").read_text() == "mine"


def test_a_folder_of_other_things_is_never_replaced(source, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis/draft.tex").write_text("mine")

    with pytest.raises(lf.InputError, match="holds other files"):
        convert(source, tmp_path / "thesis", overwrite=True)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(source, tmp_path, link):
    link(source, tmp_path / "alias.h5")

    with pytest.raises(lf.batch.OutputIsInput):
        convert(source, tmp_path / "alias.h5", overwrite=True)


def test_a_view_is_no_ordinary_picture(source, tmp_path):
    views = tmp_path / "views"
    lf.save(FIELD, views)
    lf.formats.write_image(views / "depth.png", np.zeros((8, 8)))

    replace(views / "depth.png", views)
    with pytest.raises(lf.batch.OutputIsInput):
        replace(views / "01_01.png", views, overwrite=True)
    with pytest.raises(lf.InputError, match="--overwrite"):
        replace(views / "01_01.png", source)


def test_pictures_and_depth_maps_are_replaced_and_leave_no_record(source, tmp_path):
    for value in (0, 1):
        with lf.batch.claim(tmp_path, "depth.npy", inputs=[source]) as draft:
            np.save(draft, np.full((8, 8), value))
        with lf.batch.claim(tmp_path, "near.png", inputs=[source]) as draft:
            lf.formats.write_image(draft, np.full((8, 8), float(value)))

    assert np.load(tmp_path / "depth.npy").all()
    assert lf.formats.read_image(tmp_path / "near.png").all()
    assert {path.name for path in tmp_path.iterdir()} == {"source.h5", "depth.npy", "near.png"}


@pytest.mark.parametrize("name", ["cut.LFR", "data.C.0", "renamed.png"])
def test_a_camera_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_bytes(b"\x89LFP\r\n\x1a\n" + bytes(40))

    with pytest.raises(lf.InputError, match="camera"):
        replace(tmp_path / name, overwrite=True)


def test_a_read_only_output_is_kept_though_it_is_our_own(source, tmp_path):
    convert(source, tmp_path / "a.h5")
    (tmp_path / "a.h5").chmod(0o444)

    with pytest.raises(lf.InputError, match="read-only"):
        convert(source, tmp_path / "a.h5", overwrite=True)


def test_a_failure_names_the_target_and_leaves_nothing(source, tmp_path):
    with pytest.raises(lf.InputError) as failure:
        convert(source, tmp_path / "new/a.doc")

    assert failure.value.path == tmp_path / "new/a.doc"
    assert list(tmp_path.iterdir()) == [source]
