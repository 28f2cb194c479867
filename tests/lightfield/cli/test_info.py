import numpy as np
from click.testing import CliRunner

import lightfield as lf
from lightfield.cli import main

CAMERA = {
    "model": "ILLUM",
    "time": "2015-03-01T10:41:51.000Z",
    "focal_length": 0.0242,
    "exposure_time": 0.004,
    "iso": 80,
    "firmware": "2.0",
}


def info(*arguments):
    result = CliRunner().invoke(main, ["info", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_a_folder_gets_one_row_for_each_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lf.save(lf.LightField(np.zeros((3, 5, 4, 6)), metadata={"camera": CAMERA}), "card/a.h5")
    lf.save(lf.FocalStack(np.zeros((2, 4, 6)), metadata={"camera": {"iso": "high"}}), "card/b.h5")
    (tmp_path / "card/c.h5").write_text("damaged")

    assert info("card") == (
        1,
        [
            "path kind size camera taken lens shutter ISO",
            "card/a.h5 field 3 x 5 views of 6 x 4 ILLUM 2015-03-01 10:41 24.2 mm 1/250 s 80",
            "card/b.h5 stack 2 slices high",
        ],
    )
    assert "firmware 2.0" in info("card", "--long")[1]
    assert "firmware 2.0" in info("card/a.h5")[1]


def test_each_stack_of_a_folder_gets_a_row(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a_0", "a_1", "b_0", "b_1", "b_2"):
        lf.formats.write_image(f"set/{name}.png", np.zeros((4, 6)))

    assert info("set", "--stack")[1][1:] == [
        "set/a_0.png stack 2 slices",
        "set/b_0.png stack 3 slices",
    ]
