import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

import lightfield as lf
from tests.cameras import ILLUM, MATRIX, waves, write


@pytest.mark.parametrize("orientation", [1, 2, 6, 7])
def test_each_sample_lands_where_the_centre_view_shows_the_same(tmp_path, orientation):
    rig, disparity = ILLUM.but(shape=(240, 320), orientation=orientation), 0.3
    files = {"a.lfr": rig.picture(rig.mosaic(waves(disparity, rig.spacing)))} | rig.white_files()
    raw = lf.read_raw(write(tmp_path, files))
    samples = lf.decoding.sensor_samples(raw)
    view = lf.decode(raw, samples.calibration, views=1).center_view @ np.linalg.inv(MATRIX).T

    pixels = np.indices(rig.shape)[::-1].reshape(2, -1).T
    distance, lens = KDTree(samples.centers).query(pixels)
    points = samples.places[lens] + disparity * (pixels - samples.centers[lens]) @ samples.view_axes
    inside = ((points > 2) & (points < np.array(samples.shape[::-1]) - 3)).all(axis=1)
    kept = inside & (distance < samples.radius - 1)
    (x, y), places = pixels[kept].T, points[kept].T[::-1]

    seen = np.array([ndimage.map_coordinates(view[..., c], places) for c in range(3)])
    expected = seen[samples.colors[0, y % 2, x % 2], np.arange(len(x))]
    assert view.shape[:2] == samples.shape
    assert samples.color_matrix == pytest.approx(MATRIX)
    assert np.std(samples.light(0, 240)[y, x] - expected) < 0.1 * expected.std()
    lit = samples.illumination(0, 240).ravel()
    assert lit[distance < 1].mean() == pytest.approx(1, abs=0.03)
    assert np.array_equal(samples.illumination(5, 9).ravel(), lit[5 * 320 : 9 * 320])
