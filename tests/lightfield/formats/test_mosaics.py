import numpy as np
import pytest
from PIL import Image

import lightfield as lf
from lightfield.formats.mosaics import find_grid

from .scenes import assert_shows, scene


def write(path, views):
    Image.fromarray(np.vstack([np.hstack(row) for row in views])).save(path, quality=95)
    return path


@pytest.mark.parametrize("shape", [(9, 9), (3, 5), (4, 4), (1, 6)])
@pytest.mark.parametrize("size", [48, 32])
def test_views_side_by_side_are_found(tmp_path, shape, size):
    views = scene(*shape)[:, :, :size, 8 : 8 + size]

    assert_shows(lf.load(write(tmp_path / "a.png", views)), views)


def test_a_mosaic_may_be_a_jpeg_with_much_parallax(tmp_path):
    assert lf.load(write(tmp_path / "a.jpg", scene(near=4, far=2))).shape == scene().shape


def test_a_mosaic_without_parallax_is_never_decoded_as_lenslets(tmp_path):
    views = scene(near=0, far=0)
    path = write(tmp_path / "a.png", views)

    with pytest.raises(lf.InputError, match=r"mosaic.*--grid 5x5"):
        lf.load(path)
    with pytest.raises(lf.InputError, match="no 7 x 7 whole views"):
        lf.load(path, grid=(7, 7))
    assert_shows(lf.load(path, grid=(5, 5)), views)


@pytest.mark.parametrize("name", ["lenslets/letters_ULF_M1.png", "raw-f01/IMG_1.jpg"])
def test_real_lenslet_images_are_no_mosaics(data, name):
    assert find_grid(lf.media.read_picture(data / name).samples) is None
