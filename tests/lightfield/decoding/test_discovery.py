import json
import pickle

import numpy as np
import pytest

import lightfield as lf
from lightfield.decoding import WhiteImages, whites
from tests.cameras import F01, ILLUM, tar, uniform, volume, waves, write

MOSAIC = ILLUM.mosaic(waves(0.2, ILLUM.spacing))
PICTURE, WHITE = ILLUM.picture(MOSAIC), ILLUM.white_files()
RAW, TXT = WHITE.values()
SPLIT = {"data.C.0__C__T1CALIB__MOD_0015.RAW": RAW, "data.C.1__C__T1CALIB__MOD_0015.TXT": TXT}
OTHER = ILLUM.but(serial="B5159999999", offset=(-3, 2))
WALL = ILLUM.picture(ILLUM.mosaic(uniform(0.8, 0.7, 0.6)))


def under(prefix, files):
    return {prefix + name: data for name, data in files.items()}


def decode(folder, files, calibration=None):
    return lf.decode(lf.read_raw(write(folder, files)), calibration and folder / calibration)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return decode(tmp_path_factory.mktemp("reference"), {"a.lfr": PICTURE} | WHITE).views


LAYOUTS = {
    "card": {"DCIM/100PHOTO/a.LFR": PICTURE, "caldata-B5.tar": tar(under("unitdata/", WHITE))},
    "serial folder": {"a.lfr": PICTURE, "caldata.tar": tar(under(f"{ILLUM.serial}/", WHITE))},
    "loose": {"a.lfr": PICTURE} | under("any/name/data.C.3__C__T1CALIB__", WHITE),
    "volumes": {
        "raws/a.lfp": PICTURE,
        "sn-B5/data.C.0": volume({"C:\\T1CALIB\\MOD_0003.RAW": RAW}),
        "sn-B5/data.C.1": volume({"C:\\T1CALIB\\MOD_0003.TXT": TXT + b"\0stray"}),
    },
    "volumes in a tar": {"a.lfr": PICTURE, "x.tar": tar({"unitdata/data.C.0": volume(WHITE)})},
    "library": {"L.lytrolibrary/1/2/raw.lfp": PICTURE, "cameras/sn-B5/data.C.0": volume(WHITE)},
    "two cameras": {"a.lfr": PICTURE} | under("1/", OTHER.white_files()) | under("2/", WHITE),
    "unit info": {
        "a.lfr": PICTURE,
        "caldata.tar": tar(
            ILLUM.but(serial="wrong").white_files("unitdata/MOD_0000")
            | {
                "unitdata/unit_info.json": json.dumps(
                    {"camera": {"serialNumber": ILLUM.serial}}
                ).encode()
            }
        ),
    },
    "embedded": {"a.lfr": ILLUM.picture(MOSAIC, modulationData=RAW, modulationDataMetadata=TXT)},
    "embedded, another serial": {
        "a.lfr": ILLUM.picture(
            MOSAIC, modulationData=RAW, modulationDataMetadata=ILLUM.but(serial="B0").sidecar()
        )
    },
    "unpacked from two volumes": {"a.lfr": PICTURE} | SPLIT,
    "any name": {"a.lfr": PICTURE, "lenslet_whiteimage.RAW": RAW, "lenslet_whiteimage.TXT": TXT},
    "damaged archive too": {"a.lfr": PICTURE, "caldata.tar": b"junk"} | WHITE,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_white_image_is_found_and_nothing_is_unpacked(tmp_path, reference, layout):
    field = decode(tmp_path, LAYOUTS[layout])

    assert "white image" in field.metadata["calibration"]["method"]
    assert np.array_equal(field.views, reference)
    assert sum(path.is_file() for path in tmp_path.rglob("*")) == len(LAYOUTS[layout])


@pytest.mark.parametrize(
    "given", ["x", "x/MOD_0000.RAW", "x/MOD_0000.TXT", "y/c.tar", "z/data.C.1"]
)
def test_a_given_path(tmp_path, reference, given):
    files = {"p/a.lfr": PICTURE, "y/c.tar": tar(WHITE)} | under("x/", WHITE)
    files |= {"z/data.C.0": volume(WHITE), "z/data.C.1": volume({})}

    assert np.array_equal(decode(tmp_path, files, given).views, reference)


@pytest.mark.parametrize("given", SPLIT)
def test_either_half_of_a_pair_from_two_volumes_can_be_given(tmp_path, reference, given):
    assert np.array_equal(decode(tmp_path, {"a.lfr": PICTURE} | SPLIT, given).views, reference)


@pytest.mark.parametrize("layout", ["card", "loose", "embedded", "library"])
def test_decoded_metadata_names_no_folder(tmp_path, layout):
    metadata = decode(tmp_path, LAYOUTS[layout]).metadata

    assert metadata["calibration"]["source"]
    assert tmp_path.name not in json.dumps(metadata)


def test_a_white_image_is_known_by_its_content(tmp_path):
    cards = [write(tmp_path / name, {"a.lfr": PICTURE} | WHITE) for name in ("here", "there")]

    assert len({WhiteImages.near(card).choose(card).identity for card in cards}) == 1


def test_broken_links_do_not_stop_the_search(tmp_path, reference):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "MOD_0009.RAW").symlink_to("nowhere")

    assert np.array_equal(decode(tmp_path, {"card/a.lfr": PICTURE} | WHITE).views, reference)


