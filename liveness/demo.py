"""The demo: a simulated Illum picture, taken through every stage."""

import logging
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import lightfield as lf

from . import reports
from .examine import examine_scene
from .faces.face import Point
from .simulation import Camera, Conditions, Figure, Portrait, Scene, compose, sensor

_log = logging.getLogger(__name__)
_PICTURE = "IMG_0001.LFR"
_CLOSE_UP = (312, 217)  # In sensor pixels; it has the shape of the views.


def portraits() -> tuple[Portrait, Portrait]:
    """Return the public-domain portraits that matplotlib and scikit-image install."""
    hopper = _sample("matplotlib", "mpl-data/sample_data/grace_hopper.jpg")
    astronaut = _sample("skimage", "data/astronaut.png")
    return Portrait.from_image("hopper", hopper), Portrait.from_image("astronaut", astronaut)


def demo_scene() -> Scene:
    """Return a live head and a bent print before a brick wall, as an Illum would see them."""
    hopper, astronaut = portraits()
    figures = [
        Figure(hopper, (165, 215), 170),
        Figure(astronaut, (462, 200), 135, attack="convex", roll=-4),
    ]
    wall = _sample("skimage", "data/brick.png")[:356] * np.array([1.3, 0.8, 0.6], np.float32)
    return compose(Camera(views=13, focus=130), figures, wall, np.random.default_rng(0))


def run_demo(output: Path, *, overwrite: bool = False) -> lf.batch.Outcome:
    """Write the scene as a camera file, examine it, and report on each stage in `output`."""
    _log.info("Simulating an Illum picture of a live head and a print")
    with lf.batch.claim(output, "scene", overwrite=overwrite) as draft:
        draft.mkdir()
        eye = _photograph(draft / _PICTURE)
    source = lf.batch.Source(output / "scene" / _PICTURE, Path(_PICTURE).with_suffix(""))

    _log.info("Decoding it and judging its faces")
    raw = lf.read_raw(source.path)
    field = lf.decode(raw)

    def judge(_: lf.batch.Source, stem: Path) -> dict[str, Any]:
        return examine_scene(field, stem)

    (outcome,) = lf.batch.run(judge, [source], output=output, overwrite=overwrite)
    if outcome.error:
        raise lf.InputError(outcome.error)
    reports.add_detections(output, [outcome], overwrite=overwrite)

    _log.info("Estimating depth and refocusing")
    stages = {name: lf.formats.image_uri(image) for name, image in _stages(raw, field, eye).items()}
    page = reports.render_page(
        "demo.html",
        pictures=stages | _evidence(output / outcome.source.name, len(outcome.result["faces"])),
        faces=outcome.result["faces"],
        figures_of=reports.figures_of,
        path=f"scene/{_PICTURE}",
        frame=raw.mosaic.shape[::-1],
        shape=field.shape,
    )
    with lf.batch.claim(output, "report.html", overwrite=overwrite) as draft:
        draft.write_text(page, encoding="utf-8")
    return outcome


def _photograph(path: Path) -> Point:
    """Write the scene as a camera with an imperfect lens records it; return where an eye is."""
    scene = demo_scene()
    lens = lf.lens.random_lens(np.random.default_rng(0))
    sensor(scene.camera, Conditions()).save(lens.apply(scene.field), path, noise=0.008)
    return scene.truths[0].face.landmarks["left_eye"]


def _evidence(stem: Path, faces: int) -> dict[str, str]:
    """Return the pictures that `reports.save_evidence` wrote, as data addresses by name."""
    endings = ["faces.jpg"]
    for number in range(1, faces + 1):
        endings += [f"face{number}-{kind}.png" for kind in ("relief", "nose", "ear")]
    paths = {ending: Path(f"{stem}-{ending}") for ending in endings}
    return {
        ending: lf.formats.data_uri(path.read_bytes(), path.suffix)
        for ending, path in paths.items()
        if path.exists()
    }


def _stages(raw: lf.RawImage, field: lf.LightField, eye: Point) -> dict[str, np.ndarray]:
    """Return a picture of each step from the sensor to the refocused scene."""
    counts = raw.mosaic.astype(np.float32) - raw.mosaic.min()
    counts /= counts.max()
    rows, cols = field.shape[2:4]
    depth = lf.estimate_disparity(field)
    far, near = np.quantile(depth.disparity, [0.1, 0.95])
    return {
        "frame": cv2.resize(counts, (cols, rows), interpolation=cv2.INTER_AREA),
        "lenslets": _close_up(counts, eye, pixels_per_lens=len(counts) / rows),
        "view": field.center_view,
        "depth": depth.picture(),
        "near": lf.refocus(field, near),
        "far": lf.refocus(field, far),
    }


def _close_up(counts: np.ndarray, point: Point, pixels_per_lens: float) -> np.ndarray:
    """Return the sensor around a point of the views, twice as large and twice as bright."""
    width, height = _CLOSE_UP
    left = round(point[0] * pixels_per_lens) - width // 2
    top = round(point[1] * pixels_per_lens) - height // 2
    patch = counts[top : top + height, left : left + width]
    return 2 * patch.repeat(2, axis=0).repeat(2, axis=1)


def _sample(package: str, name: str) -> np.ndarray:
    return lf.formats.read_image(str(files(package) / name))
