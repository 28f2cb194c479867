"""A real lens moves the lens images off their lattice, and cuts their pupils to cat's eyes."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import KDTree

import lightfield as lf
from tests.cameras import ILLUM, pupil_aberration, waves

RIG = ILLUM.but(shape=(640, 920), pitch=14.291, noise=0.002)
DISPARITY = 0.4


def frame(rig, mosaic):
    metadata = rig.metadata("B")
    return lf.RawImage(mosaic, metadata, lf.lytro.Capture.parse(metadata))


def corner_disparities(field):
    """Where the sheared views of an 8 x 8 patch, 3 px from each corner, agree best."""
    views = ndimage.spline_filter1d(ndimage.spline_filter1d(field.views[..., 1], 3, 2), 3, 3)
    rows, cols = views.shape[2:]
    found = []
    for top, left in [(3, 3), (3, cols - 11), (rows - 11, 3), (rows - 11, cols - 11)]:
        y, x = np.mgrid[top : top + 8, left : left + 8]
        weights, candidates = field.weights[:, :, y, x], DISPARITY + np.array([-0.03, 0, 0.03])
        spreads = []
        for d in candidates:
            sheared = np.empty(weights.shape)
            for u, v in np.ndindex(13, 13):
                places = y - d * (u - 6), x - d * (v - 6)
                sheared[u, v] = ndimage.map_coordinates(views[u, v], places, prefilter=False)
            mean = np.average(sheared, (0, 1), weights)
            spreads.append(np.sum(weights * (sheared - mean) ** 2))
        a, b, _ = np.polyfit(candidates, spreads, 2)
        found.append(-b / (2 * a))
    return found


@pytest.mark.parametrize(
    ("barrel", "has_white", "tolerance"), [(0, False, 0.005), (0.4, True, 0.01)]
)
def test_disparity_is_right_in_the_corners(barrel, has_white, tolerance):
    rig = RIG.but(distortion=pupil_aberration, barrel=barrel)
    picture = frame(rig, rig.mosaic(waves(DISPARITY, rig.spacing)))
    white = lf.Calibration.from_white(frame(rig, rig.white_mosaic())) if has_white else None

    field = lf.decode(picture, white)

    assert corner_disparities(field) == pytest.approx([DISPARITY] * 4, abs=tolerance)


def test_the_grid_follows_a_real_illums_geometry_table(data):
    table = np.fromfile(data / "metadata/illum_geometry_correction.gct", "<f4", offset=28)
    shifts = RIG.pitch * table.reshape(60, 60, 2).astype(float)
    at = RegularGridInterpolator([np.linspace(-1, 1, 60)] * 2, shifts)
    rig = RIG.but(distortion=lambda places: at(places[:, ::-1]))

    errors = KDTree(rig.lenses()).query(lf.fit_grid(rig.white_mosaic()).centers())[0]

    assert np.sqrt(np.mean(errors**2)) < 0.1
    assert errors.max() < 0.4


def test_a_plain_lattice_gets_no_distortion():
    assert lf.fit_grid(RIG.but(noise=0.03).mosaic(waves(0.4, RIG.spacing))).distortion == ()


def test_the_simulated_camera_has_both_faults():
    camera = lf.decoding.SimulatedCamera(shape=(50, 70), distortion=2)
    truth = camera.grid.centers()
    lattice = lf.decoding.SimulatedCamera(shape=(50, 70)).grid.nearest(truth, -9)
    cut = lf.decoding.SimulatedCamera(shape=(50, 70), cats_eye=0.5).white.mosaic - 64.0
    whole = lf.decoding.SimulatedCamera(shape=(50, 70)).white.mosaic - 64.0

    assert np.linalg.norm(truth - lattice, axis=1).max() == pytest.approx(2, abs=0.2)
    assert np.abs(camera.calibration.grid.nearest(truth, -9) - truth).max() < 0.3
    # Two unit discs half a radius apart share 69 % of their area; the brighter middle is kept.
    assert 0.69 < cut[:43, :43].sum() / whole[:43, :43].sum() < 0.8
