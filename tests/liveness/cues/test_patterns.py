import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import lightfield as lf
from liveness.cues.patterns import BLOCKS, describe_texture


def blocks(images, box=(0, 0, 64, 64)):
    parts = np.split(describe_texture(images, box), np.cumsum(list(BLOCKS.values())))
    assert parts.pop().size == 0
    return dict(zip(BLOCKS, parts, strict=True))


def test_patterns_equal_a_count_pixel_by_pixel():
    grey = np.random.default_rng(0).integers(0, 256, (34, 40), np.uint8)
    uniform = [c for c in range(256) if (f"{c:08b}" + f"{c:08b}"[0]).count("01") <= 1]
    expected = np.zeros(59)
    for row, col in np.ndindex(32, 38):
        square = grey[row : row + 3, col : col + 3].ravel()
        code = int("".join(str(int(square[i] >= square[4])) for i in (0, 1, 2, 5, 8, 7, 6, 3)), 2)
        expected[uniform.index(code) if code in uniform else 58] += 1 / (32 * 38)

    patterns = blocks([lf.color.from_srgb(grey)[..., None]])["patterns"].reshape(3, 6, 59)

    np.testing.assert_allclose(patterns[0, 3] ** 2, expected, atol=1e-6)


def test_the_sharpest_slice_is_described_in_full():
    sharp = np.random.default_rng(0).random((64, 64, 3), np.float32)
    soft = gaussian_filter(sharp, (2, 2, 0))

    in_stack, alone = blocks([2 * soft, sharp, soft]), blocks([sharp])

    for name in ("patterns", "adjacent patterns", "phases", "colour"):
        np.testing.assert_array_equal(in_stack[name], alone[name])


@pytest.mark.parametrize("box", [(0, 0, 64, 64), (60, 60, 30, 30), (5, 5, 1, 1)])
def test_black_pictures_and_slivers_give_finite_features(box):
    features = blocks(np.zeros((2, 64, 64, 3), np.float32), box)

    assert all(np.isfinite(block).all() for block in features.values())
