import numpy as np
import pytest

import lightfield as lf
from tests.lightfield.photo import scenes
from tests.lightfield.photo.scenes import Layer, Studio

STUDIO = Studio()
LAYERS = [
    Layer(-0.8, scenes.dead_leaves(4, side=240)),
    Layer(0, scenes.dead_leaves(5, side=200), scenes.disc(9)),
]


@pytest.fixture(scope="module")
def negative():
    return STUDIO.prepare(LAYERS)


def test_each_eye_sees_its_own_true_view(negative):
    left, right = lf.photo.stereo_pair(negative)
    eye = 0.35 * negative.field.shape[1]
    true_left, true_right = (STUDIO.truth(LAYERS, viewpoint=(x, 0))[0] for x in (-eye, eye))

    assert min(scenes.psnr(left, true_left), scenes.psnr(right, true_right)) > 24
    assert scenes.psnr(left, true_right) < 20


def test_an_anaglyph_is_red_for_the_left_eye():
    left, right = np.full((2, 2, 3), 0.8), np.full((2, 2, 3), 0.1)
    np.testing.assert_allclose(lf.photo.anaglyph(left, right)[0, 0], (0.8, 0.1, 0.1), rtol=1e-5)


def test_the_focus_goes_from_far_to_near_and_back(negative):
    frames = np.array(list(lf.photo.focus_frames(negative, frames=6)))
    disc, wall = frames[:, 24:40, 32:48].std((1, 2, 3)), frames[:, 16:48, 4:14].std((1, 2, 3))
    assert (wall.argmax(), disc.argmax()) == (0, 3)
    np.testing.assert_array_equal(frames[1], frames[5])


def test_the_subject_stands_still_while_the_wall_moves(negative):
    change = np.std(list(lf.photo.parallax_frames(negative, frames=4)), axis=0)
    assert change[24:40, 32:48].mean() < 0.2 * change[16:48, 4:14].mean()
