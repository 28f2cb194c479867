import base64

import cv2
import numpy as np
import pytest
from PIL import Image

import lightfield as lf
from lightfield.formats import image_uri, read_image, write_image

MID_GREY = 0.21586  # sRGB level 128


def test_eight_bits_are_srgb_and_in_rgb_order(tmp_path):
    Image.new("RGBA", (5, 4), (255, 128, 0, 200)).save(tmp_path / "é 1.PNG")

    image = read_image(tmp_path / "é 1.PNG")

    assert (image.shape, image.dtype) == ((4, 5, 3), np.float32)
    np.testing.assert_allclose(image[0, 0], [1, MID_GREY, 0], atol=1e-5)


def test_sixteen_unmarked_bits_are_linear(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.full((4, 5, 3), (1, 2, 30001), np.uint16))

    np.testing.assert_allclose(
        read_image(tmp_path / "a.png")[0, 0] * 65535, [30001, 2, 1], atol=0.01
    )


def test_ten_bit_ppm_is_scaled_by_its_own_maximum(tmp_path):
    samples = np.array([1023, 514, 0], ">u2").tobytes()
    (tmp_path / "a.ppm").write_bytes(b"P6\n# made by 1 codec\n1 1\n1023\n" + samples)

    np.testing.assert_allclose(read_image(tmp_path / "a.ppm")[0, 0], [1, MID_GREY, 0], atol=1e-3)


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (40, 24)).save(tmp_path / "a.jpg", exif=exif)

    assert read_image(tmp_path / "a.jpg").shape == (40, 24, 1)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("name", "bits", "error"),
    [("a.png", 8, 5e-3), ("a.png", 16, 3e-5), ("a.tif", 16, 1e-5), ("a.pfm", 8, 0)],
)
def test_light_survives_writing(tmp_path, name, bits, error, channels):
    image = np.random.default_rng(0).random((6, 9, channels), np.float32)

    write_image(tmp_path / name, image, bits=bits)

    np.testing.assert_allclose(read_image(tmp_path / name), image, atol=error)


def test_other_programs_see_srgb(tmp_path):
    write_image(tmp_path / "a.png", np.full((2, 2, 3), [2.0, MID_GREY, -1]))

    with Image.open(tmp_path / "a.png") as image:
        assert image.getpixel((0, 0)) == (255, 128, 0)


def test_address_holds_a_jpeg():
    kind, data = image_uri(np.zeros((8, 8))).split(",")

    assert kind == "data:image/jpeg;base64"
    assert base64.b64decode(data).startswith(b"\xff\xd8")


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_cut_picture_is_refused(tmp_path, name, share):
    path = tmp_path / name
    write_image(path, np.random.default_rng(0).random((64, 64, 3)))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])

    with pytest.raises(lf.InputError, match=name):
        read_image(path)
