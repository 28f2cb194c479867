"""The data that everything else passes around: light fields and focal stacks."""

import io
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .color import to_float, to_grey, to_srgb8
from .errors import InputError

Window = tuple[slice, ...]
"""A part of a light field or a stack: one slice for each axis before the channels."""


@dataclass(frozen=True)
class Optics:
    """What links disparity to the world. Stored as a dict in ``metadata["optics"]``.

    A point with disparity ``d`` is ``focal_length / pixel_size * baseline /
    (d - infinity_disparity)`` metres away: the formula of stereo vision, for a pair of
    neighbouring views.

    Examples
    --------
    >>> optics = Optics.focused_at(2.0, focal_length=0.05, pixel_size=1e-5, baseline=0.0004)
    >>> optics.distance([0.0, 1.0]).round(2).tolist()
    [2.0, 1.0]
    """

    focal_length: float
    """Of the main lens, in metres."""
    pixel_size: float
    """Width of one view pixel in the image plane, in metres."""
    baseline: float
    """Distance between neighbouring viewpoints, in metres."""
    infinity_disparity: float
    """Disparity of infinitely distant points."""
    uncertainty: float = 0.0
    """Relative error to expect in distances."""

    @classmethod
    def focused_at(
        cls, distance: float, *, focal_length: float, pixel_size: float, baseline: float
    ) -> "Optics":
        """Return the optics of views that coincide at `distance`. All lengths are in metres.

        For parallel cameras, whose views have not been shifted, `distance` is infinite.
        """
        lengths = focal_length, pixel_size, baseline
        if not (distance > 0 and all(0 < length < math.inf for length in lengths)):
            raise InputError("a camera's lengths and its distance of focus must be above zero.")
        return cls(*lengths, infinity_disparity=-focal_length / pixel_size * baseline / distance)

    @classmethod
    def parse(cls, text: str) -> "Optics":
        """Return the optics for ``"FOCAL_MM,PIXEL_UM,BASELINE_MM,FOCUS_M"``; see `focused_at`.

        Examples
        --------
        >>> Optics.parse("50,10,0.4,2").distance(0).round(2).item()
        2.0
        """
        try:
            focal_mm, pixel_um, baseline_mm, focus_m = map(float, text.split(","))
        except ValueError:
            raise InputError(
                f"the optics are {text!r}; expected four numbers: the focal length in mm, a view's "
                "pixel in micrometres, the baseline in mm, and the distance of zero disparity in m."
            ) from None
        return cls.focused_at(
            focus_m,
            focal_length=focal_mm / 1e3,
            pixel_size=pixel_um / 1e6,
            baseline=baseline_mm / 1e3,
        )

    def distance(self, disparity: ArrayLike) -> np.ndarray:
        """Return metres for disparities; infinite at that of infinity and beyond."""
        parallax = np.maximum(np.asarray(disparity) - self.infinity_disparity, 0)
        with np.errstate(divide="ignore"):
            return self.focal_length / self.pixel_size * self.baseline / parallax


class Pictured(ABC):
    """Something that shows itself as a picture in a notebook."""

    @abstractmethod
    def picture(self) -> np.ndarray:
        """Return 8-bit sRGB samples of shape (rows, cols, 1 or 3)."""

    def _repr_png_(self) -> bytes:
        from PIL import Image

        picture, stream = self.picture(), io.BytesIO()
        samples = np.broadcast_to(picture, (*picture.shape[:2], 3))
        Image.fromarray(samples).save(stream, "PNG", compress_level=1)
        return stream.getvalue()


