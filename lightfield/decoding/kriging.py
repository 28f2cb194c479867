"""The two linear maps of decoding: pixels to views within a lens, and lenses to square pixels.

Both are kriging: the best linear estimate under a stated covariance, constrained to reproduce
every linear ramp exactly. Small parallax is a linear ramp across a lens, so neither map shrinks it
or turns colour or texture into it.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .layout import ViewLayout
from .levels import cell_colors

# Covariance of the light under one lens, as (variance, length in view steps) of Gaussian terms.
_BRIGHTNESS = ((0.02, 1.0), (0.3, 2.2), (1.0, 5.0))
_RIM = 0.15  # Pixels this close to the rim see the next lens too, and are left out.
_CROSSTALK, _CROSSTALK_REACH = 20.0, 0.5  # Added noise at the rim, and its reach in pixels.
_PHASES_PER_PITCH = 56
_HUGE_PITCH = 32  # Larger lenses are read in a quarter of their pixels, to bound the time.
_LANES = 64  # Output vectors are padded to a multiple of this, for the vector units.

# Covariance of a view between lenses, with lengths in pitches, and the taps on three rows.
_VIEW = ((0.1, 0.45), (0.3, 0.9), (1.0, 2.0))
_TAPS = (5, 6, 5)


class Prior(NamedTuple):
    """What a picture is expected to be like, in units of the variance under one lens."""

    noise: float
    """Variance of a pixel at the lens centre."""
    color: float
    """The share of the variance that each colour has alone."""


_SMOOTH = Prior(0.02, 0.02)
_SHARP = [Prior(noise, color) for noise in (0.004, 0.0008) for color in (0.02, 0.3)]
_LENS_ADVANTAGE = 1.2  # By which a sharp prior must beat the smooth one on a lens,
_PICTURE_ADVANTAGE = 1.15  # and on the whole picture for that to be tried.
_CHECKED_PIXELS = 48


class LensMap(NamedTuple):
    """What the pixels of a lens are multiplied by."""

    views: np.ndarray
    """Demosaics and samples: ``(pixels, views * channels)``, padded to `padded_size`."""
    checks: np.ndarray
    """Gives the errors of predicting some pixels, each from all the others."""


@dataclass(frozen=True)
class Aperture:
    """What is alike under all the lenses of a frame, and the views to take from each."""

    pitch: float
    bayer: str | None
    falloff: tuple[float, ...]
    """The white image at equal steps from a lens's centre to its rim."""
    offsets: tuple[tuple[float, float], ...]
    """Of each view from the lens centre, ``(x, y)`` in pixels."""
    view_step: float

    @property
    def radius(self) -> float:
        """How far from its centre the pixels of a lens are used."""
        return usable_radius(self.pitch)

    @property
    def phases(self) -> int:
        """Lens centres are rounded to this many places a pixel, each with its own matrix."""
        return max(round(_PHASES_PER_PITCH / self.pitch), 2)

    @property
    def period(self) -> int:
        """Pixels after which the colour filter repeats."""
        return 2 if self.bayer else 1

    @property
    def channels(self) -> int:
        """Of the views."""
        return 3 if self.bayer else 1


def usable_radius(pitch: float) -> float:
    """Return how far from its centre the pixels of a lens are used."""
    return pitch / 2 - _RIM


