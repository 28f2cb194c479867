import csv

import pytest

import lightfield as lf
from liveness.manifests import Row, add_pairs

BOTH = {"a": "1", "b": "2"}


def pair(folder, name, number=1, x=10, label="", subject=""):
    nose, ear = (folder / f"{name}-face{number}-{focus}.png" for focus in ("nose", "ear"))
    place = {"face_x": x, "face_y": -5.5, "face_size": 100}
    return Row(nose, label, subject, kind="pair", ear_path=ear, extra=place)


def table(folder, *columns):
    with (folder / "manifest.csv").open(encoding="utf-8-sig") as file:
        return [tuple(row[name] for name in columns) for row in csv.DictReader(file)]


def edit(folder, old, new):
    path = folder / "manifest.csv"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_corrected_option_changes_a_label_unless_that_was_typed(tmp_path, caplog):
    def add(label, **options):
        rows = [pair(tmp_path, name, label=label, subject=name) for name in "ab"]
        add_pairs(tmp_path, rows, BOTH, **options)
        return table(tmp_path, "label")

    add("live")
    edit(tmp_path, "live,b", "none,b")

    assert add("live") == [("live",), ("none",)]
    assert not caplog.text
    assert add("spoof") == [("spoof",), ("none",)]
    assert "keeps its label 'none'" in caplog.text
    assert add("spoof", overwrite=True) == [("spoof",), ("spoof",)]


def test_a_typed_label_follows_its_face_when_the_faces_are_renumbered(tmp_path):
    add_pairs(tmp_path, [pair(tmp_path, "a", x=300)], {"a": "1"})
    edit(tmp_path, "nose.png,,", "nose.png,live,ann")

    add_pairs(tmp_path, [pair(tmp_path, "a", 1, x=10), pair(tmp_path, "a", 2, x=304)], {"a": "1"})

    assert table(tmp_path, "path", "subject") == [
        ("a-face2-nose.png", "ann"),
        ("a-face1-nose.png", ""),
    ]


def test_another_picture_under_the_same_name_inherits_no_label(tmp_path):
    add_pairs(tmp_path, [pair(tmp_path, "a", label="live")], {"a": "one picture"})

    add_pairs(tmp_path, [pair(tmp_path, "a")], {"a": "another"}, overwrite=True)

    assert table(tmp_path, "label") == [("",)]


def test_a_deleted_row_stays_deleted(tmp_path):
    rows = [pair(tmp_path, "a"), pair(tmp_path, "b")]
    add_pairs(tmp_path, rows, BOTH)
    edit(tmp_path, (tmp_path / "manifest.csv").read_text().splitlines()[1] + "\n", "")

    assert len(add_pairs(tmp_path, rows, BOTH)) == 1
    assert len(add_pairs(tmp_path, rows, BOTH, overwrite=True)) == 2


def test_a_spreadsheets_manifest_keeps_its_form_and_all_its_cells(tmp_path):
    (tmp_path / "manifest.csv").write_text(
        "May\nPath;Label;Subject;face_x;face_y;face_size;My note\n"
        "a-face1-nose.png;Live;Zoë;10,0;-5,5;100;tired;a stray cell\n"
        "elsewhere/c.h5;spoof;cy;;-5,5;;\n",
        encoding="utf-8-sig",
    )

    add_pairs(tmp_path, [pair(tmp_path, "a"), pair(tmp_path, "b")], BOTH)

    assert (tmp_path / "manifest.csv").read_text("utf-8").splitlines() == [
        "\ufeffMay",
        "Path;Label;Subject;face_x;face_y;face_size;My note;;kind;ear_path",
        "a-face1-nose.png;Live;Zoë;10;-5.5;100;tired;a stray cell;pair;a-face1-ear.png",
        "elsewhere/c.h5;spoof;cy;;-5,5;;;;;",
        "b-face1-nose.png;;;10;-5.5;100;;;pair;b-face1-ear.png",
    ]


def test_a_manifest_that_cannot_be_read_is_left_alone(tmp_path):
    typed = "path,subject\na.png,Zoë\n".encode("cp1252")
    (tmp_path / "manifest.csv").write_bytes(typed)

    with pytest.raises(lf.InputError, match=r"not UTF-8.*--overwrite"):
        add_pairs(tmp_path, [pair(tmp_path, "b")], {"b": "2"})

    assert (tmp_path / "manifest.csv").read_bytes() == typed
