import numpy as np

import lightfield as lf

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
