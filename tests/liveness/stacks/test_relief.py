import numpy as np
import pytest

import lightfield as lf
from liveness import Face
from liveness.stacks import measure_relief
from tests.liveness.stacks.scenes import PLANES, compressed, cut_out, shaken, slices
from tests.scenes import textured_plane

UNEVEN = np.array([-0.9, -0.75, -0.3, -0.2, 0.05, 0.1, 0.45, 0.6, 1.1])


def relief_of(surface, planes=PLANES, *, known=False, **scene):
    field, face = cut_out(surface, **scene)
    return measure_relief(lf.FocalStack(slices(field, planes), planes if known else None), face)


@pytest.mark.parametrize("planes", [PLANES, UNEVEN, UNEVEN[::-1], [-0.3, 0.2, 0.7]])
@pytest.mark.parametrize("known", [True, False])
def test_a_head_is_live_and_a_hollow_face_is_not_whatever_the_steps(planes, known):
    assert relief_of("head", planes, known=known).verdict == "live"
    assert "hollow" in relief_of("hollow", planes, known=known).reason


@pytest.mark.parametrize("surface", ["flat", "tilted", "wrapped", "creased"])
def test_sheets_have_no_relief_even_in_rough_stacks(surface):
    field, face = cut_out(surface)
    clean = lf.FocalStack(slices(field), PLANES)
    rough = lf.FocalStack(compressed(shaken(slices(field, bilinear=True))), PLANES)

    assert measure_relief(clean, face).verdict == "spoof"
    assert abs(measure_relief(rough, face).sigmas) < 3


def test_astigmatism_gives_a_print_no_nose():
    field, face = cut_out("flat")
    # Each view also moves sideways with its column, so upright edges focus 0.1 px a view apart.
    turn = -2j * np.pi * np.fft.rfftfreq(field.shape[3])[:, None] * 0.1
    spectra = np.fft.rfft(field.views, axis=3)
    spectra *= np.exp(turn * field.view_offsets[1][:, None, None, None])
    stack = lf.FocalStack(slices(lf.LightField(np.fft.irfft(spectra, axis=3))), PLANES)

    assert abs(measure_relief(stack, face).amplitude) < 0.1


def test_a_head_is_live_through_shake_and_breathing():
    field, face = cut_out("head")

    assert measure_relief(lf.FocalStack(shaken(slices(field))), face).verdict == "live"


@pytest.mark.parametrize("surface", ["head", "hollow"])
def test_without_order_or_background_a_head_cannot_be_told_from_a_hollow_face(surface):
    relief = relief_of(surface, wall=None)

    assert relief.verdict == "undecided"
    assert "disparities" in relief.reason


@pytest.mark.parametrize(
    ("planes", "advice"),
    [
        (np.linspace(0.5, 1.5, 9), "does not pass through the face"),
        (np.full(5, 0.2), "does not pass through the face"),
        ([0.2], "does not pass through the face"),
        (np.random.default_rng(0).permutation(PLANES), "not in order"),
    ],
)
def test_a_stack_that_cannot_tell_says_why(planes, advice):
    relief = relief_of("head", planes)

    assert relief.verdict == "undecided"
    assert advice in relief.reason


@pytest.mark.parametrize("images", [np.zeros((5, 90, 90)), np.ones((3, 4, 4))])
def test_blank_and_tiny_stacks_are_undecided(images):
    face = Face.from_eyes((30, 35), (60, 35))

    assert measure_relief(lf.FocalStack(images), face).verdict == "undecided"


def test_a_real_flat_board_is_never_live_and_its_error_is_honest(data):
    field = lf.load(data / "fields" / "f01-checker").to_grey()
    stack = lf.focal_stack(field, np.linspace(-1.5, 1.5, 21))
    corners = np.random.default_rng(0).uniform(0, 128, (12, 2))

    reliefs = [measure_relief(stack, Face.from_box((x, y, 200, 200))) for x, y in corners]

    assert "live" not in [relief.verdict for relief in reliefs]
    assert np.sqrt(np.mean([relief.sigmas**2 for relief in reliefs])) < 2
    assert np.median([relief.error for relief in reliefs]) < 0.25


@pytest.mark.parametrize("hole", [1.1, 1.4])
def test_a_hollow_face_behind_a_hole_is_not_taken_for_a_head_before_a_wall(hole):
    field, face = cut_out("hollow", wall=None)
    board = textured_plane(1.3, views=field.shape[:2], shape=field.shape[2:4]).views
    x, y = face.coordinates((0, 0, *field.shape[3:1:-1]))
    step = 1.3 / face.eye_distance  # The edge of the hole moves with the board.
    for u, v in np.ndindex(field.shape[:2]):
        radius = np.hypot(x + step * (v - 3), (y + step * (u - 3) - 0.3) / 1.2) / hole
        opening = np.clip((1 - radius) * face.eye_distance, 0, 1)[..., None]
        board[u, v] += opening * (field.views[u, v] - board[u, v])
    stack = lf.FocalStack(slices(lf.LightField(board), np.linspace(-1, 2, 13)))

    assert measure_relief(stack, face).verdict != "live"
