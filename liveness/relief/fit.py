"""The relief test: is there a nose and are there eye sockets, beyond any shape a sheet can take?"""

import functools
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..faces.face import Face, Verdict
from ..faces.head import AXIS, AXIS_STEP, EYES_MM, head_shapes

CELL = 0.1
"""The side of a cell, in eye distances."""
X, Y = np.meshgrid(np.linspace(-0.9, 0.9, 19), np.linspace(-0.7, 1.6, 24))
"""The face coordinates of the cells."""
ON_FACE = (np.abs(X / 0.92) ** 2.5 + np.abs((Y - 0.4) / 1.22) ** 2.5) < 1

LIVE_SIGMAS = 3.3
"""How many standard errors above zero the relief of a live face must be."""
LEAST_RELIEF, MOST_RELIEF = 0.25, 2.0
"""The range of live faces, against the mean head. More is an artefact, such as moire."""
_MISFIT_MM = 2.5  # How far a real face is from the fitted one in a cell, however clean the data.
_LEAST_MISFIT = (
    0.3  # Residuals can make the variance smaller than the weights say, but only so far.
)


@dataclass(frozen=True)
class Relief:
    """How much of a head's relief a face has."""

    amplitude: float
    """1 for the mean head, 0 for any sheet, negative for a hollow face.

    A face that is rounder than the mean head is first scaled down to that roundness.
    """
    error: float
    """The standard error of `amplitude`; infinite when nothing could be measured."""
    map: np.ndarray = field(default_factory=lambda: np.full(X.shape, np.nan), repr=False)
    """Millimetres in front of the best smooth surface, per cell; NaN off the face."""
    doubt: str = ""
    """Why the measurement cannot be trusted, if it cannot."""
    advice: str = "too little parallax; move closer, zoom in or use more views"
    """What to say if `error` is too large to decide."""

    @property
    def sigmas(self) -> float:
        """The amplitude in standard errors."""
        return self.amplitude / self.error

    @property
    def margin(self) -> float:
        """A score that is -1 for a sheet and at least 0 exactly when the verdict is live."""
        margin = min(self.sigmas / LIVE_SIGMAS, self.amplitude / LEAST_RELIEF) - 1
        return min(margin, -1.0) if self.doubt or self.amplitude > MOST_RELIEF else margin

    @property
    def verdict(self) -> Verdict:
        """Live if clearly not a sheet, spoof if clearly not a head, else undecided."""
        if self.doubt:
            return "undecided"
        if self.margin >= 0:
            return "live"
        flat = self.amplitude < min(LEAST_RELIEF, 0.7 - 3 * self.error)
        return "spoof" if flat and self.error < 0.3 else "undecided"

    @property
    def reason(self) -> str:
        """The verdict in words."""
        if self.doubt:
            return self.doubt
        figure = (
            f"relief {self.amplitude:z.2f} ± {self.error:.2f}, where a head has 1 and a sheet 0"
        )
        if self.verdict == "undecided":
            return f"{self.advice} ({figure})" if np.isfinite(self.error) else self.advice
        if self.verdict == "live":
            return f"the nose and eye sockets have depth ({figure})"
        return f"the face is {'hollow' if self.sigmas < -LIVE_SIGMAS else 'a sheet'} ({figure})"


