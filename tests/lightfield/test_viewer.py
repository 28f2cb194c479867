import base64
import io
import re
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage.registration import phase_cross_correlation

import lightfield as lf
from lightfield.viewer import write_page
from tests.scenes import textured_plane

NEAR, FAR = 1.0, -1.0
LEFT, RIGHT = np.s_[12:-12, 12:52], np.s_[12:-12, 76:116]
TITLE = "</title><script>window.hacked = 1</script> B5143104560.LFR"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def field():
    """A near plane on the left and a far one on the right."""
    halves = [textured_plane(d, views=(7, 7), shape=(80, 64)).views for d in (NEAR, FAR)]
    camera = {"serial": "B5143104560", "model": "<img src=x onerror='window.hacked = 1'>"}
    return lf.LightField(np.concatenate(halves, axis=3), metadata={"camera": camera})


@pytest.fixture(scope="module")
def pages(tmp_path_factory, field):
    folder = tmp_path_factory.mktemp("pages")
    write_page(field, folder / "field.html", title=TITLE)
    write_page(lf.focal_stack(field, np.linspace(NEAR, FAR, 5)), folder / "stack.html")
    return folder


@pytest.fixture
def visit(browser, pages):
    """Open a page with no network, and fail on any error or request."""
    context = browser.new_context(
        offline=True, has_touch=True, viewport={"width": 800, "height": 600}
    )
    context.set_default_timeout(120_000)
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))

    def open_page(name):
        page.goto((pages / name).as_uri())
        picture(page)
        return page

    yield open_page
    context.close()
    assert not trouble


def picture(page):
    page.wait_for_selector("#stage[aria-busy=false]")
    address = page.evaluate("document.querySelector('canvas').toDataURL()")
    with Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))) as image:
        return np.asarray(image.convert("RGB"), float)


def contrast(page):
    image = picture(page)[..., 1]
    return image[LEFT].std(), image[RIGHT].std()


def place(page, share):
    box = page.locator("canvas").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


@pytest.mark.parametrize("name", ["field.html", "stack.html"])
def test_a_click_or_a_tap_brings_that_place_into_focus(visit, field, name):
    page = visit(name)
    sharp = lf.color.to_srgb8(field.center_view).std()

    page.mouse.click(*place(page, 0.25))
    left, right = contrast(page)
    assert left > 0.8 * sharp > 2 * right
    page.touchscreen.tap(*place(page, 0.75))
    left, right = contrast(page)
    assert right > 0.8 * sharp > 2 * left
    page.get_by_role("button", name="All in focus").click()
    assert min(contrast(page)) > 0.8 * sharp


def test_dragging_moves_near_things_with_the_pointer(visit):
    page = visit("field.html")
    page.mouse.click(*place(page, 0.75))
    page.get_by_label("Aperture").fill("0")
    before = picture(page)[..., 1]

    page.mouse.move(*place(page, 0.4))
    page.mouse.down()
    page.mouse.move(*place(page, 0.55), steps=3)
    page.mouse.up()

    after = picture(page)[..., 1]
    near, far = (
        phase_cross_correlation(
            after[half] - after.mean(), before[half] - before.mean(), normalization=None
        )[0]
        for half in (LEFT, RIGHT)
    )
    assert near[0] == 0
    assert near[1] >= 3
    assert far.tolist() == [0, 0]


def test_the_keyboard_focuses_and_shows_depth(visit):
    page = visit("field.html")
    for _ in range(24):
        page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    left, right = contrast(page)
    assert right > 2 * left

    page.keyboard.press("d")
    page.mouse.move(*place(page, 0.25))

    red = picture(page)[..., 0]
    assert red[LEFT].mean() > red[RIGHT].mean() + 80
    assert float(page.locator("#readout").inner_text().split()[1]) == pytest.approx(NEAR, abs=0.05)


def test_a_real_stack_file_brings_its_parallax(visit, pages, data):
    path = data / "containers/IMG_0002-stk.lfp"
    write_page(lf.load_stack(path), pages / "real.html", lytro_file=path)
    views, places = lf.lytro.read_parallax(path)
    page = visit("real.html")

    for _ in range(4):
        page.keyboard.press("Shift+ArrowDown")

    shown = cv2.resize(picture(page), views.shape[2:0:-1])
    nearest = np.abs(views[:, ::9, ::9] - shown[::9, ::9]).mean(axis=(1, 2, 3)).argmin()
    assert places[nearest, 1] > 0.2
    assert (pages / "real.html").stat().st_size < 15e6


def test_names_stay_text_and_the_serial_number_stays_out(visit, pages):
    page = visit("field.html")

    assert page.evaluate("window.hacked") is None
    assert page.locator("h1").inner_text().startswith("</title><script>")
    assert "B5143104560" not in (pages / "field.html").read_text(encoding="utf-8")


def test_pictures_that_compress_badly_still_fit(tmp_path, field, monkeypatch):
    monkeypatch.setattr("lightfield.viewer.page._PICTURE_BYTES", 50_000)

    write_page(field, tmp_path / "a.html")

    text = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert 25_000 < sum(map(len, re.findall(r"data:image/jpeg[^\"]+", text))) < 55_000
