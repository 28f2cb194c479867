import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import lightfield as lf
from lightfield.cli import main
from tests.lightfield.depth.scenes import card_before_wall

FIELD, _ = card_before_wall()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lf.save(FIELD, "field.h5")
    lf.save(lf.focal_stack(FIELD, [-1, 0, 1]), "stack.h5")
    return lambda words: CliRunner().invoke(main, ["refocus", *words.split()])


@pytest.mark.parametrize(
    ("words", "card", "wall"),
    [
        ("field.h5", True, False),
        ("stack.h5", True, True),
        ("field.h5 --disparity -1", False, True),
        ("field.h5 --disparity 0 --aperture 0", True, True),
        ("field.h5 --alpha 1", False, False),
        ("field.h5 --at 36,32 --shape circle", True, False),
        ("field.h5 --at 36,32 --tilt 0.01,0", True, False),
        ("field.h5 --all-in-focus", True, True),
        ("stack.h5 --at 70,8", False, True),
        ("stack.h5 --all-in-focus", True, True),
    ],
)
def test_the_right_things_are_sharp(run, words, card, wall):
    assert run(f"{words} -o out.png").exit_code == 0
    errors = abs(lf.formats.read_image("out.png") - FIELD.center_view)
    assert (errors[26:38, 30:42].mean() < 0.01, errors[2:10, 62:78].mean() < 0.01) == (card, wall)


@pytest.mark.parametrize(("mode", "frames"), [("--sweep", 6), ("--parallax", 4)])
def test_sweeps_are_animations(run, mode, frames):
    assert run(f"field.h5 {mode} --frames 4 --region 10,10,30,20 -o out.gif").exit_code == 0
    with Image.open("out.gif") as animation:
        assert (animation.n_frames, animation.size) == (frames, (30, 20))


def test_a_focus_sweep_can_be_kept_as_a_stack(run):
    assert run("field.h5 --sweep --frames 3 -o out.h5").exit_code == 0
    np.testing.assert_allclose(lf.load_stack("out.h5").disparities, [-1, 0, 1], atol=0.1)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("field.h5 -o out.png --frames 3", 2, "does not apply"),
        ("field.h5 -o out.png --disparity 0 --sweep", 2, "only one"),
        ("field.h5 -o out.png --disparity nan", 2, "nan"),
        ("field.h5 -o out.png --alpha 0", 2, "--alpha"),
        ("field.h5 -o out.png --all-in-focus --aperture 0", 2, "does not apply"),
        ("field.h5 -o out.gif --disparity 0", 2, ".png"),
        ("field.h5 -o field.h5 --sweep", 2, "is an input"),
        ("field.h5 -o out.png --at 500,5", 1, "field.h5: the point"),
        ("field.h5 -o out.png --disparity 0 --region 0,0,999999,999999", 1, "region"),
        ("stack.h5 -o out.png --disparity 0", 1, "focal stack"),
    ],
)
def test_mistakes_get_one_message_and_no_output(run, tmp_path, words, status, cause):
    result = run(words)
    assert (result.exit_code, len(list(tmp_path.iterdir()))) == (status, 2)
    assert cause in result.stderr
