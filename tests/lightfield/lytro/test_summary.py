import subprocess
import sys

import numpy as np
import pytest

import lightfield as lf
from tests.cameras import ILLUM, container, tar, volume, write

PICTURE = ILLUM.picture(np.zeros(ILLUM.shape, np.uint16), preview=b"jpeg")
WHITE = ILLUM.white_files()


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.LFR", PICTURE, "picture"),
        ("renamed.bin", PICTURE, "picture"),
        ("x.tar", tar(WHITE), "calibration"),
        ("x.tar", tar({"notes": b""}), None),
        ("data.C.0", volume(WHITE), "calibration"),
        ("MOD_0001.RAW", b"", "calibration"),
        ("a.TXT", ILLUM.sidecar(), "sidecar"),
        ("stack.view.lfp", b'{"views": []}', "settings"),
        ("edits.lfp", container({"views": [{"recipe5": {}}]}, []), "settings"),
        ("notes.txt", b"hello", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_kinds(tmp_path, name, content, kind):
    assert lf.lytro.kind_of(write(tmp_path, {name: content})) == kind


def test_an_archive_is_described(tmp_path):
    facts = lf.lytro.describe(write(tmp_path, {"caldata.tar": tar(WHITE)}))

    assert (facts["serial"], facts["white_images"]) == (ILLUM.serial, 1)


def test_describing_reads_no_pixels_and_loads_no_numerical_library(tmp_path):
    path = write(tmp_path, {"a.lfr": PICTURE[:1000] + b"damage" + PICTURE[1006:]})
    code = (
        "import sys, lightfield as lf; print(lf.lytro.describe(sys.argv[1])['width'], "
        "*{'numpy', 'numba', 'scipy', 'cv2'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", code, path]).split() == [b"160"]


def test_thumbnail(tmp_path):
    assert lf.lytro.thumbnail(write(tmp_path, {"a.lfr": PICTURE})) == b"jpeg"


def test_facts_agree_with_exiftool(data):
    lines = (data / "containers/Lytro_2.out").read_text().splitlines()
    tags = {line.split("] ")[1].split()[0]: line.split(": ", 1)[1] for line in lines}

    facts = lf.lytro.describe(data / "containers/Lytro.lfp")

    for key, tag in {
        "width": "ImageWidth",
        "height": "ImageHeight",
        "bits": "DevicesSensorBitsPerPixel",
        "iso": "DevicesSensorIso",
        "zoom_step": "DevicesLensZoomStep",
        "focus_step": "DevicesLensFocusStep",
        "make": "CameraMake",
        "model": "CameraModel",
        "firmware": "CameraFirmware",
        "serial": "CameraSerialNumber",
        "sensor_serial": "DevicesSensorSensorSerial",
    }.items():
        assert str(facts[key]) == tags[tag]
    assert f"{facts['focal_length'] * 1000:.1f} mm" == tags["DevicesLensFocalLength"]
    assert f"{facts['f_number']:.1f}" == tags["DevicesLensFNumber"]
    assert f"1/{1 / facts['exposure_time']:.0f}" == tags["DevicesShutterFrameExposureDuration"]
    assert facts["time"].replace("-", ":").replace("T", " ") == tags["DevicesClockZuluTime"]
    assert facts["color_matrix"] == list(map(float, tags["ImageColorCcmRgbToSrgbArray"].split(",")))


@pytest.mark.parametrize(
    "name", ["MOD_0015.TXT", "lenslet_whiteimage.TXT", "toy.json", "books.json"]
)
def test_real_illum_sidecars(data, name):
    facts = lf.lytro.describe(data / "metadata" / name)

    assert (facts["width"], facts["height"], facts["bayer"]) == (7728, 5368, "GRBG")
    assert facts["serial"].startswith("B51")
