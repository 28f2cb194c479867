"""The scenes of a recipe, each rendered on demand from its own seed."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import lightfield as lf

from .backdrops import random_backdrop
from .capture import Conditions, capture
from .portraits import Portrait, pictures_in, read_portrait
from .recipe import Range, Recipe
from .scene import Camera, Figure, Scene, compose

_FOCAL_LENGTHS = {"illum": (18.0, 50.0), "f01": (12.0, 36.0)}
_SKIN = np.array([1.35, 0.93, 0.7], np.float32)


class Corpus(Sequence[Scene]):
    """The scenes of one recipe.

    Scenes come in twins, ``2k`` and ``2k + 1``, with the same people, layout, light and camera.
    Whoever is live in one is an attack in the other, so appearance says nothing of the label.

    Parameters
    ----------
    recipe : Recipe
    assets : path
        The folder that holds the recipe's portraits and backdrops.
    """

    def __init__(self, recipe: Recipe, assets: lf.files.PathLike) -> None:
        self.recipe = recipe
        everyone = [path for name in recipe.portraits for path in pictures_in(Path(assets, name))]
        low, high = recipe.people
        self.people = sorted((p for p in everyone if low <= _hashed(p) < high), key=_hashed)
        if not self.people:
            cause = f"none of its {len(everyone)} portraits is in the range people = {[low, high]}."
            raise lf.InputError(cause, assets)
        self.backdrops = pictures_in(Path(assets, recipe.backdrops)) if recipe.backdrops else []

    def __len__(self) -> int:
        return self.recipe.scenes

    def __getitem__(self, index: int) -> Scene:  # type: ignore[override]
        recipe, (twin, side) = self.recipe, divmod(range(len(self))[index], 2)
        rng = np.random.default_rng([recipe.seed, int.from_bytes(recipe.split.encode()), twin])
        widths = np.array([_draw(recipe.face_size, rng) for _ in range(rng.choice(recipe.faces))])
        shape, centers, widths = _layout(widths, recipe.frame, rng)
        camera = self._camera(shape, widths[0] if len(widths) else 150, rng)
        brightness = _draw(recipe.brightness, rng)
        figures = []
        for place, (center, width) in enumerate(zip(centers, widths, strict=True)):
            person = self.people[(twin + place * (len(self.people) // 4 + 1)) % len(self.people)]
            portrait = _lit(
                read_portrait(person), brightness * rng.uniform(0.6, 1.2) ** bool(place), rng
            )
            attack = (
                str(rng.choice(recipe.attacks))
                if place
                else recipe.attacks[twin % len(recipe.attacks)]
            )
            live = (rng.integers(2) + side) % 2
            figures.append(
                Figure(
                    portrait,
                    tuple(center),
                    width,
                    attack=None if live else attack,
                    roll=rng.triangular(-1, 0, 1) * recipe.roll,
                    head=str(rng.choice(recipe.heads)),
                    size=[rng.uniform(0.7, 1.15), rng.uniform(0.93, 1.07)][live],
                    framed=rng.random() < 0.4,
                )
            )
        backdrop = random_backdrop(self.backdrops, shape, rng) * rng.uniform(1, 4) * brightness
        conditions = Conditions(
            _draw(recipe.noise, rng),
            rng.uniform(*recipe.vignetting),
            rng.uniform(*recipe.crosstalk),
            decoded=rng.random() < recipe.decoded,
        )
        rng = rng.spawn(2)[side]
        return capture(compose(camera, figures, backdrop, rng), conditions, rng)

    def _camera(self, shape: tuple[int, int], width: float, rng: np.random.Generator) -> Camera:
        model, views = str(rng.choice(self.recipe.cameras)), int(rng.choice(self.recipe.views))
        camera = Camera(
            model,
            min(views, 9) if model == "f01" else views,
            shape,
            _draw(_FOCAL_LENGTHS[model], rng),
            f_number=rng.uniform(1.9, 2.3),
            focus=width,
            blur=rng.uniform(0.45, 0.9),
        )
        # Disparity is linear in face width, and zero width is infinitely far.
        focus = 1 + self.recipe.focus * rng.uniform(-1, 1) / camera.disparity(np.inf)
        return replace(camera, focus=width * max(focus, 0.05))


def _hashed(path: Path) -> float:
    return int.from_bytes(hashlib.sha256(path.stem.encode()).digest()[:6]) / 2**48


def _draw(limits: Range, rng: np.random.Generator) -> float:
    """Draw evenly on a logarithmic scale, or on a linear one from zero."""
    low, high = limits
    return low * (high / low) ** rng.random() if low else high * rng.random()


def _layout(
    widths: np.ndarray, frame: tuple[int, ...], rng: np.random.Generator
) -> tuple[tuple[int, int], np.ndarray, np.ndarray]:
    """Put faces in a row so that none hides another; return the frame, centres and widths."""
    if not len(widths):
        return ((frame[0], frame[1]) if frame else (256, 256)), np.empty((0, 2)), widths
    gaps = 1.15 * np.maximum(widths[:-1], widths[1:]) + 0.5 * np.minimum(widths[:-1], widths[1:])
    x = 0.52 * widths[0] + np.r_[0, np.cumsum(gaps)]
    needed = np.array([1.2 * widths.max(), x[-1] + 0.52 * widths[-1]])
    shape = np.array(frame or np.ceil((needed + 0.2 * widths.max()) / 32) * 32, int)
    shrink = min(1, *(shape / needed))
    top, left = rng.uniform(0, 1, 2) * (shape - shrink * needed)
    y = np.full_like(x, 0.4 * widths.max())
    return (int(shape[0]), int(shape[1])), np.c_[x, y] * shrink + [left, top], widths * shrink


def _lit(portrait: Portrait, brightness: float, rng: np.random.Generator) -> Portrait:
    """Return the portrait at this mean brightness, lit from one side and in some colour."""
    rows, cols = portrait.mask.shape
    x, y = portrait.face.coordinates((0, 0, cols, rows))
    sideways, upwards = rng.normal(0, [0.35, 0.2]).tolist()
    light = np.exp(sideways * np.tanh(x) + upwards * np.tanh(y))
    tint = np.exp(rng.normal(0, 0.1, 3)).astype(np.float32)
    if np.array_equal(portrait.image[::8, ::8, 0], portrait.image[::8, ::8, 2]):
        tint *= _SKIN  # Grey portraits would leave the colour mosaic nothing to get wrong.
    image = portrait.image * light[..., None] * tint
    on_face = float(lf.color.to_grey(image)[np.hypot(x, y - 0.4) < 0.9].mean())
    return replace(portrait, image=np.minimum(image * np.float32(brightness / (on_face + 1e-6)), 1))
