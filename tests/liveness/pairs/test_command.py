import csv
import os
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import lightfield as lf
from liveness import defocus_pair
from liveness.cli import main
from liveness.training import read_manifest
from tests.liveness.stacks.scenes import PLANE, cut_out, shaken, slices


def pairs(*arguments, status=0):
    result = CliRunner().invoke(main, ["pairs", *map(str, arguments), "-o", "out"])
    assert result.exit_code == status, result.output
    return result.output


def written():
    with open("out/manifest.csv", encoding="utf-8-sig") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def scenes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for surface in ("head", "flat"):
        lf.save(cut_out(surface, wall=None)[0], f"scenes/{surface}.h5")


def test_every_face_gets_a_pair_and_the_manifest_is_ready_for_training():
    both = np.concatenate([cut_out(name, wall=None)[0] for name in ("head", "flat")], axis=3)
    lf.save(lf.LightField(both), "two.h5")

    pairs("two.h5", "--label", "live", "--subject", "grace", "--full-frames")

    head, flat = read_manifest("out/manifest.csv")
    assert (head.kind, head.label, head.subject) == ("pair", "live", "grace")
    noses = [float(row.extra["nose_disparity"]) for row in (head, flat)]
    np.testing.assert_allclose(noses, PLANE, atol=0.02)
    assert float(head.extra["ear_disparity"]) < PLANE - 0.08
    assert float(flat.extra["ear_disparity"]) == pytest.approx(PLANE, abs=0.01)
    assert lf.formats.read_image(flat.ear_path).shape == (150, 150, 1)
    assert lf.formats.read_image("out/two-face2-ear-frame.png").shape == both.shape[2:]


def test_a_manifest_carries_its_labels_over_and_the_files_keep_the_small_differences(tmp_path):
    field, face = cut_out("head", wall=None)
    eyes = ",".join(str(v) for name in ("left_eye", "right_eye") for v in face.landmarks[name])
    (tmp_path / "in.csv").write_text(
        "path,label,subject,attack,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"
        f"scenes/head.h5,live,a,,{eyes}\nscenes/flat.h5,spoof,b,print,,,,\n"
    )

    pairs("in.csv")

    rows = read_manifest("out/manifest.csv")
    assert [(r.label, r.subject, r.attack) for r in rows] == [
        ("live", "a", ""),
        ("spoof", "b", "print"),
    ]
    expected = defocus_pair(
        field, face.from_eyes(face.landmarks["left_eye"], face.landmarks["right_eye"])
    )
    stored = [lf.formats.read_image(path)[..., 0] for path in (rows[0].path, rows[0].ear_path)]
    np.testing.assert_allclose(stored, np.clip(expected, 0, 1), atol=1e-4)


def test_a_rerun_skips_what_is_done_and_redoes_a_changed_option():
    assert "fill in its label" in pairs("scenes")
    first = written()

    assert "2 skipped" in pairs("scenes")
    assert written() == first
    assert "skipped" not in pairs("scenes", "--rule", "offset")


def test_a_video_and_a_folder_of_a_focus_sweep():
    planes = np.linspace(-0.95, 1.45, 25)
    images = shaken(slices(cut_out("head", wall=None)[0], planes))
    video = cv2.VideoWriter("sweep.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, images.shape[:0:-1])
    for index, image in enumerate(images):
        lf.formats.write_image(f"frames/{index}.png", image)
        video.write(cv2.cvtColor(lf.color.to_srgb8(image), cv2.COLOR_GRAY2BGR))
    video.release()

    pairs("sweep.avi", "frames", "--stack")

    found = [planes[[int(row["nose_slice"]), int(row["ear_slice"])]] for row in written()]
    np.testing.assert_allclose(found, [[0.25, 0.15]] * 2, atol=0.01)


def test_two_photographs_with_given_eyes():
    for name, image in zip("ne", slices(cut_out("head", wall=None)[0], [0.25, 0.13]), strict=True):
        lf.formats.write_image(f"{name}.jpg", image)

    assert "--ear" in pairs("n.jpg", "e.jpg", status=1)
    pairs("n.jpg", "--ear", "e.jpg", "--eyes", "96.5,112,183.5,108")

    (row,) = written()
    assert float(row["face_size"]) == pytest.approx(200, abs=1)


def test_a_bad_file_and_a_faceless_one_do_not_stop_the_rest(tmp_path):
    (tmp_path / "scenes" / "cut.h5").write_bytes(b"\x89HDF")
    lf.save(lf.LightField(np.ones((3, 3, 80, 80))), "scenes/wall.h5")

    output = pairs("scenes", status=1)

    assert "cut.h5" in output
    assert "wall.h5: no face" in output
    assert len(written()) == 2


@pytest.mark.parametrize(
    "options", [["--eyes", "1,2,3"], ["--eyes", "9,0,1,0"], ["--eyes", "1,0,9,0"], ["in.csv"]]
)
def test_wrong_calls(options):
    pairs("scenes", *options, status=2)


def test_runs_add_up_and_typed_labels_survive(tmp_path):
    pairs("scenes/head.h5", "--label", "live", "--subject", "a")
    pairs(tmp_path / "scenes/flat.h5")
    manifest = tmp_path / "out/manifest.csv"
    manifest.write_text(manifest.read_text().replace("nose.png,,", "nose.png,spoof,b"))

    pairs("scenes/typo.h5", status=1)
    pairs("scenes", "--rule", "offset")

    assert [(row["label"], row["subject"], row["rule"]) for row in written()] == [
        ("live", "a", "offset"),
        ("spoof", "b", "offset"),
    ]
    assert "is the input" in pairs("out/manifest.csv", status=2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_names_make_a_manifest_that_can_be_read(tmp_path):
    (tmp_path / "scenes/head.h5").rename(os.fsdecode(b"scenes/caf\xe9.h5"))
    (tmp_path / "scenes/flat.h5").rename("scenes/ flat.h5")

    pairs("scenes", "--label", "live", "--subject", "a")

    names = [row.path.name for row in read_manifest("out/manifest.csv")]
    assert names == [" flat-face1-nose.png", "caf%E9-face1-nose.png"]


def test_relative_paths_reach_a_cluster():
    distributed = pytest.importorskip("distributed")
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}

    with distributed.LocalCluster(n_workers=1, processes=False, **private) as cluster:
        pairs("scenes/head.h5", "--scheduler", cluster.scheduler_address)

    assert [row["source"] for row in written()] == ["scenes/head.h5"]
