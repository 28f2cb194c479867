"""What a camera does to a rendered scene: vignetting, crosstalk, noise, and perhaps decoding."""

from dataclasses import asdict, dataclass, replace

import numpy as np

import lightfield as lf

from .scene import Camera, Scene

_MID_GREY = 0.18


@dataclass(frozen=True)
class Conditions:
    """How a scene is photographed."""

    noise: float = 0.01
    """The standard deviation at mid-grey, in the centre view."""
    vignetting: float = 0.3
    """The share of light lost in the outermost views."""
    crosstalk: float = 0.3
    """How far light strays from one sensor pixel, and so one view, towards the next."""
    decoded: bool = False
    """Go through a raw Lytro frame and the decoder, instead of degrading the views directly."""


def capture(scene: Scene, conditions: Conditions, rng: np.random.Generator) -> Scene:
    """Return the scene as the camera would deliver it."""
    if conditions.decoded:
        lytro = sensor(scene.camera, conditions, seed=int(rng.integers(2**16)))
        raw = lytro.expose(scene.field, noise=conditions.noise, seed=int(rng.integers(2**31)))
        field = lf.decode(raw, lytro.calibration, views=scene.camera.views)
    else:
        field = _degraded(scene.field, conditions, rng)
    field.metadata |= scene.field.metadata | {"conditions": asdict(conditions)}
    return replace(scene, field=field)


def sensor(camera: Camera, conditions: Conditions, *, seed: int = 0) -> lf.decoding.SimulatedCamera:
    """Return the Lytro that records this camera's views; `seed` picks its lenslet grid."""
    return lf.decoding.SimulatedCamera(
        camera.model,
        camera.shape,
        conditions.vignetting,
        conditions.crosstalk,
        seed,
        focal_length=camera.optics.focal_length,
        infinity_disparity=camera.optics.infinity_disparity,
    )


def _degraded(
    field: lf.LightField, conditions: Conditions, rng: np.random.Generator
) -> lf.LightField:
    du, dv = field.view_offsets
    outwards = np.hypot(du[:, None], dv) / max(np.hypot(du[0], dv[0]), 1)
    light = 1 - 0.9 * conditions.vignetting * outwards**2
    stray = min(conditions.crosstalk**2 / 2, 0.2)
    views = np.empty_like(field.views)
    for u, v in np.ndindex(light.shape):
        rows, cols = np.clip([[u - 1, u + 1, u, u], [v, v, v - 1, v + 1]], 0, len(du) - 1)
        view = field.views[u, v] * np.float32(1 - 4 * stray)
        for row, col in zip(rows, cols, strict=True):
            view += np.float32(stray) * field.views[row, col]
        variance = np.abs(view * (0.9 / _MID_GREY) + 0.1) * np.float32(
            conditions.noise**2 / light[u, v]
        )
        noise = rng.standard_normal(view.shape, np.float32) * np.sqrt(variance)
        views[u, v] = view * rng.normal(1, 0.01) + noise
    return lf.LightField(views, light)
