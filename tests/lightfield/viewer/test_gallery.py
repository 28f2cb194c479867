import json

import pytest
from click.testing import CliRunner

from lightfield.cli import main
from tests.cameras import ILLUM, container, waves, write
from tests.lightfield.lytro.test_stacks import DEPTH, second_version

from .browsers import wait_until

AWKWARD = "<b>50% #1 é?"


def picture(seed):
    metadata = ILLUM.metadata("B")
    metadata["devices"]["clock"] = {"zuluTime": "2015-05-17T13:31:37.412Z"}
    frame = ILLUM.pack(ILLUM.mosaic(waves(0.2, ILLUM.spacing, seed)))
    return frame, json.dumps(metadata).encode()


def bare(stem, seed):
    return dict(zip((f"{stem}.RAW", f"{stem}.TXT"), picture(seed), strict=True))


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def gallery(tmp_path_factory):
    """Two cards, viewed into one folder by two runs."""
    folder = tmp_path_factory.mktemp("gallery")
    write(folder / "one", bare(f"DCIM/100PHOTO/{AWKWARD}", 0) | {"DCIM/cut.LFR": b"\x89LFP"})
    write(folder / "two", bare("index", 1))

    first, second = (run("view", folder / card, "-o", folder / "out") for card in ("one", "two"))

    assert (first.exit_code, second.exit_code) == (1, 0)
    assert "cut.LFR" in first.stderr and "1 added, 1 failed" in first.stderr
    assert second.stdout.strip() == str(folder / "out/index.html")
    return folder


def test_each_thumbnail_opens_its_viewer_and_leads_back(gallery, visit):
    page = visit(gallery / "out/index.html")
    titles = [page.text(f"li:nth-child({n}) h2") for n in (1, 2)]
    assert titles == [f"DCIM/100PHOTO/{AWKWARD}", "index-picture"]
    assert "2015-05-17 13:31 UTC" in page.text("li") and "1/100 s" in page.text("li")
    wait_until(lambda: page.evaluate("[...document.images].every((image) => image.complete)"))
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [13, 13]

    page.follow("li a")
    page.wait_for("#stage[aria-busy=false]")
    assert page.text("h1").endswith(AWKWARD)

    page.follow("header a")
    assert page.count("li") == 2


def test_a_gallery_names_no_folder_above_the_card(gallery):
    for path in (gallery / "out").rglob("*.html"):
        assert gallery.name not in path.read_text("utf-8")


def test_a_second_run_does_nothing_again(gallery):
    assert "1 skipped" in run("view", gallery / "two", "-o", gallery / "out").stderr


@pytest.mark.parametrize("output", ["a.png", "two/index.RAW"])
def test_an_output_that_is_neither_page_nor_folder_is_refused(gallery, output):
    result = run("view", gallery / "two/index.RAW", "-o", gallery / output)

    assert result.exit_code == 2 and "must end in .html" in result.stderr


@pytest.mark.parametrize("command", ["decode", "view"])
def test_a_desktop_library_gives_its_pictures_and_no_failure(tmp_path, command):
    files = {
        "raw.lfp": ILLUM.picture(ILLUM.mosaic(waves(0.2, ILLUM.spacing))),
        "stack.view.lfp": container({"frames": [{"frame": {}}], "views": [{"recipe5": {}}]}, []),
        "stack.preadjust.lfp": b"{}",
        "stack.lfp": second_version({"kind": "edofWarp", "perImage": []}),
        "dm.lfp": DEPTH,
    }
    write(tmp_path / "My.lytrolibrary/bin/picture", files)

    result = run(command, tmp_path / "My.lytrolibrary", "-o", tmp_path / "out")

    assert result.exit_code == 0
    assert ("1 decoded, 0 failed" if command == "decode" else "1 added, 0 failed") in result.stderr
