import json

import cv2
import numpy as np
import pytest

import lightfield as lf
from tests.scenes import textured_plane


def write(path, samples):
    """Lay out views so that pixel (tile y + r, tile x + c) is view (r, c) at (y, x)."""
    tile, _, rows, cols, channels = samples.shape
    picture = np.empty((rows * tile, cols * tile, channels), samples.dtype)
    for r, c in np.ndindex(tile, tile):
        picture[r::tile, c::tile] = samples[r, c][..., [2, 1, 0, 3][:channels]]
    cv2.imwrite(str(path), picture)


@pytest.mark.parametrize("tile", [14, 15])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [3, 4])
def test_views_and_weights_keep_their_precision(tmp_path, tile, dtype, channels):
    top = np.iinfo(dtype).max
    samples = np.random.default_rng(0).integers(
        top, size=(tile, tile, 8, 11, channels), dtype=dtype
    )
    write(tmp_path / "a_eslf.png", samples)

    field = lf.load(tmp_path / "a_eslf.png")

    light = lf.color.to_srgb(field.views) if dtype == np.uint8 else field.views
    np.testing.assert_allclose(light * top, samples[..., :3], atol=0.02)
    np.testing.assert_allclose(
        field.weights, samples[..., 3] / top if channels == 4 else 1, atol=1e-6
    )


@pytest.mark.parametrize(("tile", "shape"), [(14, (30, 45)), (15, (28, 42)), (7, (40, 40))])
def test_parallax_shows_the_tile_size(tmp_path, tile, shape):
    views = textured_plane(0.4, views=(tile, tile), shape=shape, channels=3).views
    write(tmp_path / "a.png", (views * 65535).astype(np.uint16))

    np.testing.assert_allclose(lf.load(tmp_path / "a.png").views, views, atol=1e-4)


def test_vignetting_shows_the_tile_size(tmp_path):
    shade = np.sin(np.pi * (np.arange(14) + 0.5) / 14) ** 2  # Its steps repeat every 7 pixels.
    views = textured_plane(0, views=(14, 14), shape=(30, 45), channels=3).views
    views = views * np.outer(shade, shade)[..., None, None, None]
    write(tmp_path / "a.png", (views * 65535).astype(np.uint16))

    assert lf.load(tmp_path / "a.png").shape == views.shape


def test_an_ambiguous_tile_size_is_asked_for(tmp_path):
    path = tmp_path / "a.eslf.png"
    write(path, np.random.default_rng(0).integers(255, size=(14, 14, 15, 30, 3), dtype=np.uint8))

    with pytest.raises(lf.InputError, match="--tile"):
        lf.load(path)
    with pytest.raises(lf.InputError, match="no whole tiles"):
        lf.load(path, tile=13)
    assert lf.load(path, tile=14).shape == (14, 14, 15, 30, 3)


def test_other_programs_find_the_views(tmp_path, field):
    lf.save(field, tmp_path / "a.png")

    picture = cv2.imread(str(tmp_path / "a.png"), cv2.IMREAD_UNCHANGED)[1::4, 3::5] / 65535

    np.testing.assert_allclose(picture[..., 2::-1], field.views[1, 3], atol=1e-5)
    np.testing.assert_allclose(picture[..., 3], field.weights[1, 3], atol=1e-5)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_photograph_is_no_light_field(tmp_path, name):
    lf.formats.write_image(
        tmp_path / name, textured_plane(0, views=(1, 1), shape=(224, 336)).center_view
    )

    with pytest.raises(lf.InputError, match=name):
        lf.load(tmp_path / name)


def test_the_toolboxs_jpeg_is_linear(tmp_path, caplog):
    write(tmp_path / "a.eslf.jpg", np.full((14, 14, 8, 11, 3), 51, np.uint8))

    np.testing.assert_allclose(lf.load(tmp_path / "a.eslf.jpg").views, 0.2, atol=1e-6)
    assert "--tone srgb" in caplog.text


def test_the_toolboxs_sidecar_gives_tile_tone_and_scale(tmp_path, caplog):
    path = tmp_path / "a__Decoded.eslf.png"
    write(path, np.full((11, 11, 14, 14, 3), 13107, np.uint16))
    options = {"LFSize": [11, 11, 14, 14, 4], "Gamma": 0.5, "OptionalTasks": "ColourCorrect"}
    path.with_suffix(".png.json").write_text(json.dumps({"DecodeOptions": options, "MaxLum": 2}))

    field = lf.load(path)

    assert field.shape == (11, 11, 14, 14, 3)
    np.testing.assert_allclose(field.views, (0.2 * 2) ** 2, atol=1e-6)
    assert not caplog.text
    assert len(lf.formats.members(path)) == 2
