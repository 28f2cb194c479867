"""A face, its verdict, and the frame of reference that its eyes define."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Point = tuple[float, float]
Box = tuple[float, float, float, float]
Verdict = Literal["live", "spoof", "undecided"]

FACE_WIDTH = 2.3
"""A face's width, and the side of its box, in eye distances (about 150 mm)."""
BOX_DROP = 0.4
"""How far the centre of the box lies below the eyes, in eye distances."""


@dataclass(frozen=True)
class Face:
    """One face in a picture. Coordinates are centre-view pixels.

    Attributes
    ----------
    box : (x, y, width, height)
        A square from the forehead to the chin. It may reach past the picture's edge.
    landmarks : dict of str to (x, y)
        ``left_eye`` (on the image's left), ``right_eye`` and ``nose``.
    verdict : {"live", "spoof", "undecided"}
    score : float
        Higher means more likely live.
    reason : str
        Why, and for an undecided face what to do about it.
    evidence : dict
        The measurements behind the verdict, for reports.
    """

    box: Box
    landmarks: dict[str, Point]
    verdict: Verdict = "undecided"
    score: float = 0.0
    reason: str = "not judged yet"
    evidence: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def from_eyes(cls, left_eye: Point, right_eye: Point, nose: Point | None = None) -> "Face":
        """Return the face with these eyes. Without `nose`, it is put where noses usually are."""
        left, right = complex(*left_eye), complex(*right_eye)
        if not 0 < abs(right - left) < np.inf:
            raise ValueError(f"the eyes {left_eye} and {right_eye} must be two different points.")
        middle, down = (left + right) / 2, (right - left) * 1j
        tip = middle + 0.6 * down if nose is None else complex(*nose)
        side = FACE_WIDTH * abs(down)
        corner = middle + BOX_DROP * down - side / 2 * (1 + 1j)
        points = {"left_eye": left, "right_eye": right, "nose": tip}
        return cls(
            (corner.real, corner.imag, side, side),
            {name: (point.real, point.imag) for name, point in points.items()},
        )

    @property
    def eye_distance(self) -> float:
        """The distance between the eyes, in pixels."""
        return float(np.hypot(*self.frame[:, 0]))

    @property
    def frame(self) -> np.ndarray:
        """The 2 x 3 matrix from face coordinates to pixels.

        Face coordinates put the eyes at (-0.5, 0) and (0.5, 0), with y towards the chin.
        """
        left, right = np.array(self.landmarks["left_eye"]), np.array(self.landmarks["right_eye"])
        across = right - left
        return np.column_stack([across, [-across[1], across[0]], (left + right) / 2])

    def to_dict(self) -> dict[str, Any]:
        """Return the face as JSON holds it."""
        return {
            "box": [round(float(value), 2) for value in self.box],
            "landmarks": {
                name: [round(float(value), 2) for value in point]
                for name, point in self.landmarks.items()
            },
            "verdict": self.verdict,
            "score": round(float(self.score), 4),
            "reason": self.reason,
        }
