from dataclasses import replace

import numpy as np
import pytest
from skimage.registration import phase_cross_correlation

import lightfield as lf
from liveness.demo import portraits
from liveness.simulation import (
    ATTACKS,
    Camera,
    Conditions,
    Corpus,
    Figure,
    Recipe,
    capture,
    compose,
    read_recipe,
)

GREY = np.full((8, 8, 3), 0.18, np.float32)


@pytest.fixture(scope="module")
def hopper():
    return portraits()[0]


def scene_of(portrait, camera, width=130, **figure):
    figures = [Figure(portrait, (96, 80), width, **figure)]
    return compose(replace(camera, shape=(192, 192)), figures, GREY, np.random.default_rng(0))


@pytest.mark.parametrize(("model", "views", "expected"), [("f01", 10, 0.5), ("illum", 14.3, 0.72)])
def test_nose_to_ear_parallax_across_the_aperture_is_a_lytros(hopper, model, views, expected):
    (truth,) = scene_of(hopper, Camera(model, views=1)).truths

    assert (truth.nose_disparity - truth.ear_disparity) * views == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("focus", [60, 220])
def test_views_move_by_the_true_disparity(hopper, focus):
    scene = scene_of(hopper, Camera(views=5, focus=focus), attack="print")
    window = np.outer(*[np.hanning(128)] * 2)
    middle, corner = (scene.field.views[k, k, 30:158, 30:158, 1] * window for k in (2, 4))

    back = phase_cross_correlation(middle, corner, upsample_factor=100, normalization=None)[0]

    assert (scene.truths[0].nose_disparity > 0) == (focus < 130)
    np.testing.assert_allclose(back / 2, scene.truths[0].nose_disparity, rtol=0.15)


@pytest.mark.parametrize("attack", ATTACKS)
def test_a_face_looks_the_same_live_and_as_an_attack(hopper, attack):
    live, fake = (scene_of(hopper, Camera(views=1, focus=130), attack=a) for a in (None, attack))

    inner = np.s_[55:150, 55:137]
    np.testing.assert_allclose(
        fake.field.center_view[inner], live.field.center_view[inner], atol=0.02
    )


def test_noise_at_mid_grey_is_as_asked():
    rng = np.random.default_rng(0)
    blank = compose(Camera(views=3, shape=(64, 64)), [], GREY, rng)

    field = capture(blank, Conditions(noise=0.02), rng).field

    assert field.center_view.std() == pytest.approx(0.02, rel=0.05)


@pytest.mark.parametrize("model", ["f01", "illum"])
def test_the_decoder_leaves_a_scene_where_it_was(hopper, model):
    scene = scene_of(hopper, Camera(model, views=5))

    field = capture(scene, Conditions(0.002, decoded=True), np.random.default_rng(0)).field

    assert field.shape == scene.field.shape
    assert np.abs(field.center_view - scene.field.center_view).mean() < 0.02


def test_twins_swap_labels_and_splits_share_nobody(data):
    parts = read_recipe("datasets/shipped.toml")
    corpora = [Corpus(replace(part, views=(1,), decoded=0, faces=(3,)), data) for part in parts]

    first, second = corpora[0][4].truths, corpora[0][5].truths

    assert [a.face.box for a in first] == [b.face.box for b in second]
    assert all(a.label != b.label for a, b in zip(first, second, strict=True))
    people = [path for corpus in corpora for path in corpus.people]
    assert len(people) == len(set(people)) == 671
    assert not set(parts[2].heads) & {*parts[0].heads, *parts[1].heads}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scenes = ", "line 1|end of document"),
        ("scene = 3", "unknown setting 'scene'"),
        ("scenes = 2.5", "whole numbers"),
        ('attacks = ["mask"]', "expected print"),
        ("face_size = [200, 100]", "least, most"),
        ("[train]\n[test]", "splits share people"),
    ],
)
def test_a_bad_recipe_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)

    with pytest.raises(lf.InputError, match=rf"bad\.toml.*({cause})"):
        read_recipe(tmp_path / "bad.toml")


def test_one_value_stands_for_a_list_or_a_range(tmp_path):
    (tmp_path / "one.toml").write_text('views = 5\nnoise = 0.01\ncameras = "f01"', "utf-8-sig")

    expected = Recipe(views=(5,), noise=(0.01, 0.01), cameras=("f01",))
    assert read_recipe(tmp_path / "one.toml") == [expected]