class LightField(Pictured):
    """A grid of views of one scene.

    Parameters
    ----------
    views : array_like of shape (view_rows, view_cols, rows, cols[, 1 or 3])
        Linear light. 8- and 16-bit unsigned samples are scaled to 0..1; a contiguous float32
        array is used without copying.
    weights : array_like, optional
        How far each sample can be trusted, from 0 to 1: one value per view, or one per pixel of
        each view.
    metadata : dict, optional
        Anything that JSON can hold.
    check_finite : bool
        False skips the search for NaN and infinity, where the values are known to be good.

    Attributes
    ----------
    views : float32 ndarray of shape (view_rows, view_cols, rows, cols, channels)
    weights : read-only float32 ndarray of shape (view_rows, view_cols, rows, cols)
    metadata : dict

    Examples
    --------
    >>> field = LightField(np.zeros((5, 5, 40, 60, 3), np.uint8))
    >>> field.center_view.shape
    (40, 60, 3)
    """

    def __init__(
        self,
        views: ArrayLike,
        weights: ArrayLike | None = None,
        metadata: dict[str, Any] | None = None,
        *,
        check_finite: bool = True,
    ) -> None:
        self.views = _samples(views, "view_row, view_col, row, col")
        self.weights = _weights(weights, self.views.shape[:4])
        self.metadata = dict(metadata or {})
        if check_finite:
            _check_finite(self.views)
            _check_weights(_distinct(self.weights))

    @property
    def shape(self) -> tuple[int, ...]:
        """``(view_rows, view_cols, rows, cols, channels)``."""
        return self.views.shape

    @property
    def center_view(self) -> np.ndarray:
        """The view from the middle; on an even grid, the mean of the views around it."""
        rows, cols = (slice((n - 1) // 2, n // 2 + 1) for n in self.shape[:2])
        return self.views[rows, cols].mean(axis=(0, 1))

    @property
    def view_offsets(self) -> tuple[np.ndarray, np.ndarray]:
        """Each view row's and view column's distance from the middle, in view steps."""
        rows, cols = (np.arange(n) - (n - 1) / 2 for n in self.shape[:2])
        return rows, cols

    @cached_property
    def view_weights(self) -> np.ndarray:
        """The mean weight of each view, of shape (view_rows, view_cols)."""
        return _distinct(self.weights).mean(axis=(2, 3)) * np.ones(self.shape[:2], np.float32)

    @cached_property
    def pixel_weights(self) -> np.ndarray | None:
        """The weights as one contiguous array, or None when each view has a single weight."""
        if _distinct(self.weights).shape[2:] == (1, 1):
            return None
        return np.ascontiguousarray(self.weights)

    @property
    def optics(self) -> Optics | None:
        """The camera's geometry; None unless ``metadata["optics"]`` has the numbers for it."""
        try:
            return Optics(**{key: float(value) for key, value in self.metadata["optics"].items()})
        except (KeyError, AttributeError, TypeError, ValueError):
            return None  # The entry is absent, or is a user's own, such as "50 mm lens".

    def with_optics(self, optics: Optics | str) -> "LightField":
        """Return the same views with this geometry, so that disparities can become metres.

        Examples
        --------
        >>> field = LightField(np.zeros((3, 3, 4, 4))).with_optics("50,10,0.4,2")
        >>> field.optics.focal_length
        0.05
        """
        optics = Optics.parse(optics) if isinstance(optics, str) else optics
        metadata = self.metadata | {"optics": asdict(optics)}
        return LightField(self.views, self.weights, metadata, check_finite=False)

    def crop(
        self, *, views: int | None = None, region: Sequence[int] | None = None
    ) -> "LightField":
        """Return a copy of a part of the field. Disparities keep their values.

        Parameters
        ----------
        views : int, optional
            Keep only this many views a side, from the middle.
        region : (x, y, width, height), optional
            Keep only this box of every view. ``metadata["crop"]`` then has the box's ``x`` and
            ``y`` in the original picture, and that picture's ``width`` and ``height``.

        Examples
        --------
        >>> LightField(np.zeros((9, 9, 40, 60))).crop(views=5, region=(10, 0, 32, 16))
        <LightField: 5 x 5 views of 16 x 32 x 1>
        """
        window = crop_window(self.shape, views, region)
        metadata = crop_metadata(self.metadata, self.shape[2:4], window[2:])
        weights = self.weights[window]
        weights = np.broadcast_to(_distinct(weights).copy(), weights.shape)
        return LightField(self.views[window].copy(), weights, metadata)

    def to_grey(self) -> "LightField":
        """Return the same field with one channel of luminance."""
        return LightField(to_grey(self.views), self.weights, self.metadata)

    def picture(self) -> np.ndarray:
        """Return the centre view as 8-bit sRGB."""
        return to_srgb8(self.center_view)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.views, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return "<LightField: {} x {} views of {} x {} x {}>".format(*self.shape)


class FocalStack(Pictured):
    """Pictures of one scene, focused at different depths.

    Parameters
    ----------
    images : array_like of shape (slices, rows, cols[, 1 or 3])
        Linear light, in order of focus. Scaled like the views of a `LightField`.
    disparities : array_like of shape (slices,), optional
        The plane of each slice, larger when nearer; None when unknown.
    metadata : dict, optional
        Anything that JSON can hold.

    Examples
    --------
    >>> FocalStack(np.zeros((3, 40, 60)), disparities=[-0.5, 0, 0.5])
    <FocalStack: 3 slices of 40 x 60 x 1>
    """

    def __init__(
        self,
        images: ArrayLike,
        disparities: ArrayLike | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self.images = _samples(images, "slice, row, col")
        _check_finite(self.images)
        self.disparities = None if disparities is None else np.asarray(disparities, np.float64)
        self.metadata = dict(metadata or {})
        planes = self.disparities
        if planes is not None and (planes.shape != (len(self),) or not np.isfinite(planes).all()):
            raise InputError(f"{len(self)} slices need as many finite disparities, not {planes}.")

    def __len__(self) -> int:
        return len(self.images)

    def crop(self, *, region: Sequence[int] | None = None) -> "FocalStack":
        """Return a copy of the box ``(x, y, width, height)`` of every slice."""
        size = self.images.shape[1:3]
        box = crop_window((1, 1, *size), None, region)[2:]
        metadata = crop_metadata(self.metadata, size, box)
        return FocalStack(self.images[:, *box].copy(), self.disparities, metadata)

    def picture(self) -> np.ndarray:
        """Return the first, middle and last slices side by side, as 8-bit sRGB."""
        shown = sorted({0, len(self) // 2, len(self) - 1})
        return to_srgb8(np.concatenate(self.images[shown], axis=1))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.images, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return "<FocalStack: {} slices of {} x {} x {}>".format(*self.images.shape)


def crop_window(shape: Sequence[int], views: int | None, region: Sequence[int] | None) -> Window:
    """Return the slices that keep the central `views` and the `region` of a field of `shape`."""
    if views is not None and views < 1:
        raise InputError(f"views is {views}; at least 1 is needed.")
    grid = []
    for count in shape[:2]:
        kept = min(count, views or count)
        grid.append(slice((count - kept) // 2, (count + kept) // 2))
    rows, cols = shape[2:4]
    try:
        x, y, width, height = (0, 0, cols, rows) if region is None else map(operator.index, region)
    except (TypeError, ValueError):
        cause = f"the region is {region!r}; expected four whole numbers: x, y, width and height."
        raise InputError(cause) from None
    if not (0 <= x < x + width <= cols and 0 <= y < y + height <= rows):
        raise InputError(
            f"the region {x, y, width, height} is not a box (x, y, width, height) inside the "
            f"picture of {cols} x {rows} pixels."
        )
    return (*grid, slice(y, y + height), slice(x, x + width))


def crop_metadata(metadata: dict[str, Any], size: Sequence[int], box: Window) -> dict[str, Any]:
    """Return a copy of `metadata` that says where `box` lies in the original picture."""
    rows, cols = box
    if (rows.stop - rows.start, cols.stop - cols.start) == tuple(size):
        return dict(metadata)
    whole = {"x": 0, "y": 0, "width": size[1], "height": size[0]}
    earlier = metadata.get("crop")
    crop = earlier if isinstance(earlier, dict) and earlier.keys() == whole.keys() else whole
    return metadata | {"crop": crop | {"x": crop["x"] + cols.start, "y": crop["y"] + rows.start}}


def _samples(values: ArrayLike, axes: str) -> np.ndarray:
    """Return float32 samples with the named axes and then a channel axis."""
    array = np.asarray(values)
    given, rank = array.shape, len(axes.split(","))
    if array.ndim == rank:
        array = array[..., np.newaxis]
    if array.ndim != rank + 1 or array.shape[-1] not in (1, 3) or array.size == 0:
        raise InputError(
            f"the array has shape {given}; expected ({axes}, channel) with 1 or 3 channels."
        )
    if array.dtype.kind not in "buif":
        raise InputError(f"the array holds {array.dtype} values; expected real numbers.")
    return to_float(array)


def _check_finite(array: np.ndarray) -> None:
    if not (np.isfinite(array.min()) and np.isfinite(array.max())):
        raise InputError("the array holds NaN or infinite values; replace them first.")


def _weights(values: ArrayLike | None, shape: tuple[int, ...]) -> np.ndarray:
    given = np.ones(shape[:2]) if values is None else np.asarray(values)
    if given.shape not in (shape[:2], shape):
        raise InputError(f"the weights have shape {given.shape}; expected {shape[:2]} or {shape}.")
    weights = to_float(_distinct(given) if given.ndim == 4 else given[..., None, None])
    return np.broadcast_to(weights, shape)


def _check_weights(weights: np.ndarray) -> None:
    if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise InputError("the weights must be finite, not negative, and not all zero.")


def _distinct(array: np.ndarray) -> np.ndarray:
    """Undo broadcasting, so that repeated values are neither copied nor read again."""
    return array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
