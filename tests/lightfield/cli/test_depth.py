import numpy as np
import pytest
from click.testing import CliRunner

import lightfield as lf
from lightfield.cli import main
from tests.scenes import textured_plane


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    views = textured_plane(0.5).views
    optics = {"focal_length": 0.05, "pixel_size": 1e-5, "baseline": 1e-3, "infinity_disparity": -2}
    lf.save(lf.LightField(views, metadata={"optics": optics}), "camera.h5")
    np.save("plain.npy", views)
    return lambda words: CliRunner().invoke(main, ["depth", *words.split()])


def test_writes_disparity_confidence_or_metres(run):
    assert run("plain.npy -o d.npy --confidence c.npy").exit_code == 0
    assert "about" in run("camera.h5 -o m.npy --metres --method fast").stderr
    medians = [np.median(np.load(f"{name}.npy")) for name in "dcm"]
    assert medians == pytest.approx([0.5, 0.95, 2], abs=0.05)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("plain.npy -o d.txt", 2, ".ply"),
        ("plain.npy -o plain.npy", 2, "is an input"),
        ("plain.npy -o d.npy --confidence d.npy", 2, "same file"),
        ("plain.npy -o d.npy --limits 1", 2, "FAR,NEAR"),
        ("plain.npy -o d.npy --metres", 1, "plain.npy: --metres"),
        ("camera.h5 -o d.npy --views 1", 1, "camera.h5: disparity needs"),
    ],
)
def test_mistakes_get_one_message_and_no_output(run, tmp_path, words, status, cause):
    result = run(words)
    assert (result.exit_code, len(list(tmp_path.iterdir()))) == (status, 2)
    assert cause in result.stderr


def test_an_array_from_elsewhere_is_replaced_only_when_asked(run):
    np.save("mine.npy", [7])
    assert "--overwrite" in run("plain.npy -o d.npy --confidence mine.npy").stderr
    assert np.load("mine.npy").tolist() == [7]
    assert run("plain.npy -o mine.npy --overwrite --method fast").exit_code == 0
    assert np.load("mine.npy").shape == (48, 64)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("IMG_0001-stk.lfp", (20, 20)), ("IMG_0002-dm.lfp", (330, 330)), ("demo.LFP", (60, 88))],
)
def test_exports_the_map_that_a_lytro_file_holds(run, data, name, shape):
    source = data / "containers" / name
    assert run(f"{source} -o d.npy").exit_code == 0
    assert np.load("d.npy").shape == shape
    assert np.load("d.npy").argmax() == lf.lytro.read_depth(source).argmin()
    assert "finished depth map" in run(f"{source} -o m.npy --metres").stderr
