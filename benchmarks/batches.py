"""What a batch costs beyond its task, and how the report fares at 10,000 inputs.

python benchmarks/batches.py
"""

import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import lightfield as lf
from liveness import reports

ILLUM_BYTES = 52_000_000
VERDICTS = ("live", "spoof", "undecided")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def bookkeeping(folder, count, size):
    """Print the time for each input of a task that does next to nothing."""
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.in").write_bytes(os.urandom(size))
    sources = [lf.batch.Source(path, Path(path.stem)) for path in folder.iterdir()]

    def run():
        list(lf.batch.run(lambda _, stem: stem.write_text(""), sources, output=folder / "out"))

    first, again = (1000 * seconds(run) / count for _ in range(2))
    print(f"{count} inputs of {size:,} bytes: {first:.1f} ms each; {again:.1f} ms when skipped")


def report(folder, count):
    """Print the size of the report, and the time to write it, open it and filter it."""
    folder.mkdir()
    lf.formats.write_image(folder / "any.jpg", np.random.default_rng(0).random((625, 900, 3)))
    outcomes = []
    for number in range(count):
        name = f"IMG_{number:05}"
        os.link(folder / "any.jpg", folder / f"{name}-faces.jpg")
        face = {
            "box": [80, 130, 170, 170],
            "verdict": VERDICTS[number % 3],
            "score": 1.5,
            "reason": "the nose and eye sockets have depth (relief 1.10 ± 0.04, where a head has 1 "
            "and a sheet 0)",
            "evidence": {"relief": 1.1, "relief_error": 0.04, "scores": {"lfhog": 1.5}},
        }
        source = lf.batch.Source(folder / f"{name}-faces.jpg", Path(name))
        outcomes.append(lf.batch.Outcome(source, "done", {"faces": [face]}))
    writing = seconds(lambda: reports.write_detections(folder, outcomes))
    path = folder / "report.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = seconds(lambda: page.goto(path.as_uri()))
        filtering = seconds(lambda: page.click("label.spoof"))
    print(
        f"Report of {count:,} inputs: {path.stat().st_size / 1e6:.1f} MB, written in "
        f"{writing:.2f} s, opened in {opening:.2f} s, filtered in {filtering:.2f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bookkeeping(Path(scratch, "small"), 1000, 1000)
        bookkeeping(Path(scratch, "large"), 10, ILLUM_BYTES)
        report(Path(scratch, "thousand"), 1000)
        report(Path(scratch, "many"), 10_000)