def test_zoom_then_focus_then_the_longer_exposure(tmp_path):
    files = {"a.lfr": ILLUM.but(zoom=100, focus=50).picture(MOSAIC)}
    settings = [(0, 50, 0.01), (90, 400, 0.01), (90, 0, 0.005), (90, 0, 0.01), (300, 50, 0.01)]
    for index, (zoom, focus, exposure) in enumerate(settings):
        sidecar = ILLUM.but(zoom=zoom, focus=focus, exposure=exposure).sidecar()
        files |= {f"MOD_000{index}.RAW": RAW, f"MOD_000{index}.TXT": sidecar}

    assert decode(tmp_path, files).metadata["calibration"]["source"].endswith("MOD_0003.RAW")


def test_another_cameras_white_image_is_never_applied(tmp_path, caplog):
    files, both = {"a.lfr": PICTURE} | OTHER.white_files(), f"{OTHER.serial}.*{ILLUM.serial}"

    record = decode(tmp_path, files).metadata["calibration"]

    assert record["method"] == "picture"
    assert OTHER.serial in record["note"] and ILLUM.serial in caplog.text
    foreign = lf.Calibration.from_white(lf.read_raw(tmp_path / "MOD_0000.RAW"))
    for given in (tmp_path, tmp_path / "MOD_0000.RAW", foreign):
        with pytest.raises(lf.InputError, match=both):
            lf.decode(lf.read_raw(tmp_path / "a.lfr"), given)


def test_unrelated_folders_above_are_not_searched(tmp_path):
    field = decode(tmp_path, {"mine/a.lfr": PICTURE} | under("theirs/", WHITE))

    assert field.metadata["calibration"]["method"] == "picture"


def test_a_lone_sidecar_is_skipped_and_named(tmp_path):
    write(tmp_path, {"MOD_0007.TXT": TXT} | WHITE)

    (message,) = WhiteImages.near(tmp_path).skipped

    assert "MOD_0007.TXT" in message and "no .RAW" in message


@pytest.mark.parametrize(
    ("name", "given"), [("white wall.lfr", None), ("x/IMG_2.lfr", "x"), ("IMG_2.lfr", "IMG_2.lfr")]
)
def test_a_photograph_of_a_wall(tmp_path, reference, name, given):
    field = decode(tmp_path, {"a.lfr": PICTURE, name: WALL}, given)

    assert field.metadata["calibration"]["source"] == (tmp_path / name).name
    assert field.center_view == pytest.approx(reference[6, 6], abs=0.015)


def test_a_picture_is_not_a_white_image_for_its_name(tmp_path):
    field = decode(tmp_path, {"a.lfr": PICTURE, "white cat.lfr": PICTURE})

    assert field.metadata["calibration"]["method"] == "picture"
    assert not WhiteImages.near(tmp_path).holds(tmp_path / "white cat.lfr")


def test_a_plain_picture_beside_a_factory_white_image_stays_a_picture(tmp_path):
    path = write(tmp_path, {"white.lfr": WALL} | WHITE)

    assert not WhiteImages.at(tmp_path).holds(path)


def test_dark_frames_and_lists_give_hot_pixels(tmp_path):
    dark = np.full(F01.shape, 168, np.uint16)
    dark[40, 70] = 400
    files = {
        "a.lfp": F01.picture(MOSAIC),
        "MOD_0000.RAW": F01.pack(dark),
        "MOD_0000.TXT": F01.sidecar(dark=True),
    }
    files |= F01.white_files("MOD_0003") | {"HOTPIXEL.BIN": np.array([1, 0, 9, 8], "<u2").tobytes()}
    raw = lf.read_raw(write(tmp_path, files))

    calibration = WhiteImages.near(tmp_path).choose(raw).load(raw)

    assert calibration.hot_pixels.tolist() == [[9, 8], [70, 40]]


def test_a_fit_is_cached_until_the_white_image_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTFIELD_CACHE", str(tmp_path / "cache"))
    path = write(tmp_path, {"a.lfr": PICTURE} | WHITE)
    choice = pickle.loads(pickle.dumps(WhiteImages.near(tmp_path).choose(path)))
    first = lf.decode(lf.read_raw(path), choice)
    (entry,) = (tmp_path / "cache").iterdir()
    written = entry.stat().st_mtime_ns

    whites._load.cache_clear()
    assert np.array_equal(lf.decode(lf.read_raw(path)).views, first.views)
    assert entry.stat().st_mtime_ns == written

    entry.write_text("{damaged")
    whites._load.cache_clear()
    assert np.array_equal(lf.decode(lf.read_raw(path)).views, first.views)

    write(tmp_path, ILLUM.but(offset=(0, 0)).white_files())
    assert WhiteImages.near(tmp_path).choose(path).identity != choice.identity
