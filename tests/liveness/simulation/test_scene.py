from dataclasses import replace

import numpy as np
import pytest
from skimage.registration import phase_cross_correlation

from liveness.simulation import ATTACKS, HEADS, Camera, sheets
from liveness.simulation.heads import head_depth
from liveness.simulation.posing import Pose
from liveness.simulation.surfaces import STEP_MM, X, Y, depth_at

from .scenes import disparity_where, scene_of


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
    look = {"yaw": 15, "glasses": True, "beard": True, "gloss": 0.05}
    camera = Camera(views=1, focus=130)
    live, fake = (scene_of(hopper, camera, attack=kind, **look) for kind in (None, attack))

    inner = np.s_[55:150, 55:137]
    difference = np.abs(fake.field.center_view - live.field.center_view)[inner]
    assert np.median(difference) < 0.003
    assert difference.mean() < 0.02


def millimetres(scene, mask, views=None):
    """How far in front of the nose's tip the masked pixels are, measured from the views."""
    views = scene.field.views[..., 1] if views is None else views
    camera, truth = scene.camera, scene.truths[0]
    per_millimetre = camera.disparity(truth.distance - 1) - camera.disparity(truth.distance)
    return (disparity_where(views, mask) - camera.disparity(truth.distance)) / per_millimetre


def near(scene, x, y, radius):
    across, down = scene.truths[0].face.coordinates((0, 0, 192, 192))
    return np.hypot(across - x, down - y) < radius


def test_glare_on_a_flat_screen_moves_as_the_distant_room_does(hopper):
    blank = replace(hopper, image=np.full_like(hopper.image, 0.2))
    scene = scene_of(blank, Camera(views=3, focus=130), attack="screen", glare=0.3, roll=20)

    found = disparity_where(scene.field.views[..., 1], near(scene, 0, 0.4, 1))

    assert found == pytest.approx(scene.camera.disparity(np.inf), rel=0.05)


def test_gloss_lies_behind_the_skin(hopper):
    blank = replace(hopper, image=np.full_like(hopper.image, 0.2))
    scene = scene_of(blank, Camera(views=3, focus=130), gloss=0.1)

    assert -120 < millimetres(scene, near(scene, 0, 0.4, 0.8)) < -10


def test_glasses_stand_in_front_of_the_eyes(hopper):
    blank = replace(hopper, image=np.full_like(hopper.image, 0.2))
    camera = Camera(views=3, focus=130)
    bare, framed = scene_of(hopper, camera), scene_of(blank, camera, glasses=True)

    eyes, rims = (millimetres(s, near(s, 0.5, 0, r)) for s, r in ((bare, 0.15), (framed, 0.45)))

    assert 8 < rims - eyes < 30


@pytest.mark.parametrize(
    ("attack", "place", "sign"),
    [("layered", 0.5, 1), ("nose_hole", 0.5, 1), ("pinched", 0.5, 1), ("eye_holes", 0, -1)],
)
def test_crafted_attacks_have_the_depth_that_they_imitate(hopper, attack, place, sign):
    noise = np.random.default_rng(0).uniform(0, 0.4, hopper.image.shape).astype("f4")
    scene = scene_of(replace(hopper, image=noise), Camera(views=3, focus=130), attack=attack)
    x = 0 if sign > 0 else 0.5

    part = millimetres(scene, near(scene, x, place, 0.08))
    around = [
        millimetres(scene, near(scene, x + dx, place + dy, 0.08))
        for dx, dy in ([(-0.45, 0), (0.45, 0)] if sign > 0 else [(0, -0.4), (0, 0.4)])
    ]

    assert 6 < sign * (part - np.mean(around)) < 50


@pytest.mark.parametrize("seed", range(3))
def test_paper_is_curved_one_way_at_a_time_and_a_head_both_ways(hopper, seed):
    def gaussian_curvature(depth):
        (yy, yx), (_, xx) = (np.gradient(d, STEP_MM) for d in np.gradient(depth, STEP_MM))
        return np.median(np.abs(xx * yy - yx**2)[np.hypot(X, Y - 25) < 55])

    rng, marks = np.random.default_rng(seed), hopper.landmarks
    papers = sheets.roll(rng), sheets.fold(rng), sheets.cone(marks, rng), sheets.pinch(marks, rng)
    heads = [head_depth(hopper, family, rng) for family in HEADS if family != "mesh"]

    assert max(map(gaussian_curvature, papers)) < min(map(gaussian_curvature, heads)) / 20


@pytest.mark.parametrize(("yaw", "pitch"), [(30, 0), (-20, 0), (0, 30), (0, -25)])
def test_a_turned_ball_is_still_a_ball_and_its_nose_leads(yaw, pitch):
    ball = (np.sqrt(np.maximum(100**2 - X**2 - Y**2, 0)) - 100).astype("f4")
    nose = 20 * np.exp(-(X**2 + (Y - 30) ** 2) / 100, dtype="f4")
    marks = np.array([[-32.6, 0], [32.6, 0], [0, 30]])
    pose = Pose(ball + nose, marks, yaw, pitch)

    depth, offsets = pose.turn(ball)

    on_ball = np.hypot(X + offsets[..., 0], Y + offsets[..., 1]) < 70
    points = pose.foreshortening * np.dstack([X, Y, depth])[on_ball]
    fit = np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], (points**2).sum(axis=1))[0]
    assert np.abs(np.linalg.norm(points - fit[:3], axis=1) - 100).max() < 0.5
    began = pose.landmarks[:2] + np.transpose(
        [depth_at(o, pose.landmarks[:2]) for o in offsets.T.swapaxes(1, 2)]
    )
    np.testing.assert_allclose(began, marks[:2], atol=0.5)
    assert (pose.landmarks[2] - marks[2]) @ [yaw, pitch] > 0
