"""Recipes: which people, cameras and conditions a simulated corpus draws from."""

import tomllib
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import lightfield as lf

from .attacks import ATTACKS
from .camera import LENSLET_PITCH
from .heads import HEADS

Range = tuple[float, float]
SPLITS = ("train", "dev", "test")
_CHOICES = {"cameras": tuple(LENSLET_PITCH), "heads": HEADS, "attacks": ATTACKS}
_BOUNDS: dict[str, Range] = {
    "scenes": (1, 10**6),
    "seed": (0, 2**63),
    "people": (0, 1),
    "faces": (0, 4),
    "face_size": (30, 600),
    "roll": (0, 180),
    "views": (1, 13),
    "frame": (64, 2048),
    "focus": (0, 4),
    "brightness": (0.001, 1),
    "noise": (0, 0.5),
    "vignetting": (0, 0.95),
    "crosstalk": (0, 1),
    "margin": (0, 2),
    "turn": (0, 45),
    "relief": (-2, 2),
    "skin": (0.03, 0.7),
    "gloss": (0, 1),
    "glare": (0, 1),
    "lens": (0, 3),
    "fixed_pattern": (0, 0.05),
    "quantizer": (1, 51),
}
_SHARES = "live", "glasses", "beard", "fringe", "backlit", "decoded", "foreign", "compressed"
_BOUNDS |= dict.fromkeys(_SHARES, (0, 1))
_WHOLE_NUMBERS = "scenes", "seed", "faces", "views", "frame"


@dataclass(frozen=True)
class Recipe:
    """One part of a corpus. A range is drawn from anew for each scene, and a list chosen from."""

    split: str = ""
    scenes: int = 20
    seed: int = 0
    portraits: tuple[str, ...] = ("portraits/sfhq", "portraits/congress")
    """Folders, relative to the assets folder."""
    backdrops: str = "backdrops"
    """A folder of pictures without faces; empty for generated patterns only."""
    people: Range = (0.0, 1.0)
    """Each portrait's name is hashed to 0..1; these are the ones that this part uses."""
    heads: tuple[str, ...] = ("scan",)
    attacks: tuple[str, ...] = ATTACKS
    faces: tuple[int, ...] = (1, 1, 1, 1, 1, 1, 2, 2, 3, 4)
    face_size: Range = (60, 300)
    roll: float = 15
    """At most, in degrees."""
    cameras: tuple[str, ...] = ("illum", "f01")
    views: tuple[int, ...] = (7, 9, 9, 11, 13)
    """Along a side. An F01 has at most 9."""
    frame: tuple[int, ...] = ()
    """Rows and columns of a view; by default just enough for the faces."""
    focus: float = 0.6
    """The first face is at most this far from the plane of focus, in pixels per view."""
    brightness: Range = (0.06, 0.4)
    """The first face's mean luminance, if its skin is of a middle tone."""
    noise: Range = (0.003, 0.03)
    """The standard deviation at mid-grey (0.18), in the centre view."""
    vignetting: Range = (0.1, 0.6)
    crosstalk: Range = (0.1, 0.6)
    decoded: float = 0.5
    """The share of scenes that pass through the sensor model and the decoder."""
    margin: float = 0.2
    """The room around the faces when no `frame` is given, in face widths."""
    live: float = 0.5
    """The share of faces that are live. With any other than a half, scenes have no twins."""
    turn: float = 30
    """By how many degrees heads are turned and nodded, at most."""
    relief: Range = (0.75, 1.2)
    """The depth of a head, against its family's."""
    skin: Range = (0.05, 0.45)
    """The share of light that skin reflects."""
    glasses: float = 0.25
    """The share of people who are given glasses."""
    beard: float = 0.12
    fringe: float = 0.12
    gloss: Range = (0.0, 0.1)
    """The brightest highlight on skin, as a share of white."""
    glare: Range = (0.0, 0.2)
    """The same on prints, screens and glasses."""
    backlit: float = 0.1
    """The share of scenes that are exposed for a bright wall behind the faces."""
    lens: float = 1.0
    """The strength of the main lens's aberrations: 1 for a real lens, 0 for an ideal one."""
    fixed_pattern: Range = (0.003, 0.015)
    """The standard deviation of a lenslet's gain."""
    foreign: float = 0.15
    """The share of scenes whose views are exported as another decoder does."""
    compressed: float = 0.1
    """The share of scenes whose views pass through H.264."""
    quantizer: Range = (12, 32)
    """H.264's, from 1 (best) to 51."""

    def __post_init__(self) -> None:
        for field in fields(self):
            _check(field.name, getattr(self, field.name), field.default, field.type is Range)
        if len(self.frame) not in (0, 2):
            raise ValueError(f"frame is {list(self.frame)}; give [rows, columns].")


def read_recipe(path: lf.files.PathLike) -> list[Recipe]:
    """Read a TOML recipe: shared settings, then a table each for train, dev and test, if any."""
    try:
        shared = tomllib.loads(Path(path).read_text("utf-8-sig"))
        tables = {split: shared.pop(split) for split in SPLITS if split in shared} or {"": {}}
        parts = [_part({**shared, **table}, split) for split, table in tables.items()]
    except OSError as error:
        raise lf.InputError(error.strerror or str(error), path) from error
    except (ValueError, TypeError) as error:
        raise lf.InputError(str(error), path) from error
    ranges = sorted(part.people for part in parts)
    if any(before[1] > after[0] for before, after in pairwise(ranges)):
        raise lf.InputError("splits share people; give each its own `people` range.", path)
    return parts


def _part(table: dict[str, Any], split: str) -> Recipe:
    defaults = {field.name: field.default for field in fields(Recipe)[1:]}
    settings: dict[str, Any] = {}
    for name, value in table.items():
        if name not in defaults:
            raise ValueError(f"unknown setting {name!r}; choose from {', '.join(defaults)}.")
        if isinstance(defaults[name], tuple) and not isinstance(value, list):
            value = [value] * (2 if Recipe.__annotations__[name] is Range else 1)
        settings[name] = tuple(value) if isinstance(value, list) else value
    return Recipe(split, **settings)


def _check(name: str, value: Any, default: Any, is_range: bool) -> None:
    many = isinstance(default, tuple)
    values: Any = value if many else (value,)
    if name in _BOUNDS:
        low, high = _BOUNDS[name]
        whole = name in _WHOLE_NUMBERS
        fits = all(
            isinstance(v, int if whole else int | float) and low <= v <= high for v in values
        )
        wanted = f"{'whole ' * whole}numbers from {low} to {high}"
    else:
        fits = all(isinstance(v, str) and v in _CHOICES.get(name, (v,)) for v in values)
        wanted = ", ".join(_CHOICES.get(name, ["text"]))
    if not fits or (not values and name != "frame"):
        raise ValueError(f"{name} is {value!r}; expected {wanted}.")
    if is_range and (len(values) != 2 or values[0] > values[1]):
        raise ValueError(f"{name} is {value!r}; give a range as [least, most].")
