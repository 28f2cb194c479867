"""Training examples: a random scene, seen through a random grid of views and a random camera."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

import lightfield as lf
from lightfield.depth.aperture import DIRECTIONS, RINGS

from . import cameras
from .scenes import random_scene
from .textures import Textures, log_uniform

KINDS = {"rendered": 0.56, "decoded here": 0.24, "decoded elsewhere": 0.2}
"""How a field was made, and the share of each in training."""

_FINISHES = {
    "rendered": cameras.as_rendered,
    "decoded here": cameras.as_decoded_here,
    "decoded elsewhere": cameras.as_decoded_elsewhere,
}
_GRID = 2 * RINGS + 1


@dataclass(frozen=True)
class Shot:
    """The views of one scene that depth is measured from. The costly part of an example."""

    kind: str
    steps: np.ndarray
    """(view, 2), from the middle of the grid. The first is the middle."""
    light: np.ndarray
    """(view, row, col, 3)"""
    disparity: np.ndarray

    def example(self, rng: Generator) -> tuple[lf.LightField, np.ndarray]:
        """Return a field and its true disparity, mirrored, recoloured and with new noise."""
        steps, light, disparity = self.steps, self.light, self.disparity
        for axis in np.flatnonzero(rng.random(2) < 0.5):
            steps = steps * np.where(np.arange(2) == axis, -1, 1)
            light, disparity = np.flip(light, axis + 1), np.flip(disparity, axis)
        if rng.random() < 0.5:
            steps, light, disparity = steps[:, ::-1], light.swapaxes(1, 2), disparity.T
        if self.kind == "rendered":
            light = light[..., rng.permutation(3)]
        light = _FINISHES[self.kind](rng, np.ascontiguousarray(light), steps)
        field = _on_grid(steps, light.mean(3, keepdims=True) if rng.random() < 0.08 else light)
        return field, np.ascontiguousarray(disparity)


def random_shot(rng: Generator, textures: Textures, size: int, kind: str) -> Shot:
    """Draw a scene and render it at `size` pixels a side, for one of the `KINDS`."""
    if kind == "rendered":
        return _rendered_shot(rng, textures, size)
    radius = rng.choice([3, 4, 4.3, 5.7], p=[0.15, 0.3, 0.35, 0.2])
    steps = _spokes(RINGS)
    steps = steps[np.hypot(*steps.T) <= radius]
    span = log_uniform(rng, 0.3, 2.8)
    far = rng.uniform(-0.7, 0.7) - span / 2
    scene = random_scene(rng, textures, size, (far, far + span), RINGS)

    model = str(rng.choice(["illum", "f01"]))
    lens = lf.lens.random_lens(rng, model, strength=min(rng.uniform(0, 1.4), 1))
    # The sensor mixes neighbouring views, so it needs them all.
    rendered = np.argwhere(np.ones((_GRID, _GRID))) - RINGS if kind == "decoded here" else steps
    field = lens.apply(_on_grid(rendered, np.array([scene.view(*step) for step in rendered])))
    if kind == "decoded here":
        field = cameras.through_sensor(rng, field, model)

    # The truth is the plane that these views of green bring to the best focus.
    places = tuple((steps + RINGS).T)
    green_shifts = lens.shifts((_GRID, _GRID))[places][:, 1]
    defocus = float((green_shifts * steps).sum() / (steps**2).sum())
    return Shot(kind, steps, field.views[places], scene.disparity() + defocus)


def _rendered_shot(rng: Generator, textures: Textures, size: int) -> Shot:
    reach = int(rng.choice([1, 2, 3, 4], p=[0.15, 0.1, 0.1, 0.65]))
    steps = _spokes(reach)
    if rng.random() < 0.08:  # A single row of views.
        steps = steps[steps[:, 0] == 0]
    elif rng.random() < 0.05:  # A cross.
        steps = steps[(steps == 0).any(axis=1)]
    if reach == 1 and rng.random() < 0.5:  # A stereo pair, or 2 x 2 views.
        steps = steps[(steps >= 0).all(axis=1)]
        steps = steps[:2] if rng.random() < 0.4 else steps
    span = rng.uniform(2, 20) / reach  # The outermost view moves by 2 to 20 pixels.
    far = rng.uniform(-6, 6) / reach - span / 2
    scene = random_scene(rng, textures, size, (far, far + span), reach)
    light = np.array([scene.view(*step) for step in steps])
    return Shot("rendered", steps, light, scene.disparity())


def _spokes(reach: int) -> np.ndarray:
    outwards = DIRECTIONS[:, None] * np.arange(1, reach + 1)[:, None]
    return np.vstack([(0, 0), outwards.reshape(-1, 2)])


def _on_grid(steps: np.ndarray, light: np.ndarray) -> lf.LightField:
    """Return a field in which only the views at `steps` from the middle have weight."""
    views = np.zeros((_GRID, _GRID, *light.shape[1:]), np.float32)
    weights = np.zeros((_GRID, _GRID))
    places = tuple((steps + RINGS).T)
    views[places], weights[places] = light, 1
    return lf.LightField(views, weights)
