"""Draw the pictures of the README and the tour from the demo's simulated scene.

liveness demo && python docs/images/draw.py liveness-demo/scene/IMG_0001.LFR docs/images
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import lightfield as lf
import liveness
from liveness.detection import examine_faces
from liveness.reports.evidence import annotated, relief_picture

WIDTH_INCHES, DOTS_PER_INCH = 12, 100
TITLE_INCHES = 0.4
LENSES_SHOWN = 10, 14  # Rows and columns in the close-up of the sensor.
PLANE_QUANTILES = 0.1, 0.95  # Of the disparities: the wall, and the nearer face.
DIFFERENCE_GAIN = 20
TILE_GAP = 12  # Pixels between the views of the pipeline's figure.


def show(axes: Axes, title: str, picture: np.ndarray) -> None:
    """Draw a linear or an 8-bit picture under its title."""
    coded = picture if picture.dtype == np.uint8 else lf.color.to_srgb8(picture)
    axes.imshow(coded.squeeze(), cmap="gray", vmin=0, vmax=255)
    axes.set_title(title, fontsize=13)
    axes.set_axis_off()


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=DOTS_PER_INCH, pil_kwargs={"quality": 88})
    print(path)


def save_row(path: Path, pictures: dict[str, np.ndarray]) -> None:
    """Write pictures side by side, at one height."""
    aspects = [picture.shape[1] / picture.shape[0] for picture in pictures.values()]
    height = WIDTH_INCHES / sum(aspects) + TITLE_INCHES
    figure = Figure((WIDTH_INCHES, height), layout="constrained")
    panels = figure.subplots(1, len(pictures), width_ratios=aspects)
    for axes, (title, picture) in zip(panels, pictures.items(), strict=True):
        show(axes, title, picture)
    save(figure, path)


def save_pipeline(path: Path, trunk: dict[str, np.ndarray], jobs: dict[str, np.ndarray]) -> None:
    """Write the steps that all jobs share in a row, with an arrow from its middle to each job."""
    figure = Figure((WIDTH_INCHES, 7))
    panels = figure.subplots(2, 3)
    figure.subplots_adjust(left=0.01, right=0.99, bottom=0.01, top=0.95, wspace=0.2, hspace=0.4)
    for axes, (title, picture) in zip(panels.flat, (trunk | jobs).items(), strict=True):
        show(axes, title, picture)
    sensor, views, depth = panels[0]
    arrows = [(sensor, (1.02, 0.5), views, (-0.02, 0.5)), (views, (1.02, 0.5), depth, (-0.02, 0.5))]
    arrows += [(views, (0.5, -0.02), job, (0.5, 1.13)) for job in panels[1]]
    for source, tail, target, head in arrows:
        ends = {"xycoords": target.transAxes, "textcoords": source.transAxes}
        source.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": "0.3"}, **ends)
    save(figure, path)


def close_up(raw: lf.RawImage, field: lf.LightField, face: liveness.Face) -> np.ndarray:
    """Return the lenses around a face's left eye."""
    pitch = len(raw.mosaic) / field.shape[2]
    x, y = face.landmarks["left_eye"]
    rows, cols = LENSES_SHOWN
    top, left = round((y - rows / 2) * pitch), round((x - cols / 2) * pitch)
    counts = raw.mosaic[top : top + round(rows * pitch), left : left + round(cols * pitch)]
    return (counts - counts.min()) / np.ptp(counts)


def tiled_views(field: lf.LightField) -> np.ndarray:
    """Return 3 x 3 of the views as one picture."""
    views = field.crop(views=9).views[::4, ::4]
    padding = [(0, 0), (0, 0), (0, TILE_GAP), (0, TILE_GAP), (0, 0)]
    spaced = np.pad(views, padding, constant_values=1)
    return np.vstack([np.hstack(row) for row in spaced])


def difference(pair: liveness.DefocusPair) -> np.ndarray:
    """Return the amplified difference of a pair's pictures, with mid-grey for none."""
    change = lf.color.to_srgb(pair.nose) - lf.color.to_srgb(pair.ear)
    return lf.color.from_srgb(np.clip(0.5 + DIFFERENCE_GAIN * change, 0, 1))


def main(picture: Path, folder: Path) -> None:
    raw = lf.read_raw(picture)
    field = lf.decode(raw)
    depth = lf.estimate_disparity(field)
    far, near = np.quantile(depth.disparity, PLANE_QUANTILES)
    faces, (head, sheet) = examine_faces(field, None)
    verdicts = annotated(field.center_view, faces)
    on_face, on_wall = lf.refocus(field, near), lf.refocus(field, far)

    save_row(
        folder / "readme.jpg",
        {"Refocus": on_wall, "Depth": depth.picture(), "Verdicts": verdicts},
    )
    save_pipeline(
        folder / "pipeline.jpg",
        {
            "Sensor: a disc behind each lenslet": close_up(raw, field, faces[0]),
            "Decoded: a grid of views": tiled_views(field),
            "Depth: the shift between views": depth.picture(),
        },
        {
            "1. Photographs": lf.develop(raw, scale=1, f_number=1),
            "2. Verdicts": verdicts,
            "3. Defocus pairs": cv2.hconcat([head.pair.nose, head.pair.ear]),
        },
    )
    save_row(
        folder / "refocus.jpg",
        {
            "Focused on the face": on_face,
            "Focused on the wall": on_wall,
            "All in focus": lf.all_in_focus(field, disparity=depth.disparity),
        },
    )
    save_row(
        folder / "relief.jpg",
        {
            "Verdicts": verdicts,
            "Relief of the head": relief_picture(head.relief.map),
            "Relief of the print": relief_picture(sheet.relief.map),
        },
    )
    save_row(
        folder / "pairs.jpg",
        {
            "Head: nose in focus": head.pair.nose,
            f"Head: nose minus ears, x {DIFFERENCE_GAIN}": difference(head.pair),
            "Print: nose in focus": sheet.pair.nose,
            f"Print: nose minus ears, x {DIFFERENCE_GAIN}": difference(sheet.pair),
        },
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
