"""Time the decoding of a full-size Illum file, beside plenpy.

    PLENPY_PYTHON=peer/bin/python python benchmarks/decoding.py [--folder DIR] [--without-peer]

The file is simulated. Each side runs in a fresh process, and imports are not timed.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from decoding_quality import PEER_DECODE, textured_field, write_capture
from peer import run_ours, run_peer

import lightfield as lf

OURS = """
import numpy as np
import lightfield as lf
lf.decode, lf.read_raw(white)  # Imports the decoder and starts Numba.
if fit:
    with timed("fit the grid"):
        grid = lf.fit_grid(lf.read_raw(white).mosaic)
    results["grid"] = vars(grid)
    with timed("read and decode, no white image"):
        raw = lf.read_raw(picture)
        lf.decode(raw, lf.Calibration.from_picture(raw))
    lf.decode(raw)
    with timed("describe 500 pictures"):
        for _ in range(500):
            lf.lytro.describe(picture)
else:
    for name in ("read and decode, first picture", "read and decode, next picture"):
        with timed(name):
            lf.decode(lf.read_raw(picture))
    results["peak memory, GB"] = peak_bytes() / 1e9
"""


def main(folder, with_peer):
    camera = lf.decoding.SimulatedCamera()
    picture = folder / "Images/IMG_0001.LFR"
    if not picture.exists():
        write_capture(camera, textured_field((13, 13), camera.shape), folder)
    os.environ["LIGHTFIELD_CACHE"] = str(folder / "cache")
    files = {"picture": str(picture), "white": str(folder / "Calibration/WhiteImages/MOD_0000.RAW")}
    lf.decode(lf.read_raw(picture))  # Compiles, and caches the fit.
    ours = run_ours(OURS, fit=True, **files) | run_ours(OURS, fit=False, **files)

    truth = camera.grid.centers()
    fitted = lf.LensletGrid(**ours.pop("grid")).nearest(truth, -camera.grid.pitch)
    print(f"centres: {np.sqrt(((fitted - truth) ** 2).sum(axis=1).mean()):.4f} px RMS")
    peer = run_peer(PEER_DECODE, folder=str(folder), output=None) if with_peer else {}
    print(f"{'seconds':34}{'ours':>8}{'plenpy':>8}{'ratio':>8}")
    for name, value in ours.items():
        theirs = peer.get(name.split(",")[0])
        beside = f"{theirs:8.2f}{theirs / value:8.1f}" if theirs else ""
        print(f"{name:34}{value:8.2f}{beside}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the simulated capture here")
    parser.add_argument("--without-peer", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.folder or Path(scratch), not options.without_peer)
