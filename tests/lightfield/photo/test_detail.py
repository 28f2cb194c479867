import numpy as np
import pytest

import lightfield as lf
from tests.cameras import F01
from tests.lightfield.photo import scenes
from tests.lightfield.photo.scenes import Layer, Studio

STUDIO = Studio()
LEAVES = scenes.dead_leaves(1, side=200)


@pytest.mark.parametrize(("disparity", "angle"), [(0.38, 0), (-0.5, 1.2)])
def test_stripes_finer_than_the_lenses_appear_without_false_ones(disparity, angle):
    negative = STUDIO.prepare([Layer(disparity, scenes.stripes(0.7, angle, contrast=0.5))])

    true, false = scenes.stripe_contrasts(lf.develop(negative), STUDIO, 0.7, angle)
    from_views, _ = scenes.stripe_contrasts(lf.develop(negative, draft=True), STUDIO, 0.7, angle)

    assert true / 0.5 > 0.4
    assert false / 0.5 < 0.06
    assert from_views / 0.5 < 0.15


def test_a_chosen_plane_shows_its_stripes_even_where_the_depth_map_is_wrong():
    raw = STUDIO.shoot([Layer(0.38, scenes.stripes(0.7, contrast=0.5))])
    photo = lf.develop(raw, STUDIO.calibration, focus=0.38, disparity=np.full(STUDIO.shape, -0.6))

    true, false = scenes.stripe_contrasts(photo, STUDIO, 0.7, 0)
    assert true / 0.5 > 0.4
    assert false / 0.5 < 0.06


@pytest.mark.parametrize("studio", [STUDIO, Studio(F01.but(shape=(276, 344), bias=0))])
def test_a_photograph_is_two_decibels_better_than_the_best_enlargement(studio):
    layers = [Layer(0.3, LEAVES)]
    negative = studio.prepare(layers, known_depth=False)
    truth, _ = studio.truth(layers, negative.scale)

    enlargement = scenes.best_enlargement(negative.field, 0.3, truth)

    assert scenes.psnr(lf.develop(negative), truth) > enlargement + 2


def test_a_turned_camera_gives_the_same_picture_upright():
    layers, turned = [Layer(0.4, LEAVES)], Studio(STUDIO.rig.but(orientation=6))
    photos = [
        lf.develop(studio.shoot(layers), studio.calibration, disparity=np.full(shape, 0.4))
        for studio, shape in ((STUDIO, (32, 40)), (turned, (40, 32)))
    ]
    assert scenes.psnr(photos[1], np.rot90(photos[0], -1)) > 45


def test_a_plain_wall_shows_no_lenses_at_any_disparity():
    raw = STUDIO.shoot([Layer(0, scenes.plain(0.5, 0.2, 0.1))], noise=0.002)
    for disparity in 0, 0.05, 0.25, 0.5, 1:
        photo = lf.develop(raw, STUDIO.calibration, disparity=np.full(STUDIO.shape, disparity))
        np.testing.assert_allclose(photo[16:-16, 16:-16] - (0.5, 0.2, 0.1), 0, atol=0.008)


def test_an_outline_has_no_halo_and_grey_stays_grey():
    layers = [
        Layer(-0.5, scenes.plain(*[0.1] * 3)),
        Layer(0.7, scenes.plain(*[0.5] * 3), scenes.disc(8)),
    ]
    photo = lf.develop(STUDIO.prepare(layers), focus="all")

    distance = np.hypot(*STUDIO.places(4)) - 8
    np.testing.assert_allclose(photo[(distance > 2) & (distance < 6)], 0.1, atol=0.015)
    assert np.ptp(lf.color.to_srgb(photo), axis=2)[abs(distance) < 6].max() < 0.05


def test_views_that_alias_give_up_their_detail_too():
    layers = [Layer(0.3, scenes.stripes(0.7))]
    places = STUDIO.places(1)
    views = [scenes.look(layers, *places, col - 3, row - 3)[0] for row, col in np.ndindex(7, 7)]
    field = lf.LightField(np.reshape(views, (7, 7, *STUDIO.shape, 3)))

    photo = lf.develop(field, disparity=np.full(STUDIO.shape, 0.3), sharpen=0, denoise=0)

    true, false = scenes.stripe_contrasts(photo, STUDIO, 0.7, 0)
    assert true / 0.5 > 0.7
    assert false / 0.5 < 0.1  # In a single view the false stripes have all the contrast.
