"""What each method measures of one face. Training and judging both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

import lightfield as lf

from ..defocus import VARIANTS, DefocusClassifier
from ..faces.face import Face
from ..lfhog import describe_face, describe_planes
from ..pairs import EYE_DISTANCE, EYE_ROW, SIZE, DefocusPair, defocus_pair
from .texture import describe_texture, face_crop

METHODS = {
    "lfhog": ("lfhog",),
    "defocus": ("defocus", "blur"),
    "combined": ("lfhog", "defocus", "blur", "texture"),
}
"""The cues that each method weighs."""

PAIR_CUES = {"defocus": DefocusClassifier(), "blur": DefocusClassifier(**VARIANTS["Blur map"])}

ALIGNED_FACE = Face.from_eyes(
    ((SIZE - 1 - EYE_DISTANCE) / 2, EYE_ROW), ((SIZE - 1 + EYE_DISTANCE) / 2, EYE_ROW)
)

Source = lf.LightField | lf.FocalStack | tuple[np.ndarray, np.ndarray]
"""A light field, a focal stack, or a nose-focused and an ear-focused linear image."""

_STACK_STEPS = 7
_SAME = 1e-4


@dataclass
class Presentation:
    """One face as it was shown to the camera."""

    source: Source
    face: Face
    pair_options: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        """``"field"``, ``"stack"`` or ``"pair"``."""
        if isinstance(self.source, tuple):
            return "pair"
        return "field" if isinstance(self.source, lf.LightField) else "stack"

    @cached_property
    def pair(self) -> DefocusPair:
        """The aligned nose-focused and ear-focused images."""
        if isinstance(self.source, tuple):
            return defocus_pair(self.source, None if self.face is ALIGNED_FACE else self.face)
        return defocus_pair(self.source, self.face, **self.pair_options)

    @property
    def nose_plane(self) -> float:
        """The nose's disparity in a field, or the number of its slice in a stack."""
        return self.pair.slices[0] if self.pair.slices else self.pair.nose_disparity or 0

    @property
    def images(self) -> Sequence[np.ndarray] | np.ndarray:
        """The slices, the two images of a pair, or up to three views from the middle of a field."""
        if isinstance(self.source, lf.LightField):
            rows, cols = self.source.shape[:2]
            return self.source.views[rows // 2, max(cols // 2 - 1, 0) : cols // 2 + 2]
        return self.source.images if isinstance(self.source, lf.FocalStack) else self.source

    @property
    def has_depth(self) -> bool:
        """Whether the views or slices of the face differ in anything but brightness."""
        images: Any = self.images
        if isinstance(self.source, lf.LightField):
            images = [self.source.views[tuple(at)] for at in np.argwhere(self.source.view_weights)]
        first = None
        for image in images:
            crop = lf.color.to_grey(face_crop(image, self.face.box))
            if (length := cv2.norm(crop)) > 0:
                first = crop / length if first is None else first
                if first.shape != crop.shape or cv2.norm(crop / length - first) > _SAME:
                    return True
        return False

    def as_pair(self) -> "Presentation":
        """Return the face as ``liveness pairs`` would have written it."""
        nose, ear = np.atleast_3d(self.pair.nose, self.pair.ear)
        return Presentation((nose, ear), ALIGNED_FACE)

    def describe(self, cue: str, classifier: Any = None) -> np.ndarray:
        """Return the features of one cue of `METHODS`, for its usual classifier or this one."""
        if cue in PAIR_CUES:
            return (classifier or PAIR_CUES[cue]).describe([self.pair])[0]
        return describe_texture(self.images, self.face.box) if cue == "texture" else self._lfhog()

    def _lfhog(self) -> np.ndarray:
        if isinstance(self.source, lf.LightField):
            return describe_face(self.source, self.face)
        if isinstance(self.source, tuple):
            return describe_planes(ALIGNED_FACE, self.pair.nose, self.pair.nose, self.pair.ear)
        stack, nose = self.source, int(self.nose_plane)
        step = max(len(stack) // _STACK_STEPS, 1)
        if stack.disparities is not None and stack.disparities[0] > stack.disparities[-1]:
            step = -step
        planes = np.clip([nose, nose + step, nose - step], 0, len(stack) - 1)
        return describe_planes(self.face, *stack.images[planes])
