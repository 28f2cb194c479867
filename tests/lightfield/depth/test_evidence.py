import numpy as np
import pytest
from scipy.ndimage import uniform_filter

from lightfield.depth.aperture import lit_aperture
from lightfield.depth.evidence import left_over, measure
from lightfield.depth.star import BORDER, make_star
from tests.scenes import textured_plane


def star_of(field):
    aperture = lit_aperture(field)
    return make_star(field, aperture, aperture.spokes())


def keys(distance, a=-0.6):
    s = abs(distance)
    near, far = (a + 2) * s**3 - (a + 3) * s**2 + 1, a * (s**3 - 5 * s**2 + 8 * s - 4)
    return np.where(s <= 1, near, np.where(s < 2, far, 0))


def obvious_evidence(star, disparity):
    """The measures in plain NumPy, with dense interpolation matrices."""
    rows, cols = star.shape
    y, x = np.indices((rows, cols))
    inner = np.s_[BORDER:-BORDER, BORDER:-BORDER]
    own = star.planes[0][inner]
    down, right = (g[inner] for g in np.gradient(star.planes[0, ..., 1]))
    changes, seen, slopes = [], [], []
    for member, (v, u) in zip(star.members, star.offsets, strict=True):
        at_y, at_x = y - disparity * v, x - disparity * u
        seen.append(
            (abs(at_y - (rows - 1) / 2) < rows / 2) & (abs(at_x - (cols - 1) / 2) < cols / 2)
        )
        wy = keys(at_y.clip(0, rows - 1)[..., None] - np.arange(-BORDER, rows + BORDER))
        wx = keys(at_x.clip(0, cols - 1)[..., None] - np.arange(-BORDER, cols + BORDER))
        sample = np.einsum("yxi,yxj,ijc->yxc", wy, wx, star.planes[member], optimize=True)
        changes.append((sample - own) * seen[-1][..., None])
        slopes.append((down * v + right * u) * seen[-1])
    changes = np.moveaxis(changes, -1, 0).reshape(4, 8, 4, rows, cols)
    seen, slopes = (np.reshape(a, (8, 4, rows, cols)) for a in (seen, slopes))

    def by_spoke(sizes):
        return np.where(seen.any(1), sizes.sum(1) / seen.sum(1).clip(1), 0.05)

    def by_fan(terms):
        fans = [terms.sum((0, 1))] + [terms[[k - 1, k, k + 1]].sum((0, 1)) for k in (0, 2, 4, 6)]
        return uniform_filter(np.array(fans), (1, 3, 3), mode="nearest")

    mean = changes.mean((1, 2))
    spread = abs(changes - mean[:, None, None]).mean((1, 2))
    top, bottom = by_fan(slopes * changes[1]), by_fan(slopes**2)
    costs = [
        *by_spoke(abs(changes[[0, 2, 3]]).sum(0)),
        *by_spoke(abs(changes[1])),
        *(spread[0], spread[1], spread[2] + spread[3], abs(changes[1, :, :2]).mean((0, 1))),
        *(abs(mean[1] + own[..., 1]), abs(mean[1]), np.sqrt(bottom[0].clip(0) / 256)),
    ]
    logs, tensors = np.log(111.5 * (np.array(costs) + 4e-4)), np.tanh(4 * top / (bottom + 2e-6))
    return np.array([*logs, *tensors, seen.mean((0, 1)) - 1])


def test_the_kernels_equal_plain_numpy():
    star = star_of(textured_plane(0.3, views=(9, 9), shape=(14, 19), channels=3))
    # Multiples of 1/64 fall on the kernel's phases; those of 1/2 would lie on the picture's edge.
    disparity = (np.random.default_rng(0).integers(-50, 50, star.shape) * 2 + 1) / 64
    disparity[5:9, 7:12] = 1
    rows = np.arange(-1, 15).clip(0, 13)
    [found] = measure(star, disparity[None, rows], rows, np.arange(19))
    np.testing.assert_allclose(found, obvious_evidence(star, disparity), atol=2e-3)


@pytest.mark.parametrize("shear", [0.25, 0.35])
def test_the_tensor_says_what_disparity_is_left(shear):
    star = star_of(textured_plane(0.3, views=(9, 9), cutoff=0.12))
    correction, _ = left_over(star, np.full(star.shape, shear), 1)
    assert np.median(correction) == pytest.approx(0.3 - shear, rel=0.12)


def test_no_disparity_reads_outside_the_views():
    star = star_of(textured_plane(0, shape=(8, 8)))
    wild = np.array([np.nan, np.inf, -np.inf, 1e30])[:, None, None]
    evidence = measure(star, wild, np.arange(8), np.arange(8))
    assert np.isfinite(evidence).all()
    assert (evidence[:, -1] == -1).all()
