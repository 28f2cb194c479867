import numpy as np
import pytest
from PIL import Image

import lightfield as lf

VALUES = np.float32([[-1, 0, 1], [4, 1.5, 0.25]])
DEPTH = lf.DisparityMap(VALUES, np.ones_like(VALUES), lf.Optics(0.05, 1e-5, 0.001, -1, 0.2))


def read_cloud(path):
    header, body = path.read_bytes().split(b"end_header\n")
    lines = [line.split() for line in header.decode().splitlines()]
    types = {"float": "<f4", "uchar": "u1"}
    points = np.frombuffer(body, [(w[2], types[w[1]]) for w in lines if w[0] == "property"])
    assert ["element", "vertex", str(len(points))] in lines
    return points


def test_arrays_hold_the_exact_values(tmp_path):
    for name in ("d.NPY", "d.pfm"):
        lf.depth.save_disparity(DEPTH, tmp_path / name)
    kind, size, scale, body = (tmp_path / "d.pfm").read_bytes().split(b"\n", 3)
    assert (kind, size, float(scale)) == (b"Pf", b"3 2", -1)
    np.testing.assert_array_equal(np.frombuffer(body, "<f4").reshape(2, 3)[::-1], VALUES)
    np.testing.assert_array_equal(np.load(tmp_path / "d.NPY"), VALUES)


@pytest.mark.parametrize("metres", [False, True])
def test_the_picture_has_the_map_above_a_colour_bar(tmp_path, metres):
    lf.depth.save_disparity(DEPTH, tmp_path / "d.png", metres=metres)
    page = np.asarray(Image.open(tmp_path / "d.png"))
    np.testing.assert_array_equal(page[:212:106, :318:106], DEPTH.picture())
    assert len(np.unique(page[212 + 13], axis=0)) > 200


def test_a_cloud_has_every_pixel_with_near_ones_in_front(tmp_path):
    lf.depth.save_disparity(DEPTH, tmp_path / "d.ply", colors=np.ones((2, 3, 3)) * [1, 0, 0])
    points = read_cloud(tmp_path / "d.ply")
    assert points["z"].argsort().tolist() == VALUES.ravel().argsort().tolist()
    assert points[0][["x", "y", "red", "blue"]].tolist() == (-1, 0.5, 255, 0)


def test_a_metric_cloud_is_in_perspective_and_leaves_out_infinity(tmp_path):
    lf.depth.save_disparity(DEPTH, tmp_path / "d.ply", metres=True)
    points = read_cloud(tmp_path / "d.ply")
    np.testing.assert_allclose(points["z"], [-5, -2.5, -1, -2, -4], rtol=1e-6)
    np.testing.assert_allclose(points["x"], np.array([0, 2.5, -1, 0, 4]) * 2e-4, rtol=1e-6)


def test_an_unknown_suffix_writes_nothing(tmp_path):
    with pytest.raises(lf.InputError, match="ply"):
        lf.depth.save_disparity(DEPTH, tmp_path / "d.txt")
    assert not any(tmp_path.iterdir())


def test_the_cloud_of_a_crop_lies_where_it_does_in_the_whole_picture(tmp_path):
    crop = {"x": 60, "y": 10, "width": 101, "height": 41}
    field = lf.LightField(np.ones((3, 3, 4, 6)), metadata={"crop": crop})
    lf.depth.save_disparity(lf.estimate_disparity(field, method="fast"), tmp_path / "d.ply")
    assert read_cloud(tmp_path / "d.ply")[0][["x", "y"]].tolist() == (10, 10)
