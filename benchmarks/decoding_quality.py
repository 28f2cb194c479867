"""PSNR of decoded views against the known light field, by ring of views, beside plenpy.

    PLENPY_PYTHON=peer/bin/python LIGHTFIELD_DATA=data python benchmarks/decoding_quality.py

One simulated frame holds four scenes side by side: a textured plane, and three fields from the
reference data. Our views are allowed one gain. plenpy's are allowed an affine warp and a gain for
each colour of each view, and are then given the file's colour matrix. plenpy cannot decode the F01.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from peer import run_peer

import lightfield as lf

FIELDS = ("illum-dino", "f01-flowers", "hci-cotton")
FIELD_VIEWS = 9
BORDER = 12
NOISE = 0.005

PEER_DECODE = """
import numpy as np
from plenpy.cameras.lytro_illum import LytroIllum
camera = LytroIllum(folder)
with timed("fit the grid"):
    camera.calibrate(method="dans", force=True)
with timed("read and decode"):
    camera.load_sensor_image(0)
    camera.decode_sensor_image(0, resample_method="bilinear")
results["peak memory"] = peak_bytes() / 1e9
if output:
    np.save(output, np.asarray(camera.get_decoded_image(0), np.float32))
"""


def textured_field(views, shape, disparity=0.4):
    """A plane of band-limited colour texture, shifted exactly from view to view."""
    fy, fx = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])
    noise = np.random.default_rng(0).normal(size=(4, *shape))
    frequency = np.hypot(fy, fx)
    spectrum = np.fft.rfft2(noise[0] + 0.4 * noise[1:]) * (frequency < 0.35) / (frequency + 0.05)
    spectrum *= 0.1 / np.fft.irfft2(spectrum, shape).std()
    field = np.empty((*views, *shape, 3), np.float32)
    for u, v in np.ndindex(views):
        travel = disparity * (fy * (u - views[0] // 2) + fx * (v - views[1] // 2))
        image = np.fft.irfft2(spectrum * np.exp(2j * np.pi * travel), shape)
        field[u, v] = 0.45 + np.moveaxis(image, 0, -1)
    return lf.LightField(field)


def write_capture(camera, field, folder):
    """Write a picture and its white image in the folders that plenpy wants."""
    camera.save(field, folder / "Images/IMG_0001.LFR", noise=NOISE)
    (folder / "Calibration/WhiteImages").mkdir(parents=True)
    for path in folder.glob("Images/MOD_*"):
        shutil.move(path, folder / "Calibration/WhiteImages")


def four_scenes(side, shape, data):
    """Return the field, and each scene's columns and outermost ring."""
    field, width, spare = textured_field((side, side), shape), shape[1] // 4, side - FIELD_VIEWS
    scenes = {"texture": (slice(BORDER, width - BORDER), side // 2)}
    for index, name in enumerate(FIELDS, 1):
        views = lf.load(data / "fields" / name).views[:FIELD_VIEWS, :FIELD_VIEWS]
        left = (views.shape[3] - width) // 2
        strip = views[:, :, : shape[0], left : left + width]
        strip = np.pad(
            strip, [(0, 0)] * 2 + [(0, shape[0] - strip.shape[2])] + [(0, 0)] * 2, "wrap"
        )
        strip = np.pad(strip, [(spare // 2, spare // 2)] * 2 + [(0, 0)] * 3, "edge")
        field.views[:, :, :, index * width : (index + 1) * width] = strip
        scenes[name] = slice(index * width + BORDER, (index + 1) * width - BORDER), FIELD_VIEWS // 2
    return field, scenes


def our_errors(views, truth):
    """Yield the squared error of each view, after one gain for all."""
    middle = len(truth) // 2
    gain = truth[middle, middle].mean() / views[middle, middle].mean()
    for index in np.ndindex(truth.shape[:2]):
        yield (gain * views[index] - truth[index]) ** 2


def peer_errors(views, truth, color):
    """Yield the squared error of each view, after the best warp and gains, and `color`."""
    middle, size = len(truth) // 2, views.shape[3:1:-1]
    ours, theirs = (field[middle, middle, ..., 1].copy() for field in (truth, views))
    padded = cv2.copyMakeBorder(theirs, 0, ours.shape[0] - size[1], 0, ours.shape[1] - size[0], 1)
    warp = np.column_stack([np.eye(2), cv2.phaseCorrelate(padded, ours)[0]]).astype(np.float32)
    warp = cv2.findTransformECC(theirs, ours, warp, cv2.MOTION_AFFINE)[1]
    inner = np.s_[BORDER:-BORDER, BORDER:-BORDER]
    for index in np.ndindex(truth.shape[:2]):
        flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
        wanted, view = cv2.warpAffine(truth[index], warp, size, flags=flags), views[index]
        terms = (view[inner][..., None, :] * color).reshape(-1, 3)
        gains = np.linalg.lstsq(terms, wanted[inner].ravel())[0]
        yield ((view * gains) @ color.T - wanted) ** 2


def report(label, errors, scenes):
    """Print the PSNR of each scene for views 0, 1, 2... steps from the middle, rounded."""
    columns = np.array([error[BORDER:-BORDER].mean(axis=(0, 2)) for error in errors])
    side = round(len(columns) ** 0.5)
    rings = np.rint(np.hypot(*(np.indices((side, side)) - side // 2))).ravel()
    for name, (strip, last) in scenes.items():
        psnr = [-10 * np.log10(columns[rings == k, strip].mean()) for k in range(last + 1)]
        print(f"{label:24}{name:13}", *(f"{value:5.1f}" for value in psnr))


def main(folder, data, with_peer):
    for model, side, shape in (("illum", 13, (434, 625)), ("f01", 9, (381, 381))):
        camera = lf.decoding.SimulatedCamera(model, shape)
        field, scenes = four_scenes(side, shape, data)
        write_capture(camera, field, folder / model)
        raw = lf.read_raw(folder / model / "Images/IMG_0001.LFR")
        calibrations = {"white image": None, "no white image": lf.Calibration.from_picture(raw)}
        for name, calibration in calibrations.items():
            errors = our_errors(lf.decode(raw, calibration).views, field.views)
            report(f"{model}, {name}", errors, scenes)
        if with_peer and model == "illum":
            output = folder / "plenpy.npy"
            run_peer(PEER_DECODE, folder=str(folder / model), output=str(output))
            color = np.reshape(raw.capture.color_matrix, (3, 3))
            report("illum, plenpy", peer_errors(np.load(output), field.views, color), scenes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-peer", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LIGHTFIELD_CACHE"] = scratch
        main(Path(scratch), Path(os.environ["LIGHTFIELD_DATA"]), not options.without_peer)
