import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base

import lightfield as lf

CAMERA = {
    "make": "Lytro, Inc.",
    "model": "ILLUM",
    "serial": "B5150000001",
    "time": "2015-03-04T05:06:07.000Z",
    "iso": 320.0,
    "exposure_time": 0.004,
    "f_number": 2.2,
    "focal_length": 0.0095,
    "width": 7728,
    "height": 5368,
    "pixel_pitch": 1.4e-6,
}
PHOTO = np.ones((16, 24, 1)) * [0.2159, 0.0513, 1]  # In sRGB 128, 64 and 255.


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff"])
def test_files_have_a_profile_and_exif_but_no_serial_number(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    lf.photo.save_photo(PHOTO, path, camera=CAMERA)

    with Image.open(path) as image:
        exif = image.getexif()
        details = exif.get_ifd(IFD.Exif)
        profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
        np.testing.assert_allclose(image.getpixel((5, 5)), (128, 64, 255), atol=2)
    assert "sRGB" in ImageCms.getProfileDescription(profile)
    assert (exif[Base.Make], exif[Base.Model]) == ("Lytro, Inc.", "ILLUM")
    assert details[Base.DateTimeOriginal] == "2015:03:04 05:06:07"
    tags = Base.ExposureTime, Base.FNumber, Base.ISOSpeedRatings, Base.FocalLength
    assert [float(details[tag]) for tag in tags] == [0.004, 2.2, 320, 9.5]
    assert details[Base.FocalLengthIn35mmFilm] == pytest.approx(30, abs=1)  # As Lytro states it.
    assert b"B515" not in path.read_bytes()


def test_a_tiff_has_16_bits_for_other_readers(tmp_path):
    ramp = np.linspace(0, 1, 3000).reshape(10, 100, 3)
    lf.photo.save_photo(lf.color.from_srgb(ramp), tmp_path / "a.tif")

    by_libtiff = cv2.imread(str(tmp_path / "a.tif"), cv2.IMREAD_UNCHANGED)[..., ::-1]
    for samples in tifffile.imread(tmp_path / "a.tif"), by_libtiff:
        np.testing.assert_allclose(samples, ramp * 65535, atol=8)


def test_senseless_facts_are_left_out(tmp_path):
    camera = {"time": "soon", "iso": 1e12, "f_number": "2", "exposure_time": -1, "model": 7}
    lf.photo.save_photo(PHOTO, tmp_path / "a.jpg", camera=camera)
    with Image.open(tmp_path / "a.jpg") as image:
        assert set(image.getexif().get_ifd(IFD.Exif)) == {Base.ExifVersion, Base.ColorSpace}


def test_a_depth_map_has_the_photographs_size_and_nothing_between_surfaces(tmp_path):
    disparity = np.where(np.arange(30) < 10, 1.5, -0.5) * np.ones((20, 1))
    negative = lf.photo.prepare(lf.LightField(np.ones((5, 5, 20, 30))), disparity=disparity)

    lf.photo.save_depth_map(negative, tmp_path / "depth.png")

    with Image.open(tmp_path / "depth.png") as image:
        levels, far, near = np.asarray(image), float(image.text["far"]), float(image.text["near"])
    assert levels.dtype == np.uint16
    np.testing.assert_allclose(
        far + levels / 65535 * (near - far), np.kron(disparity, np.ones((2, 2))), atol=1e-4
    )
