import numpy as np
import pytest
from PIL import Image

import lightfield as lf
from tests.lightfield.depth.scenes import card_before_wall


def test_the_focus_sweeps_from_the_farthest_surface_to_the_nearest():
    stack = lf.rendering.focus_sweep(card_before_wall(2, -1)[0], frames=4)
    np.testing.assert_allclose(stack.disparities, [-1, 0, 1, 2], atol=0.05)


def test_the_chosen_plane_stands_still_while_the_rest_moves():
    frames = lf.rendering.parallax_sweep(card_before_wall()[0], frames=6, disparity=1)
    change = frames.std(axis=0)
    assert change[24:40, 26:46].max() < 1e-4
    assert change[4:12, 60:76].mean() > 0.03


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
@pytest.mark.parametrize("channels", [1, 3])
def test_animations_hold_every_frame(tmp_path, suffix, channels):
    frames = np.ones((3, 16, 16, channels)) * np.reshape([0, 0.216, 1], (3, 1, 1, 1))
    lf.rendering.save_animation(frames, tmp_path / f"a{suffix}")
    with Image.open(tmp_path / f"a{suffix}") as animation:
        assert animation.n_frames == 3
        for index, level in enumerate([0, 128, 255]):
            animation.seek(index)
            assert animation.convert("L").getpixel((8, 8)) == pytest.approx(level, abs=3)
