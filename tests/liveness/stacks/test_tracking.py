import numpy as np
import pytest
from scipy import ndimage

from liveness.stacks import track

TEXTURE = ndimage.gaussian_filter(np.random.default_rng(0).random((192, 192), np.float32), 3)


@pytest.mark.parametrize(("zoom", "degrees", "shift"), [(1.03, 0, (0, 0)), (0.99, 1.5, (14, -9.4))])
def test_motion_is_found_across_a_change_of_blur_and_brightness(zoom, degrees, shift):
    turn = zoom * np.exp(1j * np.radians(degrees))
    motion = np.array(
        [[turn.real, -turn.imag, shift[0]], [turn.imag, turn.real, shift[1]], [0, 0, 1]]
    )
    moved = ndimage.affine_transform(TEXTURE.T, np.linalg.inv(motion), mode="reflect").T
    moved = 0.8 * ndimage.gaussian_filter(moved, 1.5)

    found = track(np.array([TEXTURE, moved]), 0)[1]

    points = np.array([[60, 130, 96], [70, 70, 130], [1, 1, 1]])
    np.testing.assert_allclose(found @ points, motion @ points, atol=0.15)


def test_a_change_of_blur_alone_is_no_motion():
    crops = np.array([ndimage.gaussian_filter(TEXTURE, sigma) for sigma in (3, 1.5, 0, 1, 2)])

    assert (track(crops, 2) == np.eye(3)).all()
