import numpy as np
import pytest

import lightfield as lf
from lightfield.lens import Lens, random_lens
from tests.scenes import textured_plane


def grey_plane(disparity, views=(7, 9)):
    return lf.LightField(textured_plane(disparity, views=views).views.repeat(3, axis=-1))


def displacement(reference, image):
    """How far on `image` reads `reference`, along rows and columns, by Gauss-Newton steps."""
    fy, fx = np.meshgrid(*map(np.fft.fftfreq, reference.shape), indexing="ij")
    shift, inner = np.zeros(2), np.s_[8:-8, 8:-8]
    for _ in range(8):
        moved = np.fft.fft2(reference) * np.exp(2j * np.pi * (fy * shift[0] + fx * shift[1]))
        slopes = [np.fft.ifft2(moved * 2j * np.pi * f).real[inner].ravel() for f in (fy, fx)]
        error = (image - np.fft.ifft2(moved).real)[inner].ravel()
        shift += np.linalg.lstsq(np.transpose(slopes), error)[0]
    return shift


def parallax(field, du, dv, channel=1):
    u, v = field.shape[0] // 2, field.shape[1] // 2
    views = field.views[..., channel]
    return displacement(views[u, v], views[u + du, v + dv])


@pytest.mark.parametrize("channels", [1, 3])
def test_an_ideal_lens_changes_nothing(channels):
    field = textured_plane(0.3, views=(3, 4), channels=channels)

    seen = random_lens(np.random.default_rng(0), strength=0).apply(field)

    np.testing.assert_allclose(seen.views, field.views, atol=1e-5)


@pytest.mark.parametrize("saturation", [1, 1.8])
def test_each_colour_of_a_grey_edge_has_its_own_plane(saturation):
    seen = Lens(axial_color=(0.06, 0, -0.08), saturation=saturation).apply(grey_plane(-0.2))

    found = [parallax(seen, 2, -2, channel) / [2, -2] for channel in range(3)]

    np.testing.assert_allclose(found, [[-0.14] * 2, [-0.2] * 2, [-0.28] * 2], atol=0.002)


def test_spherical_aberration_grows_with_the_square_of_the_ring_and_keeps_the_best_focus():
    seen = Lens(spherical=(-0.006 * 49,) * 3).apply(grey_plane(0.1))

    inner, outer = (parallax(seen, 0, ring)[1] / ring for ring in (1, 4))
    offsets = np.argwhere(np.ones((7, 9))) - [3, 4]
    found = np.array([parallax(seen, *offset) for offset in offsets])

    assert outer - inner == pytest.approx(-0.006 * 15, abs=0.002)
    assert (found * offsets).sum() / (offsets**2).sum() == pytest.approx(0.1, abs=0.001)


def test_astigmatism_parts_rows_from_columns():
    seen = Lens(astigmatism=(0.02, 0.01)).apply(grey_plane(0))

    np.testing.assert_allclose(parallax(seen, 3, 0) / 3, [0.02, 0.01], atol=0.001)
    np.testing.assert_allclose(parallax(seen, 0, 3) / 3, [0.01, -0.02], atol=0.001)


def test_lateral_colour_enlarges_one_colour_about_the_middle():
    y, x = np.mgrid[-30:31, -50:51]
    spot = np.exp(-((y + 15) ** 2 + (x - 35) ** 2) / 12)
    field = lf.LightField(np.dstack([spot] * 3)[None, None])

    seen = Lens(lateral_color=(0.01, 0, 0)).apply(field).center_view

    centers = [[np.average(axis, weights=seen[..., c]) for axis in (y, x)] for c in (0, 1)]
    np.testing.assert_allclose(centers, [[-15.15, 35.35], [-15, 35]], atol=0.01)


def test_random_lenses_cover_the_real_ones():
    rng = np.random.default_rng(0)
    rings = np.arange(1, 8)[:, None]
    planes = np.array([random_lens(rng).shifts((15, 15))[7, 8:, :, 1] / rings for _ in range(300)])

    red_to_blue, inner_to_outer = planes[:, 0, 0] - planes[:, 0, 2], planes[:, 0] - planes[:, 6]

    assert red_to_blue.min() < 0 < 0.15 < red_to_blue.max() < 0.2
    assert inner_to_outer.min() < -0.07 < 0.4 < inner_to_outer.max() < 0.75


def test_an_unknown_camera_is_refused():
    with pytest.raises(lf.InputError, match="illum, f01"):
        random_lens(np.random.default_rng(0), "r8")
