"""Sharpness and speed of `develop`, on simulated frames.

python benchmarks/photographs.py stripes        contrast of stripes finer than the lenses
python benchmarks/photographs.py scenes         PSNR beside the best enlargement of a refocus
python benchmarks/photographs.py speed FOLDER   `lightfield export` on a full-size Illum picture
python benchmarks/photographs.py figure FILE    the manual's comparison of views and samples

The scenes, and the camera model behind all but `speed`, are in tests/lightfield/photo/scenes.py.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import skimage.data

import lightfield as lf

sys.path.append(str(Path(__file__).parents[1]))
from tests.cameras import F01, ILLUM
from tests.lightfield.photo import scenes
from tests.lightfield.photo.scenes import Layer, Studio

CYCLES, CONTRAST = 0.7, 0.5
CAMERAS = {
    "Illum": ILLUM.but(shape=(792, 992), rotation=-0.0007),
    "F01": F01.but(shape=(550, 690), bias=0),
}


def stripes():
    """Print the least true and the greatest false contrast over three directions."""
    for name, rig in CAMERAS.items():
        studio = Studio(rig.but(shape=(rig.shape[0] // 2, rig.shape[1] // 2)))
        for disparity in -0.75, -0.33, 0.15, 0.25, 0.38, 0.5, 0.7, 1.0:
            results = []
            for angle in 0.1, 0.9, 1.5:
                negative = studio.prepare([Layer(disparity, scenes.stripes(CYCLES, angle))])
                results.append(scenes.stripe_contrasts(lf.develop(negative), studio, CYCLES, angle))
            true, false = np.transpose(results) / CONTRAST
            print(f"{name} at {disparity:5.2f}: true {true.min():.0%}, false {false.max():.1%}")


def print_of(picture, scale):
    """A photograph as a print: neither quite black nor bright enough for the tone curve."""
    light = 0.02 + 0.55 * lf.color.from_srgb(picture)
    return scenes.printed(np.broadcast_to(np.atleast_3d(light), (*light.shape[:2], 3)), scale)


def sharpness():
    """Print how many decibels `develop` gains, with the depth that it estimates itself."""
    paints = {
        "cat": print_of(skimage.data.chelsea(), 4),
        "coffee": print_of(skimage.data.coffee(), 4),
        "handwriting": print_of(skimage.data.text(), 4),
        "discs": scenes.dead_leaves(seed=11),
    }
    for camera, rig in CAMERAS.items():
        studio = Studio(rig)
        for name, paint in paints.items():
            gains = []
            for disparity in -0.5, 0.0, 0.25, 0.8:
                layers = [Layer(disparity, paint)]
                negative = studio.prepare(layers, known_depth=False)
                truth, _ = studio.truth(layers, negative.scale)
                enlargement = scenes.best_enlargement(negative.field, disparity, truth)
                gain = scenes.psnr(lf.develop(negative), truth) - enlargement
                gains.append(f"{gain:+.1f} dB at {disparity}")
            print(f"{camera}, {name}:", ", ".join(gains))


def figure(path):
    """Draw a chart before a wall: from the views, from the samples, and with all in focus."""
    chart = np.full((200, 200, 3), 190, np.uint8)
    for row, size in (48, 0.9), (78, 0.65), (102, 0.5), (121, 0.42):
        cv2.putText(chart, "Light field", (28, row), 0, size, (30, 30, 30), 1, cv2.LINE_AA)
    x = np.arange(150)
    chart[135:170, 25:175] = (110 + 80 * np.cos(2 * np.pi * x * (0.04 + x / 2400)))[:, None]
    card = Layer(0.4, print_of(chart, 4), lambda x, y: np.maximum(abs(x), abs(y)) < 23)
    negative = Studio(CAMERAS["Illum"]).prepare(
        [Layer(-0.4, scenes.dead_leaves(seed=13)), card], known_depth=False
    )
    settings = {"draft": True}, {}, {"focus": "all"}
    photos = [
        np.pad(lf.develop(negative, **s), ((0, 0), (3, 3), (0, 0)), constant_values=1)
        for s in settings
    ]
    lf.photo.save_photo(np.hstack(photos), path, quality=92)


def full_size_picture(path):
    """Write an Illum's picture of discs at several depths, and its white image."""
    rng, texture = np.random.default_rng(0), scenes.dead_leaves(seed=12)
    layers = [Layer(-0.8, texture)] + [
        Layer(disparity, texture, scenes.disc(110, *rng.uniform(-170, 170, 2)))
        for disparity in (-0.3, 0.2, 0.5, 0.9)
    ]
    y, x = np.indices((434, 625), np.float32) - np.float32([216.5, 312])[:, None, None]
    views = np.empty((15, 15, 434, 625, 3), np.float32)
    for row, col in np.ndindex(15, 15):
        views[row, col], _ = scenes.look(layers, x, y, col - 7, row - 7)
    lf.decoding.SimulatedCamera("illum").save(lf.LightField(views), path)


def speed(folder):
    """Time the command twice: the first run may compile kernels and fit the white image."""
    picture = Path(folder, "IMG_0001.LFR")
    if not picture.exists():
        full_size_picture(picture)
        return print("Wrote the picture; run this again, so that its memory is not counted.")
    for _ in range(2):
        with tempfile.TemporaryDirectory() as output:
            command = "from lightfield.cli import main; main()", "export", picture, "-o", output
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", *command], check=True, capture_output=True)
            seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024  # As Linux counts.
        print(f"{seconds:.1f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    modes = {"stripes": stripes, "scenes": sharpness, "speed": speed, "figure": figure}
    if len(sys.argv) < 2 or sys.argv[1] not in modes:
        sys.exit(__doc__)
    modes[sys.argv[1]](*sys.argv[2:])
