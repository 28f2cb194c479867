import shutil

import pytest

from .browsers import Chromium, Firefox

PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}


@pytest.fixture(scope="package", params=PROGRAMS)
def tab(request, tmp_path_factory):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if program is None:
        pytest.skip(f"{request.param} is not installed")
    if request.param == "firefox":
        starting = Firefox.start(program, tmp_path_factory.mktemp("profile"))
    else:
        starting = Chromium.start(program, pytest.importorskip("playwright.sync_api"))
    with starting as started:
        yield started


@pytest.fixture
def visit(tab):
    """Open a page, and fail on any error in it."""

    def open_page(path, width=800, height=600):
        tab.open(path, width, height)
        tab.wait_for("#stage[aria-busy=false], ul")
        if tab.evaluate("innerWidth") != width:
            pytest.skip(f"this browser's window cannot be {width} pixels wide")
        return tab

    yield open_page
    assert not tab.errors()
