"""Time patches against whole fields, and measure compact HDF5: python benchmarks/patches.py

The field has an Illum's size and shows a textured plane. Files are in the operating system's cache.
With LIGHTFIELD_DATA set, the compact format's error is compared with a real F01 frame's noise.
"""

import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

import lightfield as lf

SHAPE = (13, 13, 434, 625, 3)


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def time_formats(folder):
    random = np.random.default_rng(0)
    wall = cv2.GaussianBlur(random.random(SHAPE[2:], np.float32), (0, 0), 1.5)
    views = [np.roll(wall, cell, axis=(0, 1)) for cell in np.ndindex(SHAPE[:2])]
    field = lf.LightField(np.reshape(views, SHAPE))
    print("format        size MB   write s   whole s   first patch ms   patch ms   ratio")
    for name in ("h5", "compact", "npy", "np.save"):
        path = folder / f"{name}{lf.formats.SUFFIXES.get(name, '.npy')}"
        if name == "np.save":
            writing = seconds(np.save, path, field.views)
        else:
            writing = seconds(lf.save, field, path, format=name)
        whole = min(seconds(lf.load, path) for _ in range(2))
        corners = random.integers(370, size=(21, 2))
        patches = [seconds(lf.load, path, views=5, region=(x, y, 64, 64)) for x, y in corners]
        patch = np.median(patches[1:])
        print(
            f"{name:12} {path.stat().st_size / 1e6:8.0f} {writing:9.2f} {whole:9.2f} "
            f"{patches[0] * 1e3:16.1f} {patch * 1e3:10.1f} {whole / patch:7.0f}"
        )
        path.unlink()


def compare_with_noise(folder, frame):
    """Noise is what neighbouring views disagree about in the flattest tenth of each brightness."""
    field = lf.load(frame, views=3)
    lf.save(field, folder / "real.h5", format="compact")
    green = field.views[1, 1, ..., 1]
    error = lf.load(folder / "real.h5").views[1, 1, ..., 1] - green
    difference = (field.views[1, 0, ..., 1] - field.views[1, 2, ..., 1]) / np.sqrt(2)
    slope = np.hypot(*np.gradient(field.views[..., 1].mean(axis=(0, 1))))
    for low, high in ((0.01, 0.05), (0.05, 0.2), (0.2, 0.8)):
        band = (low < green) & (green < high)
        if band.sum() > 1000:
            flat = band & (slope <= np.quantile(slope[band], 0.1))
            ratio = difference[flat].std() / error[flat].std()
            print(f"{frame.name} (real), light {low} to {high}: noise / error = {ratio:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_formats(Path(scratch))
        if data := os.environ.get("LIGHTFIELD_DATA"):
            compare_with_noise(Path(scratch), Path(data, "raw-f01/IMG_1.jpg"))