def cell_sums(values: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Sum maps of shape (n, rows, cols), at face coordinates `x` and `y`, into the cells."""
    col, row = (
        np.rint((at - first) / CELL).astype(int) for at, first in ((x, X[0, 0]), (y, Y[0, 0]))
    )
    inside = (col >= 0) & (col < X.shape[1]) & (row >= 0) & (row < X.shape[0])
    cell = (row * X.shape[1] + col)[inside]
    return np.array([np.bincount(cell, map[inside], X.size).reshape(X.shape) for map in values])


def head_template(face: Face) -> np.ndarray:
    """Return the mean head's depth per cell in millimetres, with its nose on the face's."""
    shapes = head_shapes()
    tip = face.to_face(np.array(face.landmarks["nose"]))
    pull = np.exp(-0.5 * (((X - tip[0]) / 0.45) ** 2 + ((Y - tip[1]) / 0.5) ** 2))
    shift = np.clip(shapes.landmarks[0, 2, :2] - tip, -0.4, 0.4)
    places = (np.dstack([X, Y]) + pull[..., None] * shift - AXIS[0]) / AXIS_STEP
    depth = cv2.GaussianBlur(shapes.depths[0], (0, 0), 0.8)
    cols, rows = np.moveaxis(places, 2, 0).astype(np.float32, order="C")
    return EYES_MM * cv2.remap(depth, cols, rows, cv2.INTER_LINEAR).astype(float)


def fit_relief(
    depth: np.ndarray, weight: np.ndarray, face: Face, *, nuisance: np.ndarray | None = None
) -> Relief:
    """Fit ``depth = sheet + amplitude * head`` and say how sure the amplitude is.

    The sheet is a quadric plus one crease or tight roll: of all those, the one that leaves the
    least evidence for a head. The error comes from the residuals, allowing for their correlation
    between neighbouring cells.

    Parameters
    ----------
    depth : ndarray of shape (maps, *X.shape)
        Independent measurements per cell, in millimetres towards the camera.
    weight : ndarray of the same shape
        One over the variance of each; zero where there is none.
    nuisance : ndarray of the same shape, optional
        A pattern that the measurements may hold any multiple of without its being depth.
    """
    used = ON_FACE & (weight > 0)
    if used.any(axis=0).sum() < ON_FACE.sum() / 2:
        return Relief(0.0, np.inf)
    cells = np.nonzero(used)[1:]
    x, y, measured, head = X[cells], Y[cells] - 0.4, depth[used], _any_head(face)[cells]
    extra = [] if nuisance is None else [nuisance[used]]
    smooth = np.column_stack([np.ones_like(x), *extra, x, y, x * x, x * y, y * y])
    root = _robust_weights(np.column_stack([smooth, head]), measured, weight[used])

    # Take the smooth surface out of everything, and then each crease in turn.
    basis = np.linalg.qr(smooth * root[:, None])[0]
    columns = np.column_stack([measured, head, _creases()[cells]]) * root[:, None]
    columns -= basis @ (basis.T @ columns)
    creases = columns[:, 2:] / (np.linalg.norm(columns[:, 2:], axis=0) + 1e-12)
    data, model = (columns[:, [k]] - creases * (columns[:, k] @ creases) for k in (0, 1))
    energy = (model**2).sum(axis=0)
    amplitude = (data * model).sum(axis=0) / energy
    worst = np.argmin(amplitude**2 * energy)

    residual = data[:, worst] - amplitude[worst] * model[:, worst]
    pull = _gathered(model[:, worst] * residual, cells)
    correlated = 2 * np.pi * np.vdot(pull, _blurred(pull, 1.0))
    misfit = np.mean(residual**2)
    error = np.sqrt(max(correlated, energy[worst] * max(misfit, _LEAST_MISFIT))) / energy[worst]
    # Misfit beyond the noise is patterned, as a real camera's moire is, and averages out less.
    error *= np.cbrt(np.clip(misfit, 1, 3))

    total, mass = (_blurred(_gathered(root * own, cells), 0.8) for own in (columns[:, 0], root))
    shown = np.where(ON_FACE & (mass > 0), total / np.maximum(mass, 1e-30), np.nan)

    # A bulge several times as deep as a head leaves a large remainder, which is still no nose.
    bulge = np.linalg.norm(
        basis[:, -3:].T @ (np.column_stack([measured, head]) * root[:, None]), axis=0
    )
    scale = max((bulge[0] - 3) / bulge[1], 1)  # Less three standard errors.
    return Relief(float(amplitude[worst] / scale), float(error / scale), shown / scale)


def _any_head(face: Face) -> np.ndarray:
    """Return the mean head, leaning towards what every head has: a nose and two eye sockets.

    Lips, chin and brow differ between people, and with expression and beard.
    """

    def bump(x: float, y: float, wide: float, high: float) -> np.ndarray:
        return np.exp(-0.5 * (((X - x) / wide) ** 2 + ((Y - y) / high) ** 2))

    x, y = face.to_face(np.array(face.landmarks["nose"]))
    features = 20 * bump(x, y, 0.2, 0.25) - 9 * (bump(-0.5, 0, 0.25, 0.2) + bump(0.5, 0, 0.25, 0.2))
    return 0.7 * head_template(face) + 0.3 * (features - 30 * X**2 - 10 * (Y - 0.4) ** 2)


def _robust_weights(design: np.ndarray, measured: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the roots of Huber's weights: glints and glasses are not on the skin."""
    root = prior = 1 / np.sqrt(1 / weight + _MISFIT_MM**2)
    for _ in range(3):
        fit = np.linalg.lstsq(design * root[:, None], measured * root)[0]
        misfit = np.abs(measured - design @ fit) * prior
        limit = max(2.5 * np.median(misfit), 1)
        root = prior * np.sqrt(limit / np.maximum(misfit, limit))
    return root


def _gathered(values: np.ndarray, cells: tuple[np.ndarray, ...]) -> np.ndarray:
    return np.bincount(np.ravel_multi_index(cells, X.shape), values, X.size).reshape(X.shape)


def _blurred(cells: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(cells, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)


@functools.cache
def _creases() -> np.ndarray:
    """Return sharp folds and tight rolls in every direction, of shape (*X.shape, shapes)."""
    shapes = []
    for angle in np.radians(np.arange(0, 180, 10)):
        across = X * np.cos(angle) + (Y - 0.4) * np.sin(angle)
        shapes += [np.hypot(across - offset, 0.06) for offset in np.linspace(-0.6, 0.6, 13)]
        shapes += [(across - offset) ** 4 for offset in (-0.2, 0, 0.2)]
    return np.dstack(shapes)
