"""Head shapes: giving a portrait a head's depth, and deriving the model that does so."""

from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator, RBFInterpolator
from scipy.spatial import ConvexHull

import lightfield as lf

from ..faces.head import AXIS, AXIS_STEP, EYES_MM, HeadShapes, head_shapes
from .portraits import LANDMARKS, Portrait

FAMILIES = ("scan", "mesh")
_GRID = np.stack(np.meshgrid(AXIS, AXIS), axis=-1)


def head_depth(portrait: Portrait, family: str, rng: np.random.Generator) -> np.ndarray:
    """Return millimetres towards the camera on `AXIS`, zero at the tip of the nose.

    ``"scan"`` poses a random head of the ICT-FaceKit model and bends it onto the portrait's
    landmarks. ``"mesh"`` takes the portrait's own 468-point mesh and shares nothing with it.
    """
    points = portrait.face.to_face(portrait.points)
    cloud = _scanned_head(points, rng) if family == "scan" else _mesh_head(portrait)
    depth = _filled(LinearNDInterpolator(cloud[:, :2], cloud[:, 2])(_GRID))
    depth = ndimage.gaussian_filter(depth, 0.7, mode="nearest") * rng.uniform(0.85, 1.1)
    depth = (depth - depth_at(depth, points[2:3])) * EYES_MM
    # Hair and collar hide whatever lies far behind the ears.
    return np.maximum(depth, -rng.uniform(105, 125)).astype(np.float32)


def depth_at(depth: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return a depth map's values at (x, y) face coordinates."""
    index = (points.T[::-1] - AXIS[0]) / AXIS_STEP
    return ndimage.map_coordinates(depth, index, order=1, mode="nearest")


def _scanned_head(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    depth, landmarks = head_shapes().sample(rng)
    landmarks = landmarks[: len(points)]
    # A scaled orthographic camera, pulled towards frontal so that three points are enough.
    origin, target = landmarks.mean(axis=0), points.mean(axis=0)
    prior = 0.1 * np.eye(3)
    camera = np.linalg.lstsq(
        np.vstack([landmarks - origin, prior]), np.vstack([points - target, prior[:, :2]])
    )[0]
    left, scales, right = np.linalg.svd(camera, full_matrices=False)
    axes = left @ right
    pose = scales.mean() * np.column_stack([axes, np.cross(*axes.T)])

    surface = (np.dstack([_GRID, depth])[::2, ::2] - origin) @ pose
    down, across = np.gradient(surface[..., :2], axis=(0, 1))
    facing = (
        across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0] > 0.3 * (2 * AXIS_STEP) ** 2
    )
    cloud, posed = surface[facing], ((landmarks - origin) @ pose)[:, :2]
    bend = RBFInterpolator(
        posed, points - target - posed, kernel="gaussian", epsilon=1.5, smoothing=0.03, degree=0
    )
    cloud[:, :2] += bend(cloud[:, :2]) + target
    return cloud


def _mesh_head(portrait: Portrait) -> np.ndarray:
    if portrait.mesh is None:
        raise lf.InputError('"mesh" heads need landmarks468.npz; use "scan".', portrait.name)
    face = portrait.face
    cloud = np.column_stack(
        [face.to_face(portrait.mesh[:, :2]), -portrait.mesh[:, 2] / face.eye_distance]
    )
    # The mesh ends in front of the ears; let the head fall away behind its rim.
    rim = cloud[ConvexHull(cloud[:, :2]).vertices]
    return np.vstack([cloud, rim * [1.1, 1.1, 1] - [0, 0, 0.3]])


def _filled(depth: np.ndarray) -> np.ndarray:
    """Give each undefined pixel the value of the nearest defined one."""
    nearest = ndimage.distance_transform_edt(
        ~np.isfinite(depth), return_distances=False, return_indices=True
    )
    return depth[tuple(nearest)]


def derive_head_shapes(path: Path, *, heads: int = 150, modes: int = 20) -> HeadShapes:
    """Render random heads of an ICT-FaceKit archive from the front; keep the main variations."""
    with np.load(path) as kit:
        neutral, identity = kit["neutral"], kit["identity"].astype(np.float32)
        polygon, marks = kit["triangle_polygon"], kit["landmarks68"]
        skin_and_eyes = (polygon < 11144) | ((polygon >= 21496) & (polygon <= 24691))
        triangles = kit["triangles"][skin_and_eyes]
    rng = np.random.default_rng(0)
    blends = rng.dirichlet([1, 1, 1], 12)
    samples = []
    for _ in range(heads):
        vertices = (neutral + np.tensordot(rng.normal(size=len(identity)), identity, 1)) * [
            1,
            -1,
            1,
        ]
        landmarks = np.array([vertices[marks[group]].mean(axis=0) for group in LANDMARKS])
        origin, unit = landmarks[:2].mean(axis=0), np.linalg.norm(landmarks[1] - landmarks[0])
        points = ((blends @ vertices[triangles]).reshape(-1, 3) - origin) / unit
        col, row = (
            np.rint((points[:, :2].T - AXIS[0]) / AXIS_STEP).astype(int).clip(0, len(AXIS) - 1)
        )
        depth = np.full(_GRID.shape[:2], -np.inf)
        np.maximum.at(depth, (row, col), points[:, 2])
        depth = ndimage.median_filter(_filled(depth), 3)  # Closes gaps between sampled points.
        samples.append(np.r_[depth.ravel(), ((landmarks - origin) / unit).ravel()])

    # The outline varies most, so weigh the face to make the modes describe the face.
    on_face = np.hypot(_GRID[..., 0], (_GRID[..., 1] - 0.4) / 1.3).ravel() < 1
    weight = np.r_[np.where(on_face, 1, 0.03), np.full(3 * len(LANDMARKS), 3)]
    mean = np.mean(samples, axis=0)
    mixes = np.linalg.svd((samples - mean) * weight, full_matrices=False)[0][:, :modes]
    model = np.vstack([mean, mixes.T @ (samples - mean) / np.sqrt(heads)])
    depths, landmarks = np.split(model, [on_face.size], axis=1)
    return HeadShapes(depths.reshape(-1, *_GRID.shape[:2]), landmarks.reshape(len(model), -1, 3))
