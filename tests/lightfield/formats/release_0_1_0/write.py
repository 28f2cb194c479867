"""How the files in this folder were made: by running this script with release 0.1.0."""

from pathlib import Path

import numpy as np

import lightfield as lf

VIEWS = np.linspace(0, 1, 2 * 3 * 4 * 5 * 3, dtype=np.float32).reshape(2, 3, 4, 5, 3)
WEIGHTS = np.linspace(0.25, 1, 2 * 3 * 4 * 5, dtype=np.float32).reshape(2, 3, 4, 5)
DISPARITIES = [-0.5, 0.0, 0.75]
METADATA = {
    "calibration": {"method": "white image", "source": "/home/user/my card/MOD_0000.RAW"},
    "camera": {"model": "F01"},
    "optics": {
        "focal_length": 0.01,
        "pixel_size": 1e-5,
        "baseline": 1e-4,
        "infinity_disparity": -1,
    },
}
FIELDS = {
    "field.h5": "h5",
    "field.npy": "npy",
    "field.mat": "mat",
    "field73.mat": "mat73",
    "field.png": "eslf",
} | {style: style for style in ("views", "hci", "stanford", "pleno")}
STACKS = ("stack.h5", "stack.npy", "slices")

if __name__ == "__main__":
    here = Path(__file__).parent
    for name, form in FIELDS.items():
        lf.save(lf.LightField(VIEWS, WEIGHTS, METADATA), here / name, format=form)
    for name in STACKS:
        lf.save(lf.FocalStack(VIEWS[0], DISPARITIES, METADATA), here / name)
    lf.formats.write_image(here / "picture.tif", VIEWS[0, 0], bits=16)
