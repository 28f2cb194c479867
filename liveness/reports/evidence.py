"""Pictures of what was found and why it got its verdict."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

import lightfield as lf

from ..faces.face import Face
from ..presentation import Presentation

_COLORS = {"live": (40, 200, 90), "spoof": (240, 60, 60), "undecided": (250, 190, 30)}
_LEAST_WIDTH = 900
_RELIEF_RANGE_MM = 12.0
_BEHIND, _LEVEL, _IN_FRONT, _BLANK = (33, 102, 172), (247, 247, 247), (178, 24, 43), (200,) * 3


def save_evidence(
    source: lf.LightField | lf.FocalStack,
    faces: Sequence[Face],
    presentations: Sequence[Presentation],
    stem: Path,
) -> None:
    """Write the annotated picture and each face's evidence beside `stem`."""
    picture = source.center_view if isinstance(source, lf.LightField) else lf.all_in_focus(source)
    pictures = {"faces.jpg": annotated(picture, faces)}
    for number, shown in enumerate(presentations, 1):
        pair, relief = shown.pair, shown.relief
        pictures |= {f"face{number}-nose.png": pair.nose, f"face{number}-ear.png": pair.ear}
        if np.isfinite(relief.error):
            pictures[f"face{number}-relief.png"] = relief_picture(relief.map)
    for name, image in pictures.items():
        lf.formats.write_image(f"{stem}-{name}", image)


def annotated(image: np.ndarray, faces: Sequence[Face]) -> np.ndarray:
    """Return a linear image as 8-bit sRGB, with each face's box, landmarks and verdict."""
    zoom = max(_LEAST_WIDTH / max(image.shape[:2]), 1)
    colored = np.broadcast_to(lf.color.to_srgb8(image), (*image.shape[:2], 3)).copy()
    canvas = cv2.resize(colored, None, None, zoom, zoom, cv2.INTER_CUBIC)
    for number, face in enumerate(faces, 1):
        color, label = _COLORS[face.verdict], f"{number} {face.verdict}"
        x, y, width, height = (round(value * zoom) for value in face.box)
        cv2.rectangle(canvas, (x, y), (x + width, y + height), color, 2)
        for point in face.landmarks.values():
            center = [round((value + 0.5) * zoom - 0.5) for value in point]
            cv2.circle(canvas, center, 3, color, -1, cv2.LINE_AA)
        (wide, high), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.7, 2)
        x, y = max(x - 1, 0), max(y, high + 12)
        cv2.rectangle(canvas, (x, y - high - 12), (x + wide + 12, y), color, -1)
        cv2.putText(canvas, label, (x + 6, y - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 0, 2, cv2.LINE_AA)
    return canvas


def relief_picture(relief: np.ndarray) -> np.ndarray:
    """Return a relief map as 8-bit sRGB on one fixed scale: red in front and blue behind."""
    margin = (len(relief) - relief.shape[1]) // 2
    square = np.pad(relief, [(0, 0), (margin, margin + 1)], constant_values=np.nan)
    levels = np.transpose([_BEHIND, _LEVEL, _IN_FRONT])
    colors = np.dstack([np.interp(square / _RELIEF_RANGE_MM, [-1, 0, 1], own) for own in levels])
    colors[np.isnan(square)] = _BLANK
    return colors.astype(np.uint8).repeat(7, axis=0).repeat(7, axis=1)
