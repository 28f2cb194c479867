"""The error of disparity in the corners of a full-size Illum frame, whose lens is not ideal.

    python benchmarks/decoding_corners.py

The frame is simulated: a textured plane, with lens images up to 2 px off their lattice, and with
and without cat's-eye pupils. Each figure is the mean error over 34 x 34 pixels, in px a view.
"""

from dataclasses import replace

import numpy as np
from decoding_quality import NOISE, textured_field

import lightfield as lf

DISPARITY = 0.4
SIDE, BORDER = 40, 3


def patch_error(field, rows, cols):
    patch = lf.LightField(field.views[:, :, rows, cols], field.weights[:, :, rows, cols])
    disparity = lf.estimate_disparity(patch).disparity[BORDER:-BORDER, BORDER:-BORDER]
    return disparity.mean() - DISPARITY


def main():
    scene = textured_field((13, 13), (434, 625), DISPARITY)
    ends, middle = (np.s_[:SIDE], np.s_[-SIDE:]), (np.s_[200 : 200 + SIDE], np.s_[300 : 300 + SIDE])
    print(f"{'cats_eye':10}{'calibration':24}{'middle':>8}{'worst corner':>14}")
    for cats_eye in (0, 0.4):
        camera = lf.decoding.SimulatedCamera(distortion=2, cats_eye=cats_eye)
        raw, white = camera.expose(scene, noise=NOISE), camera.calibration
        calibrations = {
            "white image": white,
            "the same, plain lattice": replace(white, grid=replace(white.grid, distortion=())),
            "no white image": lf.Calibration.from_picture(raw),
        }
        for name, calibration in calibrations.items():
            field = lf.decode(raw, calibration)
            worst = max((patch_error(field, rows, cols) for rows in ends for cols in ends), key=abs)
            print(f"{cats_eye:<10}{name:24}{patch_error(field, *middle):8.3f}{worst:14.3f}")


if __name__ == "__main__":
    main()
