"""The face under examination: one object that measures each thing about it once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

import lightfield as lf

from .faces.alignment import aligned_crop
from .faces.face import Face
from .pairs import EYE_DISTANCE, EYE_ROW, SIZE, DefocusPair, defocus_pair
from .pairs.making import field_pair, stack_pair
from .relief import Parallax, Relief, field_relief, measure_parallax
from .stacks import StackDepth, measure_depth, stack_relief
from .variation import slices_vary, views_vary
from .verdict import DepthFinding

Recording = lf.LightField | lf.FocalStack | tuple[np.ndarray, np.ndarray]
"""A light field, a focal stack, or a nose-focused and an ear-focused linear image."""
RecordingKind = Literal["field", "stack", "pair"]

ALIGNED_FACE = Face.from_eyes(
    ((SIZE - 1 - EYE_DISTANCE) / 2, EYE_ROW), ((SIZE - 1 + EYE_DISTANCE) / 2, EYE_ROW)
)
"""The face in the images of a `DefocusPair`."""

_HOLLOW_SIGMAS = 4.0
_NO_RELIEF_IN_PAIRS = "two pictures cannot show a face's relief; give a light field or a stack"


def kind_of(source: Recording) -> RecordingKind:
    """Return the name of a recording's type."""
    if isinstance(source, tuple):
        return "pair"
    return "field" if isinstance(source, lf.LightField) else "stack"


def images_of(source: Recording) -> Sequence[np.ndarray] | np.ndarray:
    """Return a stack's slices, a pair's images, or up to three views from a field's middle."""
    if isinstance(source, lf.LightField):
        rows, cols = source.shape[:2]
        return source.views[rows // 2, max(cols // 2 - 1, 0) : cols // 2 + 2]
    return source.images if isinstance(source, lf.FocalStack) else source


@dataclass(eq=False)
class Presentation:
    """One face as it was shown to the camera, which is ISO/IEC 30107's word for it.

    Each measurement is made on first use and kept. `pair_options` are those of `defocus_pair`.

    Examples
    --------
    >>> import numpy as np
    >>> import lightfield as lf
    >>> picture = np.random.default_rng(0).random((64, 64))
    >>> shown = Presentation(lf.FocalStack([picture] * 3), Face.from_box((8, 8, 48, 48)))
    >>> shown.kind, shown.depth.verdict, shown.depth.is_copied
    ('stack', 'undecided', True)
    """

    source: Recording
    face: Face
    pair_options: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> RecordingKind:
        """``"field"``, ``"stack"`` or ``"pair"``."""
        return kind_of(self.source)

    @property
    def images(self) -> Sequence[np.ndarray] | np.ndarray:
        """The pictures that `images_of` returns."""
        return images_of(self.source)

    @property
    def middle_image(self) -> np.ndarray:
        """The centre view, or the middle slice."""
        return self.images[len(self.images) // 2]

    @cached_property
    def parallax(self) -> Parallax:
        """In a light field, how the face changes from view to view."""
        assert isinstance(self.source, lf.LightField)
        return measure_parallax(self.source, self.face)

    @cached_property
    def focus(self) -> StackDepth:
        """In a stack, how focus passes over the face."""
        assert isinstance(self.source, lf.FocalStack)
        return measure_depth(self.source, self.face)

    @cached_property
    def relief(self) -> Relief:
        """How much of a head's relief the face has."""
        if self.kind == "pair":
            return Relief(0.0, np.inf, doubt=_NO_RELIEF_IN_PAIRS)
        return field_relief(self.parallax) if self.kind == "field" else stack_relief(self.focus)

    @cached_property
    def depth(self) -> DepthFinding:
        """All that a verdict needs to know about depth."""
        relief = self.relief
        is_flat = relief.verdict == "spoof" and relief.sigmas > -_HOLLOW_SIGMAS
        assumes_aperture = is_flat and self.kind == "stack" and self.focus.is_scale_assumed
        # A measured relief settles the question, so only the faces without one are compared.
        is_open = relief.verdict == "undecided" or assumes_aperture
        is_copied = is_open and not self._pictures_vary()
        return DepthFinding.of(relief, is_copied=is_copied, assumes_aperture=bool(assumes_aperture))

    @cached_property
    def pair(self) -> DefocusPair:
        """The aligned nose-focused and ear-focused images. A lone slice serves as both."""
        if isinstance(self.source, tuple):
            return defocus_pair(self.source, None if self.face is ALIGNED_FACE else self.face)
        if isinstance(self.source, lf.LightField):
            return field_pair(self.source, self.parallax, **self.pair_options)
        return stack_pair(self.focus, **self.pair_options)

    @property
    def nose_plane(self) -> float:
        """The nose's disparity in a field, or the number of its slice in a stack."""
        if self.kind == "field":
            return self.parallax.nose_disparity
        return self.focus.slice_at(self.focus.evidence.head.nose)

    def thumbnail(self) -> np.ndarray:
        """Return a small upright picture of the face."""
        image = self.images[int(self.nose_plane)] if self.kind == "stack" else self.middle_image
        return aligned_crop(image, self.face, 128, eye_distance=44, eye_row=50)

    def as_pair(self) -> "Presentation":
        """Return the face as ``liveness pairs`` would have written it."""
        nose, ear = np.atleast_3d(self.pair.nose, self.pair.ear)
        return Presentation((nose, ear), ALIGNED_FACE)

    def _pictures_vary(self) -> bool:
        if isinstance(self.source, lf.LightField):
            return views_vary(self.source, self.face.box)
        return slices_vary(self.images, self.face.box)
