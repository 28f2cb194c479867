"""The shapes that a printed or displayed face can take."""

import numpy as np

from ..faces.head import AXIS, EYES_MM

ATTACKS = ("print", "tilted", "screen", "convex", "concave", "folded", "cutout", "held")
"""Prints that are flat, tilted, bent either way or creased; screens; prints cut to the person's
outline; and prints of a face held before a real body."""


def sheet_depth(attack: str, rng: np.random.Generator) -> np.ndarray:
    """Return millimetres towards the camera on `AXIS`, for a life-size picture."""
    x, y = np.meshgrid(AXIS * EYES_MM, AXIS * EYES_MM)
    angle = rng.normal(0, 0.15) if rng.random() < 0.8 else rng.uniform(0, np.pi)
    across = x * np.cos(angle) + y * np.sin(angle) - rng.normal(0, 8)

    steepest = {"print": 0, "tilted": 40, "screen": 25}.get(attack, 12)
    slope, heading = np.tan(np.radians(steepest * rng.uniform(0.3, 1))), rng.uniform(0, 2 * np.pi)
    depth = slope * (x * np.cos(heading) + y * np.sin(heading))

    if attack in ("convex", "concave") or (attack in ("cutout", "held") and rng.random() < 0.5):
        radius = np.exp(rng.uniform(np.log(70), np.log(300)))  # From as tight as a head.
        reach = np.minimum(np.abs(across), 0.9 * radius)
        height = np.sqrt(radius**2 - reach**2)
        sag = radius - height + (np.abs(across) - reach) * reach / height
        depth += sag if attack == "concave" else -sag
    if attack == "folded":
        depth -= rng.uniform(0.15, 0.8) * np.hypot(across, rng.uniform(0, 10))
    return depth.astype(np.float32)
