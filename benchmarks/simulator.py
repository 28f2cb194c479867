"""Time the simulator, and compare its flat prints with real ones.

python -m benchmarks.simulator ASSETS [speed] [realism]
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from liveness.simulation import Corpus, Recipe
from tests.liveness.simulation.test_capture import REAL_PRINTS, relief_errors

ONE_FACE = Recipe(
    scenes=12,
    live=0.4,
    faces=(1,),
    face_size=(180, 180),
    views=(9,),
    decoded=0,
    compressed=0,
    foreign=0,
)
ROUTES = {
    "9 x 9 views": ONE_FACE,
    "7 x 7 views, no margin": replace(ONE_FACE, views=(7,), margin=0),
    "9 x 9 views, H.264": replace(ONE_FACE, compressed=1),
    "9 x 9 views, decoded": replace(ONE_FACE, decoded=1),
}


def speed(assets):
    """Print the mean processor time for a scene with a face of 180 px."""
    cv2.setNumThreads(1)
    for name, recipe in ROUTES.items():
        corpus = Corpus(recipe, assets)
        corpus[0]  # Compiles.
        start = time.process_time()
        count = sum(1 for _ in corpus)
        print(f"{name}: {(time.process_time() - start) / count:.2f} s")


def realism(assets):
    """Print the relief's standard error on each real print and on its simulated copies."""
    for name in REAL_PRINTS:
        real, simulated = relief_errors(assets, name, 15)
        low, middle, high = np.quantile(simulated, [0, 0.5, 1])
        print(f"{name}: real {real:.2f}; simulated {low:.2f} to {high:.2f}, median {middle:.2f}")


if __name__ == "__main__":
    for part in sys.argv[2:] or ("speed", "realism"):
        {"speed": speed, "realism": realism}[part](Path(sys.argv[1]))
