import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import lightfield as lf
from liveness import reports


@pytest.fixture
def card(tmp_path):
    (tmp_path / "my card").mkdir()
    return tmp_path / "my card"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def face(verdict):
    return {"box": [0, 0, 150, 150], "verdict": verdict, "score": 0.5, "reason": "it is so"}


def outcome(card, name, *verdicts, error=None, stored_as=None):
    path = card / f"{name}.h5"
    path.touch()
    source = lf.batch.Source(path, Path(stored_as or name), root=card)
    if error:
        return lf.batch.Outcome(source, "failed", error=f"{path}: {error}")
    return lf.batch.Outcome(source, "done", {"faces": list(map(face, verdicts))})


def stored(out):
    lines = map(json.loads, (out / "detections.jsonl").read_text().splitlines())
    return [
        (line["path"], line.get("error") or [face["verdict"] for face in line["faces"]])
        for line in lines
    ]


def test_runs_add_up_and_no_failure_displaces_a_result(card, out):
    reports.write_detections(out, [outcome(card, "a", "live"), outcome(card, "b", error="cut.")])
    reports.write_detections(out, [outcome(card, "a", error="cut."), outcome(card, "b", "spoof")])
    assert ("my card/a.h5", "my card/a.h5: cut.") in stored(out)
    mistyped = lf.batch.find_sources([card / "typo"])

    reports.write_detections(out, [outcome(card, "a", "undecided", stored_as="a-3fa9c2")])
    reports.write_detections(out, list(lf.batch.run(print, mistyped)))

    assert stored(out) == [
        ("my card/a.h5", ["live"]),
        ("my card/b.h5", ["spoof"]),
        ("my card/a.h5", ["undecided"]),
    ]
    assert "3 inputs, of which 0 failed" in (out / "report.html").read_text("utf-8")


def test_the_lines_of_the_first_release_are_kept_without_their_folders(card, out, tmp_path):
    out.mkdir()
    old = [{"path": str(card / "day" / f"{name}.h5"), "faces": [face("live")]} for name in "ab"]
    (out / "detections.jsonl").write_text("".join(json.dumps(line) + "\n" for line in old))
    for name in "ab":
        lf.formats.write_image(out / "day" / f"{name}-faces.jpg", np.zeros((4, 4)))
    failure = outcome(card, "c", error=f"{card}/white images/sn.tar cannot calibrate this.")

    reports.write_detections(out, [outcome(card, "b", "spoof", stored_as="day/b"), failure])

    assert stored(out) == [
        ("day/a.h5", ["live"]),
        ("my card/b.h5", ["spoof"]),
        ("my card/c.h5", "my card/c.h5: sn.tar cannot calibrate this."),
    ]
    assert tmp_path.name not in (out / "report.html").read_text("utf-8")


def test_somebody_elses_file_is_not_replaced(card, out):
    out.mkdir()
    (out / "detections.jsonl").write_text('{"cars": 3}\n')

    with pytest.raises(lf.InputError, match=r"line 1 .*--overwrite"):
        reports.write_detections(out, [outcome(card, "a")])

    assert "cars" in (out / "detections.jsonl").read_text()


def test_the_page_filters_shows_evidence_and_fits_a_phone(card, out):
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    odd = "<img src=x onerror=alert(1)> #1 100%"
    outcomes = [outcome(card, f"{'long' * 20}{number}", "spoof") for number in range(200)]
    outcomes += [outcome(card, odd, "live"), outcome(card, "cut", error="it is cut short.")]
    for ending in ("faces.jpg", "face1-nose.png", "face1-ear.png"):
        lf.formats.write_image(out / f"{odd}-{ending}", np.zeros((150, 150)))
    reports.write_detections(out, outcomes)

    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.goto((out / "report.html").as_uri())
        shown = page.locator("#list > :visible")

        assert shown.count() == 48
        assert "it is cut short" in shown.first.inner_text()
        assert shown.first.bounding_box()["y"] < 500
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.click("label.live")
        assert odd in shown.inner_text()
        shown.click()
        page.wait_for_function("document.querySelector('[open] figure img')?.naturalWidth == 150")
    assert (out / "report.html").stat().st_size < 700 * len(outcomes) + 10_000
