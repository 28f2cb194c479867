import subprocess
import sys
from dataclasses import replace

import pytest

import lightfield as lf
from liveness.manifests import Row, read_manifest, write_manifest

CLEAN = """path,label,subject,attack,split,x,y,width,height
día/a.h5,live,ann,,train,10.5,20,100,100
día/b.h5,spoof,bo,wrapped paper,dev,,,,
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "día").mkdir()
    for name in "ab":
        (tmp_path / "día" / f"{name}.h5").touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
        return read_manifest(tmp_path / "manifest.csv")

    return read


def test_clean_manifest(read, tmp_path):
    assert read(CLEAN) == [
        Row(tmp_path / "día/a.h5", "live", "ann", split="train", box=(10.5, 20, 100, 100)),
        Row(tmp_path / "día/b.h5", "spoof", "bo", "wrapped paper", "dev"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("10.5", "10,5"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.upper().replace("ANN", "ann").replace("BO", "bo"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("\n", ",,\n\n,,,\n"),
        "Captures of May\n\n" + CLEAN,
        CLEAN.replace(",,,,", ",NA,NA,NA,NA").replace("dev", "Validation"),
        CLEAN.replace(",,,,", "").replace("í", "i\u0301"),
    ],
)
def test_saved_another_way_it_reads_the_same(read, text):
    assert read(text) == read(CLEAN)


def test_one_person_under_several_spellings(tmp_path):
    people = [Row(tmp_path, "live", name).person for name in ("Ann", "ANN", "007", "7", "70")]

    assert people == ["ann", "ann", "7", "7", "70"]


def test_every_bad_row_is_listed_with_its_line(read):
    rows = [
        ("gone.h5,live,cy", "gone.h5 does not exist"),
        ("día/a.h5,real,", "label is 'real'.*; subject is empty"),
        ("día/a.h5,live,cy,,,1,2", "width, height missing"),
        ("día/a.h5,live,cy,,,one,2,3,4", "x is 'one', not a number"),
        ('día/a.h5,live,cy,,,"1,200",2,3,4', "may be thousands"),
        ("día/a.h5,live,cy,,,1,2,0,4", "must be positive"),
        ("día/a.h5,live,cy,,,1,5,2,3,4", "10 cells under 9 columns"),
        ("día/b.h5,live,cy", "same face as line 3"),
    ]

    with pytest.raises(lf.InputError, match="8 bad rows") as refusal:
        read(CLEAN + "\n" + "\n".join(row for row, _ in rows))

    for line, (_, cause) in enumerate(rows, 5):
        refusal.match(f"line {line}: .*{cause}")


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (CLEAN, "cp1252", "line 2 is not UTF-8"),
        (CLEAN.replace("subject", "person"), "utf-8", "no column named subject"),
        (CLEAN.replace("attack", "Label"), "utf-8", "two columns are named label"),
        (CLEAN.splitlines()[0], "utf-8", "no rows"),
        (CLEAN.replace("ann", '"ann'), "utf-8", "line 2: .*quotation mark"),
        ("", "utf-8", "no column named"),
    ],
)
def test_unusable_files_name_the_cause(read, text, encoding, cause):
    with pytest.raises(lf.InputError, match=f"manifest.csv: .*{cause}"):
        read(text, encoding)


def test_written_rows_come_back_and_formulas_stay_text(read, tmp_path):
    first, second = read(CLEAN)
    rows = [
        replace(first, subject="=1+1", box=(-5, 2, 3, 4), extra={"note": 'a, "b"'}),
        replace(
            second, kind="pair", ear_path=first.path, eyes=((1, 2), (3, 4)), extra={"note": ""}
        ),
    ]
    path = tmp_path / "elsewhere" / "manifest.csv"

    write_manifest(path, rows)

    assert read_manifest(path) == rows
    assert "../día/a.h5,live,'=1+1," in path.read_text(encoding="utf-8")


def test_the_manifest_needs_no_heavy_import():
    code = "import sys; from liveness.manifests import Row; print('sklearn' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
