from dataclasses import replace

import numpy as np
import pytest

import lightfield as lf
from liveness import Face
from liveness.relief import field_relief, measure_parallax
from liveness.simulation import (
    Camera,
    Conditions,
    Figure,
    Portrait,
    Recipe,
    Scene,
    capture,
    compose,
    sensor,
)

from .scenes import GREY, scene_of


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


@pytest.mark.parametrize("model", ["f01", "illum"])
def test_the_decoder_reads_the_simulated_distances(model):
    camera = Camera(model, views=3, shape=(32, 32))
    lytro = sensor(camera, Conditions())
    raw = lytro.expose(compose(camera, [], GREY, np.random.default_rng(0)).field)

    optics = lf.decode(raw, lytro.calibration, views=3).optics

    assert optics.distance(camera.disparity(1400)) == pytest.approx(1.4, rel=0.01)


def noise_correlations(views):
    """Of green noise on a plain area: with the next view, the next column, and red."""
    noise = views - views.mean(axis=(2, 3), keepdims=True)
    noise -= noise.mean(axis=(0, 1))
    green = noise[..., 1]
    pairs = (green[1:], green[:-1]), (green[..., 1:], green[..., :-1]), (green, noise[..., 0])
    return [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in pairs]


def test_noise_is_correlated_as_on_a_real_plain_cover(data):
    real = lf.load(data / "fields/illum-desk").views[3:12, 3:12, 135:165, 20:70]
    rng = np.random.default_rng(0)
    blank = compose(Camera(shape=(30, 50)), [], GREY, rng)

    simulated = capture(blank, Conditions(), rng).field.views

    np.testing.assert_allclose(noise_correlations(simulated), noise_correlations(real), atol=0.1)


def test_a_codec_loses_more_at_a_coarser_quantiser_and_keeps_the_views_in_order(hopper):
    scene = scene_of(hopper, Camera(views=3, focus=60))
    scene = Scene(lf.LightField(scene.field.views[:, :, :101, :151]), [], scene.camera)
    clean, fine, coarse = (
        capture(scene, Conditions(0, codec=q), np.random.default_rng(0)).field.views.clip(0, 1)
        for q in (0, 8, 36)
    )

    errors = np.abs(fine - clean).mean(axis=(2, 3, 4))

    assert 0 < errors.max() < np.abs(coarse - clean).mean() < 0.03
    assert errors.max() < np.abs(clean[1, 0] - clean[1, 2]).mean() / 2


def test_another_decoders_views_are_dark_at_the_rim_and_do_not_say_so():
    rng = np.random.default_rng(0)
    blank = compose(Camera(views=5, shape=(16, 16)), [], GREY, rng)

    field = capture(blank, Conditions(0, vignetting=0.5, foreign=True), rng).field

    assert field.views[0, 0].mean() / field.views[2, 2].mean() == pytest.approx(0.55, abs=0.02)
    assert (field.weights == 1).all()


REAL_PRINTS = {
    "illum-desk": ("illum", np.s_[3:12, 3:12, 12:212, 14:184]),
    "f01-checker": ("f01", np.s_[:, :, 60:260, 80:250]),
}
WINDOW = Face.from_box((10, 25, 150, 150))


def relief_errors(data, name, count):
    """Return the relief's standard error on a real flat print, and on simulated copies of it.

    The copies show the same picture at the same disparity, and go from the mildest of a default
    recipe's `step_error` to its worst. Their noise and fixed pattern are those of the real ones.
    """
    model, crop = REAL_PRINTS[name]
    real = lf.LightField(lf.load(data / "fields" / name).views[crop])
    parallax = measure_parallax(real, WINDOW)
    picture, points = lf.refocus(real, parallax.plane), np.array(list(WINDOW.landmarks.values()))
    portrait = Portrait(name, picture, np.ones(picture.shape[:2], "f4"), points)
    camera = Camera(model, real.shape[0], real.shape[2:4], blur=0.3)
    camera = replace(camera, focus=150 * (1 + parallax.plane / camera.disparity(np.inf)))
    rng = np.random.default_rng(0)
    scene = compose(camera, [Figure(portrait, tuple(WINDOW.frame[:, 2]), 150, "print")], GREY, rng)

    simulated = []
    for step_error in np.geomspace(*Recipe().step_error, count):
        lens = lf.lens.random_lens(rng, model)
        conditions = Conditions(lens=lens, fixed_pattern=0.01, step_error=step_error)
        field = capture(scene, conditions, rng).field
        simulated.append(field_relief(measure_parallax(field, WINDOW)).error)
    return field_relief(parallax).error, simulated


@pytest.mark.parametrize("name", REAL_PRINTS)
def test_a_simulated_print_is_about_as_hard_to_measure_as_a_real_one(data, name):
    real, simulated = relief_errors(data, name, 5)

    assert min(simulated) / 1.25 < real < 1.25 * max(simulated)
    assert 1 / 2.5 < np.median(simulated) / real < 2.5
