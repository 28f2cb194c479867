import numpy as np
import pytest

import lightfield as lf
from liveness import Face
from liveness.relief import X, field_relief, fit_relief, head_template, measure_parallax
from tests.liveness.sculpted import SHEETS, head, photograph
from tests.scenes import textured_plane


def relief_of(field, face):
    return field_relief(measure_parallax(field, face))


@pytest.mark.parametrize("disparity", [-3.1, -0.4, 0.0, 0.013, 1.7])
def test_a_plane_is_placed_to_a_few_thousandths(disparity):
    field = textured_plane(disparity, views=(5, 7), shape=(120, 140))

    parallax = measure_parallax(field, Face.from_box((25, 15, 90, 90)))

    assert parallax.nose_disparity == pytest.approx(disparity, abs=0.003)


@pytest.mark.parametrize(("views", "plane"), [((7, 7), -1.2), ((6, 8), 0.0), ((1, 9), 0.4)])
def test_a_head_has_relief(views, plane):
    relief = relief_of(*photograph(views=views, plane=plane, noise=0.002))

    assert relief.verdict == "live"
    assert 0.3 < relief.amplitude < 1.5


@pytest.mark.parametrize("sheet", SHEETS)
def test_no_sheet_has_relief(sheet):
    relief = relief_of(*photograph(SHEETS[sheet], noise=0.001))

    assert relief.verdict == "spoof"
    assert abs(relief.amplitude) < 0.25


def test_a_hollow_face_is_a_spoof():
    relief = relief_of(*photograph(lambda x, y: -head(x, y)))

    assert (relief.verdict, "hollow" in relief.reason) == ("spoof", True)


@pytest.mark.parametrize(
    ("conditions", "advice"),
    [
        ({"width": 60, "noise": 0.03}, "too small"),
        ({"light": 0.02, "noise": 0.01}, "too dark"),
        ({"views": (3, 3), "noise": 0.04}, "too little parallax"),
    ],
)
@pytest.mark.parametrize("surface", [head, SHEETS["flat"]])
def test_weak_evidence_is_undecided_and_says_what_to_do(surface, conditions, advice):
    relief = relief_of(*photograph(surface, **conditions))

    assert relief.verdict == "undecided"
    assert advice in relief.reason


def test_uneven_brightness_of_views_is_not_depth():
    field, face = photograph(SHEETS["flat"])
    gains = np.linspace(0.7, 1.3, 7)[:, None] * np.linspace(1.2, 0.8, 7)

    relief = relief_of(lf.LightField(field.views * gains[..., None, None, None]), face)

    assert abs(relief.amplitude) < 0.15


def test_the_error_covers_the_spread_of_noisy_measurements():
    face, rng = Face.from_box((0, 0, 150, 150)), np.random.default_rng(1)
    weight = np.full((1, *X.shape), 1 / 8.0**2)

    fits = [
        fit_relief(head_template(face) + rng.normal(0, 8, weight.shape), weight, face)
        for _ in range(60)
    ]

    amplitudes, errors = np.transpose([(fit.amplitude, fit.error) for fit in fits])
    assert amplitudes.mean() == pytest.approx(1, abs=0.12)
    assert 0.6 < amplitudes.std() / errors.mean() < 1.25


def test_the_error_covers_a_real_flat_target(data):
    field, rng = lf.load(data / "fields/f01-checker"), np.random.default_rng(0)
    boxes = [(*rng.uniform(0, 328 - side, 2), side, side) for side in rng.uniform(70, 220, 60)]

    reliefs = [relief_of(field, Face.from_box(box)) for box in boxes]

    assert not any(relief.verdict == "live" for relief in reliefs)
    assert 0.4 < np.sqrt(np.mean([relief.sigmas**2 for relief in reliefs])) < 1.3
