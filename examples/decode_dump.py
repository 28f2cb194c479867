"""Decode every picture of a camera dump, with a depth map and a sharp picture of each.

python examples/decode_dump.py liveness-demo/scene decoded
"""

import sys
from pathlib import Path

import lightfield as lf

dump, output = map(Path, sys.argv[1:])

for source in lf.batch.find_sources([dump]):
    field = source.load()  # Finds the camera's white images in or beside the dump.
    depth = lf.estimate_disparity(field)
    stem = output / source.name
    lf.save(field, f"{stem}.h5")
    lf.depth.save_disparity(depth, f"{stem}-depth.png")
    lf.formats.write_image(f"{stem}-sharp.jpg", lf.all_in_focus(field, disparity=depth.disparity))
    print(source.path, field, "calibrated by", field.metadata["calibration"]["method"])
