"""The two linear maps of decoding: pixels to views within a lens, and lenses to square pixels.

Both are kriging: the best linear estimate under a stated covariance, constrained to reproduce
every linear ramp exactly. Small parallax is a linear ramp across a lens, so neither map shrinks it
or turns colour or texture into it.
"""

import functools
from dataclasses import dataclass

import numpy as np

from .grid import ViewLayout
from .levels import cell_colors

# Covariance of the light under one lens, as (variance, length in view steps) of Gaussian terms.
_BRIGHTNESS = ((0.02, 1.0), (0.3, 2.2), (1.0, 5.0))
_COLOR_SHARE = 0.03  # Of that variance, belonging to each colour alone.
_NOISE = 0.01  # Variance of a pixel at the lens centre.
_RIM = 0.15  # Pixels this close to the rim see the next lens too, and are left out.
_CROSSTALK, _CROSSTALK_REACH = 0.3, 0.5  # Added variance at the rim, and its reach in pixels.
_PHASES_PER_PITCH = 56
_LANES = 64  # Output vectors are padded to a multiple of this, for the vector units.

# Covariance of a view between lenses, with lengths in pitches, and the taps on three rows.
_VIEW = ((0.02, 0.45), (0.3, 0.9), (1.0, 2.0))
_TAPS = (5, 6, 5)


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
        return self.pitch / 2 - _RIM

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


@functools.lru_cache(maxsize=300)
def lens_matrix(aperture: Aperture, phase: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixels ``(n, 2)`` of a lens and their matrix ``(n, views, channels)``.

    It demosaics and samples in one step, from this lens alone. `phase` counts the places of the
    lens centre row by row through a cell of the colour filter; pixels are relative to that cell.
    """
    center = np.array(divmod(phase, aperture.phases * aperture.period)[::-1]) / aperture.phases
    reach = int(aperture.radius) + 3
    pixels = np.indices((2 * reach, 2 * reach)).reshape(2, -1).T[:, ::-1] - reach + 1
    radii = np.linalg.norm(pixels - center, axis=1)
    pixels, radii = pixels[radii < aperture.radius], radii[radii < aperture.radius]
    light = np.interp(
        radii, np.linspace(0, aperture.pitch / 2, len(aperture.falloff)), aperture.falloff
    )
    noise = _NOISE / light**1.5
    noise += _CROSSTALK * np.exp(-(((aperture.pitch / 2 - radii) / _CROSSTALK_REACH) ** 2))

    points = (pixels - center) / aperture.view_step
    targets = np.array(aperture.offsets) / aperture.view_step
    colors = np.eye(aperture.channels)[
        cell_colors(aperture.bayer)[pixels[:, 1] & 1, pixels[:, 0] & 1]
    ]
    among = _covariance(_BRIGHTNESS, points, points) * (1 + _COLOR_SHARE * colors @ colors.T)
    towards = _covariance(_BRIGHTNESS, points, targets)[..., None] * (
        1 + _COLOR_SHARE * colors[:, None]
    )
    ramps = (_ramps(points)[:, :, None] * colors[:, None]).reshape(len(points), -1)
    target_ramps = np.kron(_ramps(targets), np.eye(aperture.channels))
    matrix = _krige(among + np.diag(noise), towards.reshape(len(points), -1), ramps, target_ramps)
    return pixels, matrix.reshape(towards.shape)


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
    among, towards = _covariance(_VIEW, points, points), _covariance(_VIEW, points, target)
    weights = _krige(among, towards, _ramps(points), _ramps(target))
    return lenses + rows * layout.lenses.shape[1], weights[..., 0]


def _covariance(terms: tuple, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squared = (a**2).sum(-1)[..., None] + (b**2).sum(-1)[..., None, :] - 2 * a @ b.mT
    return np.sum([size * np.exp(squared * (-0.5 / length**2)) for size, length in terms], axis=0)


def _ramps(points: np.ndarray) -> np.ndarray:
    return np.concatenate([np.ones_like(points[..., :1]), points], axis=-1)


def _krige(
    among: np.ndarray, towards: np.ndarray, ramps: np.ndarray, target_ramps: np.ndarray
) -> np.ndarray:
    """Return float32 weights ``(..., points, targets)``."""
    # The small diagonal keeps lenses with too few pixels of one colour solvable.
    slack = np.broadcast_to(-1e-9 * np.eye(ramps.shape[-1]), (ramps.mT @ ramps).shape)
    system = np.block([[among, ramps], [ramps.mT, slack]])
    wanted = np.concatenate([towards, target_ramps.mT], axis=-2)
    return (np.linalg.inv(system)[..., : among.shape[-1], :] @ wanted).astype(np.float32)
