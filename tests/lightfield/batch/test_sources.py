import logging
import shutil

import numpy as np

import lightfield as lf
from lightfield.lytro.container import write_container

FIELD = lf.LightField(np.zeros((2, 2, 4, 4)))


def names(*paths, **options):
    return [source.name.as_posix() for source in lf.batch.find_sources(paths, **options)]


def test_scenes_are_found_at_any_depth_and_litter_is_not(tmp_path):
    for name in ["a/10.h5", "a/9.H5", "b/v1.2", "c.png", "out/done.h5", ".Trashes/old.h5"]:
        lf.save(FIELD, tmp_path / name, format="views" if name == "b/v1.2" else None)
    for name in ["a/._9.H5", "a/Thumbs.db", "notes.txt"]:
        (tmp_path / name).write_text("litter")
    np.save(tmp_path / "labels.npy", np.zeros(3))
    (tmp_path / "a" / "ring").symlink_to(tmp_path)

    assert names(tmp_path, exclude=tmp_path / "out") == ["c", "a/9", "a/10", "b/v1.2"]


def test_clashing_names_are_kept_apart(tmp_path):
    paths = [tmp_path / name for name in ["one/raw.h5", "two/raw.h5", "x.h5", "X.npy"]]
    for path in paths:
        lf.save(FIELD, path)

    assert names(*paths, paths[0]) == ["one/raw", "two/raw", "x.h5", "X.npy"]
    assert names(tmp_path / "one", tmp_path / "two") == ["one/raw", "two/raw"]


def test_a_damaged_file_is_kept_so_that_it_is_reported(tmp_path):
    (tmp_path / "a.LFR").write_bytes(b"")
    (tmp_path / "b.h5").write_bytes(b"")

    assert names(tmp_path) == ["a", "b"]


def test_folders_of_slices_are_found_on_request(tmp_path):
    for name in ["p/one/1.jpg", "p/one/2.jpg", "p/two/a.jpg", "p/two/b.jpg"]:
        lf.formats.write_image(tmp_path / name, np.zeros((4, 4)))

    assert names(tmp_path, stack=True) == ["p/one", "p/two"]
    assert "no light field" in str(lf.batch.find_sources([tmp_path])[0].problem)


def sweep(folder, name="", shade=0.0):
    for index in range(3):
        picture = np.random.default_rng(index).random((16, 16)) * 0.5 + shade
        lf.formats.write_image(folder / f"{name}{index:02}.png", picture)


def test_a_sweep_beside_other_inputs_is_taken_or_named(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    lf.save(FIELD, tmp_path / "a.h5")
    sweep(tmp_path / "sweep")

    assert names(tmp_path) == ["a"]
    assert f"Left out {tmp_path / 'sweep'}" in caplog.text
    assert "--stack" in caplog.text
    assert names(tmp_path, stack=True) == ["a", "sweep"]


def test_each_stack_of_a_folder_is_an_input_known_by_all_its_slices(tmp_path):
    def run():
        sources = lf.batch.find_sources([tmp_path / "in"], stack=True)
        outcomes = lf.batch.run(lambda s, _: len(s.load()), sources, output=tmp_path / "out")
        return [(outcome.status, outcome.result) for outcome in outcomes]

    sweep(tmp_path / "in", "IMG_0002-stk_")
    sweep(tmp_path / "in", "IMG_0003-stk_", shade=0.5)
    assert run() == [("done", 3), ("done", 3)]

    shutil.copy(tmp_path / "in/IMG_0002-stk_02.png", tmp_path / "in/IMG_0003-stk_02.png")

    assert run() == [("skipped", 3), ("done", 3)]


def test_only_a_pictures_own_stack_is_left_out_and_it_is_named(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    stack = {"views": [{"accelerations": [{"kind": "focusStack"}]}]}
    for folder, picture, rendered in [
        ("card", "IMG_1.lfp", ["IMG_1-stk.lfp", "IMG_2-stk.lfp"]),
        ("library", "raw.lfp", ["stack.lfp", "stacklq.lfp"]),
    ]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / picture).touch()
        for name in rendered:
            write_container(tmp_path / folder / name, stack, [])
    (tmp_path / "library/stack.view.lfp").write_text('{"viewParameters": {}}')

    assert names(tmp_path, calibrate=False) == ["card/IMG_1", "card/IMG_2-stk", "library/raw"]
    assert "IMG_1-stk.lfp" in caplog.text


def test_broken_links_are_named_and_the_rest_go_on(tmp_path):
    (tmp_path / "cut.LFR").touch()
    lf.save(FIELD, tmp_path / "a.h5")
    (tmp_path / "dangling.h5").symlink_to("gone.h5")
    (tmp_path / "loop").symlink_to("loop")

    sources = lf.batch.find_sources([tmp_path])
    outcomes = lf.batch.run(lambda source, _: source.load().shape, sources)

    errors = {outcome.source.path.name: outcome.error for outcome in outcomes}
    assert errors["a.h5"] is None
    assert "not there" in errors["dangling.h5"]
    assert "circle" in errors["loop"]
    assert lf.batch.find_sources([tmp_path / "loop"])[0].path.name == "loop"
