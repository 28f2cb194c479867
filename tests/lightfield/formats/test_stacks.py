import cv2
import numpy as np
import pytest

import lightfield as lf


@pytest.mark.parametrize(
    "names",
    [
        ["s1", "s2", "s10"],
        ["img-1", "img-2", "img-10"],
        ["f_-1.5", "f_-0.25", "f_0.125", "f_0.5"],
        ["a", "B", "c"],
    ],
)
def test_slices_come_in_natural_order(tmp_path, names):
    for index, name in enumerate(names):
        cv2.imwrite(str(tmp_path / f"{name}.jpg"), np.full((8, 8), 50 * index, np.uint8))

    stack = lf.load_stack(tmp_path)

    assert (len(stack), stack.disparities) == (len(names), None)
    assert (np.diff(stack.images[:, 0, 0, 0]) > 0).all()


@pytest.mark.parametrize("name", ["a.h5", "folder", "a.npy"])
def test_a_saved_stack_is_known_for_one(tmp_path, name):
    stack = lf.FocalStack(np.random.default_rng(0).random((4, 6, 7, 3)), [-1, 0, 0.5, 2])
    lf.save(stack, tmp_path / name)

    again = lf.formats.load_any(tmp_path / name)

    np.testing.assert_allclose(again.images, stack.images, atol=3e-5)
    np.testing.assert_array_equal(again.disparities, None if "npy" in name else stack.disparities)
    with pytest.raises(lf.InputError, match="load_stack"):
        lf.load(tmp_path / name)


@pytest.mark.parametrize(("frames", "step"), [(20, 1), (250, 4)])
def test_a_long_video_is_thinned_evenly(tmp_path, frames, step):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (32, 16))
    for index in range(frames):
        video.write(np.full((16, 32, 3), (0, 0, index), np.uint8))
    video.release()

    red = lf.color.to_srgb(lf.load_stack(tmp_path / "a.avi").images[:, 8, 8, 0]) * 255

    np.testing.assert_allclose(red, np.arange(0, frames, step), atol=5)
