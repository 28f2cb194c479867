"""Time the calibration and decoding of a full-size Illum file, beside plenpy.

    PLENPY_PYTHON=peer/bin/python python benchmarks/decoding.py [--folder DIR] [--only PART]

The file is simulated, with a real Illum's distorted lens grid and with cat's-eye pupils. Each side
runs in a fresh process, and imports are not timed. The parts are "fit" and then "decode".
"""

import argparse
import os
import tempfile
from pathlib import Path

from decoding_quality import textured_field, write_capture
from peer import run_ours, run_peer

import lightfield as lf

START = """
import statistics
import lightfield as lf
from lightfield.media import read_picture
lf.decode, read_picture(lf.lytro.thumbnail(picture)), lf.read_raw(white)
"""
OURS = {
    "fit": """
with timed("fit the grid"):
    lf.fit_grid(lf.read_raw(white).mosaic)
with timed("no white image"):
    raw = lf.read_raw(picture)
    lf.decode(raw, lf.Calibration.from_picture(raw))
with timed("describe 500 pictures"):
    for _ in range(500):
        lf.lytro.describe(picture)
""",
    "decode": """
for number in range(6):
    with timed(number):
        lf.decode(lf.read_raw(picture))
first, *further = (results.pop(number) for number in range(6))
results["read and decode, first picture"] = first
results["read and decode, further ones"] = statistics.median(further)
results["peak memory, GB"] = peak_bytes() / 1e9
""",
}
PEER_START = """
from plenpy.cameras.lytro_illum import LytroIllum
camera = LytroIllum(folder)
"""
PEER = {
    "fit": """
with timed("fit the grid"):
    camera.calibrate(method="dans", force=True)
""",
    "decode": """
camera.calibrate(method="dans")  # Loads the fit, if there is one.
with timed("read and decode"):
    camera.load_sensor_image(0)
    camera.decode_sensor_image(0, resample_method="bilinear")
results["peak memory"] = peak_bytes() / 1e9
""",
}


def main(folder, parts, with_peer):
    camera = lf.decoding.SimulatedCamera(distortion=2, cats_eye=0.4)
    picture = folder / "Images/IMG_0001.LFR"
    white = folder / "Calibration/WhiteImages/MOD_0000.RAW"
    os.environ["LIGHTFIELD_CACHE"] = str(folder / "cache")
    if not picture.exists():
        write_capture(camera, textured_field((13, 13), camera.shape), folder)
        raw = lf.read_raw(picture)
        lf.decode(raw), lf.Calibration.from_picture(raw)  # Compiles, and caches the fit.

    print(f"{'seconds':34}{'ours':>8}{'plenpy':>8}{'ratio':>8}")
    for part in parts:
        ours = run_ours(START + OURS[part], picture=str(picture), white=str(white))
        peer = run_peer(PEER_START + PEER[part], folder=str(folder)) if with_peer else {}
        for name, value in ours.items():
            theirs = peer.get(name.split(",")[0])
            beside = f"{theirs:8.2f}{theirs / value:8.1f}" if theirs else ""
            print(f"{name:34}{value:8.2f}{beside}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the simulated capture here")
    parser.add_argument("--only", choices=OURS)
    parser.add_argument("--without-peer", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts = [options.only] if options.only else list(OURS)
        main(options.folder or Path(scratch), parts, not options.without_peer)