def lens_pixels(aperture: Aperture, phase: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a lens's pixels ``(n, 2)``, from the centre outwards, and their offsets from it.

    `phase` counts the places of the lens centre row by row through a cell of the colour filter;
    pixels are relative to that cell.
    """
    center = np.array(divmod(phase, aperture.phases * aperture.period)[::-1]) / aperture.phases
    reach = int(aperture.radius) + 3
    pixels = np.indices((2 * reach, 2 * reach)).reshape(2, -1).T[:, ::-1] - reach + 1
    if aperture.pitch > _HUGE_PITCH:
        pixels = pixels[(pixels // aperture.period % 2 == 0).all(axis=1)]
    radii = np.linalg.norm(pixels - center, axis=1)
    pixels = pixels[np.argsort(radii, kind="stable")[: np.sum(radii < aperture.radius)]]
    return pixels, pixels - center


def stand_ins(pixels: np.ndarray, period: int) -> np.ndarray:
    """Return for each of `lens_pixels` the nearest earlier one of its colour, or -1."""
    dx, dy = pixels.T[:, :, None] - pixels.T[:, None]
    usable = np.tril((dx % period == 0) & (dy % period == 0), -1)
    return np.where(usable.any(axis=1), np.where(usable, dx**2 + dy**2, np.inf).argmin(axis=1), -1)


@functools.lru_cache(maxsize=300)
def lens_map(aperture: Aperture, prior: Prior, phase: int) -> LensMap:
    """Return the matrices of the lenses that have one phase."""
    points, colors, solved = _lens_system(aperture, prior, phase)
    targets = np.array(aperture.offsets) / aperture.view_step
    towards = _covariance(_BRIGHTNESS, points, targets)[..., None]
    towards = (towards * (1 + prior.color * colors[:, None])).reshape(len(points), -1)
    wanted = np.vstack([towards, np.kron(_ramps(targets).T, np.eye(aperture.channels))])
    checked = np.linspace(0, 0.7 * len(points), _CHECKED_PIXELS).astype(int)
    checks = solved[:, checked] / solved.diagonal()[checked]
    views = np.zeros((len(points), padded_size(aperture)), np.float32)
    views[:, : wanted.shape[1]] = solved @ wanted
    return LensMap(views, checks.astype("f4"))


def useful_priors(aperture: Aperture, phase: int, samples: np.ndarray) -> list[Prior]:
    """Return the smooth prior and, if some of these lenses have detail for it, a sharp one."""
    smooth = _misfit(lens_map(aperture, _SMOOTH, phase), samples)
    errors = [
        np.minimum(
            smooth, _LENS_ADVANTAGE * _misfit(lens_map(aperture, prior, phase), samples)
        ).sum()
        for prior in _SHARP
    ]
    worthwhile = min(errors) * _PICTURE_ADVANTAGE < smooth.sum()
    return [_SMOOTH, _SHARP[np.argmin(errors)]] if worthwhile else [_SMOOTH]


def has_detail(smooth: LensMap, sharp: LensMap, samples: np.ndarray) -> np.ndarray:
    """Tell which lenses ``(n, pixels)`` the sharp prior predicts better."""
    return _LENS_ADVANTAGE * _misfit(sharp, samples) < _misfit(smooth, samples)


def _misfit(lens: LensMap, samples: np.ndarray) -> np.ndarray:
    errors = samples @ lens.checks
    return np.vecdot(errors, errors)


def _lens_system(aperture: Aperture, prior: Prior, phase: int) -> tuple[np.ndarray, ...]:
    """Return a lens's pixels in view steps, their colours one-hot, and their solved system."""
    pixels, offsets = lens_pixels(aperture, phase)
    radii, rim = np.linalg.norm(offsets, axis=1), aperture.pitch / 2
    light = np.interp(radii, np.linspace(0, rim, len(aperture.falloff)), aperture.falloff)
    noise = light**-1.5 + _CROSSTALK * np.exp(-(((rim - radii) / _CROSSTALK_REACH) ** 2))
    points = offsets / aperture.view_step
    channel = cell_colors(aperture.bayer)[pixels[:, 1] & 1, pixels[:, 0] & 1]
    colors = np.eye(aperture.channels)[channel]
    among = _covariance(_BRIGHTNESS, points, points) * (1 + prior.color * colors @ colors.T)
    ramps = (_ramps(points)[:, :, None] * colors[:, None]).reshape(len(points), -1)
    return points, colors, _solved(among + np.diag(prior.noise * noise), ramps)


def padded_size(aperture: Aperture) -> int:
    """Return the length of the vector that holds all of one lens's views."""
    return -(-len(aperture.offsets) * aperture.channels // _LANES) * _LANES


def square_taps(layout: ViewLayout, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lenses and weights, both ``(cols, taps)``, that make up a row of view pixels.

    Lenses are flat indices into ``layout.lenses[row:]``. The rows above and below take part: one
    row alone cannot tell fine vertical detail from its alias, which shows as zipper edges.
    """
    rows = np.repeat(np.arange(3), _TAPS)
    staggers, counts = layout.staggers[row + rows], np.repeat(_TAPS, _TAPS)
    ranks = np.concatenate([np.arange(count) for count in _TAPS])
    lenses = np.ceil(layout.columns[:, None] - staggers - counts / 2).astype(int) + ranks
    heights = (rows - 1) * layout.grid.row_spacing / layout.grid.pitch
    points = np.stack(np.broadcast_arrays(lenses + staggers - layout.columns[:, None], heights), -1)
    target = np.zeros((len(points), 1, 2))
    wanted = np.concatenate([_covariance(_VIEW, points, target), _ramps(target).mT], axis=1)
    weights = _solved(_covariance(_VIEW, points, points), _ramps(points)) @ wanted
    return lenses + rows * layout.lenses.shape[1], weights[..., 0].astype(np.float32)


def _covariance(terms: tuple, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squared = (a**2).sum(-1)[..., None] + (b**2).sum(-1)[..., None, :] - 2 * a @ b.mT
    return np.sum([size * np.exp(squared * (-0.5 / length**2)) for size, length in terms], axis=0)


def _ramps(points: np.ndarray) -> np.ndarray:
    return np.concatenate([np.ones_like(points[..., :1]), points], axis=-1)


def _solved(among: np.ndarray, ramps: np.ndarray) -> np.ndarray:
    """Return the matrix from a target's covariances and ramps to the weight of each point."""
    # The small diagonal keeps lenses with too few pixels of one colour solvable.
    slack = np.broadcast_to(-1e-9 * np.eye(ramps.shape[-1]), (ramps.mT @ ramps).shape)
    return np.linalg.inv(np.block([[among, ramps], [ramps.mT, slack]]))[..., : among.shape[-1], :]
