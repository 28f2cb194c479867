from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import lightfield as lf
from liveness.cli import main
from liveness.manifests import read_manifest

PATTERN = "LF_{attack}_{subject}_*"
FIELD = lf.LightField(np.zeros((2, 2, 4, 4)))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def manifest(*arguments, status=0, folder="set"):
    result = CliRunner().invoke(main, ["manifest", folder, *arguments, "-o", "lists/set.csv"])
    assert result.exit_code == status, result.output
    return result.output


def fields(*names):
    for name in names:
        lf.save(FIELD, f"set/{name}.h5")


def listed():
    return [(row.label, row.subject, row.attack) for row in read_manifest("lists/set.csv")]


def test_stacks_are_labelled_by_name_counted_and_strays_named():
    for name in ("LF_Bon_01_1", "LF_Bon_02_1", "LF_Wpa_01_1", "lf_mo1_02_2", "spare"):
        for index in range(3):
            lf.formats.write_image(f"set/all/{name}/{index}.jpg", np.zeros((8, 8)))

    output = manifest("--pattern", PATTERN, "--live", "Bon", "--stack")

    assert listed() == [
        ("live", "01", ""),
        ("live", "02", ""),
        ("spoof", "02", "mo1"),
        ("spoof", "01", "wpa"),
    ]
    assert {row.kind for row in read_manifest("lists/set.csv")} == {"stack"}
    assert "../set/all/LF_Bon_01_1," in Path("lists/set.csv").read_text()
    for counts in ("live=2, spoof=2", "mo1=1, wpa=1", "People (2): 01=2, 02=2", "all/spare"):
        assert counts in output
    assert "--stack" in manifest("--pattern", PATTERN, "--live", "Bon", status=1)


def test_folders_give_labels_splits_and_further_columns():
    fields("train/real/ann_1", "train/fake/ann_2", "test/real/ bo_1")

    manifest("--pattern", "{split}/{label}/{subject}_{take}", "--live", "real")

    rows = read_manifest("lists/set.csv")
    assert [(row.split, row.label, row.subject, row.extra["take"]) for row in rows] == [
        ("test", "live", "bo", "1"),
        ("train", "spoof", "ann", "2"),
        ("train", "live", "ann", "1"),
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([PATTERN, "--live", "Bona"], 1, "live faces: Bon, Pap"),
        ([PATTERN], 1, "--live"),
        (["{subject}-{attack}"], 1, "such as LF_Bon_01_1.h5"),
        (["LF_{attack}_*"], 2, "needs {subject}"),
        (["LF_*_{subject}_*"], 2, "needs {attack} or {label}"),
        (["LF_{attack_{subject}_*"], 2, "brace"),
    ],
)
def test_a_slip_is_refused_rather_than_mislabelled(arguments, status, cause):
    fields("LF_Bon_01_1", "LF_Pap_01_1")

    assert cause in manifest("--pattern", *arguments, status=status)
    assert not Path("lists").exists()


def test_a_grown_set_is_listed_again_but_another_set_is_not_put_in_its_place():
    arguments = ("--pattern", PATTERN, "--live", "Bon")
    fields("LF_Bon_01_1")
    manifest(*arguments)
    fields("LF_Pap_01_1")
    lf.save(FIELD, "other/LF_Bon_09_1.h5")

    manifest(*arguments)

    assert "--overwrite" in manifest(*arguments, folder="other", status=1)
    assert listed() == [("live", "01", ""), ("spoof", "01", "pap")]


def test_a_folder_given_as_a_manifest_points_to_the_command(tmp_path):
    with pytest.raises(lf.InputError, match="liveness manifest"):
        read_manifest(tmp_path)
