"""The demo: a simulated Illum picture, taken through every stage."""

import logging
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

import lightfield as lf

from . import reports
from .examine import examine
from .simulation import Camera, Conditions, Figure, Portrait, Scene, compose, sensor

_log = logging.getLogger(__name__)
_PICTURE = "IMG_0001.LFR"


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


def run_demo(output: Path) -> lf.batch.Outcome:
    """Write the scene as a camera file, examine it, and report on each stage in `output`."""
    _log.info("Simulating an Illum picture of a live head and a print")
    scene = demo_scene()
    with lf.batch.claim(output, "scene") as draft:
        draft.mkdir()
        sensor(scene.camera, Conditions()).save(scene.field, draft / _PICTURE, noise=0.008)
    eye = scene.truths[0].face.landmarks["left_eye"]
    del scene

    _log.info("Decoding it and judging its faces")
    path = output / "scene" / _PICTURE
    (outcome,) = lf.batch.run(examine, lf.batch.find_sources([path]), output=output)
    if outcome.error:
        raise lf.InputError(outcome.error)

    _log.info("Estimating depth and refocusing")
    raw = lf.read_raw(path)
    field = lf.decode(raw)
    stages = {name: lf.formats.image_uri(image) for name, image in _stages(raw, field, eye).items()}
    frame = raw.mosaic.shape[::-1]
    reports.write_detections(
        output, [outcome], "demo.html", stages=stages, frame=frame, shape=field.shape
    )
    return outcome


def _stages(
    raw: lf.RawImage, field: lf.LightField, eye: tuple[float, float]
) -> dict[str, np.ndarray]:
    counts = raw.mosaic.astype(np.float32) - raw.mosaic.min()
    counts /= counts.max()
    x, y = (round(at * len(counts) / field.shape[2]) for at in eye)
    depth = lf.estimate_disparity(field)
    far, near = np.quantile(depth.disparity, [0.1, 0.95])
    return {
        "frame": cv2.resize(counts, field.shape[3:1:-1], interpolation=cv2.INTER_AREA),
        "lenslets": counts[y - 108 : y + 109, x - 156 : x + 156].repeat(2, 0).repeat(2, 1) * 2,
        "view": field.center_view,
        "depth": depth.picture(),
        "near": lf.refocus(field, near),
        "far": lf.refocus(field, far),
    }


def _sample(package: str, name: str) -> np.ndarray:
    return lf.formats.read_image(str(files(package) / name))
