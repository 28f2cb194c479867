"""Accuracy and speed of `estimate_disparity`, beside plenpy.

python benchmarks/depth.py simulated [SEED...]
python benchmarks/depth.py benchmark HCI_FOLDER     (needs PLENPY_PYTHON; see peer.py)
python benchmarks/depth.py plane FOLDER
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from depth_scenes import KINDS, scene
from peer import run_peer

import lightfield as lf

INSIDE = np.s_[15:-15, 15:-15]
KEPT = 1.0, 0.99, 0.95, 0.9, 0.75, 0.5, 0.25
PEER = """
import numpy as np
from plenpy.lightfields import LightField
field = LightField(np.load(folder + "/views.npy"))
for name, options in {"default": {}, "average": {"fusion_method": "average"}}.items():
    with timed(name):
        disparity, _ = field.get_disparity(**options)
    np.save(f"{folder}/{name}.npy", disparity)
"""


def scores(disparity, truth):
    errors = (disparity - truth)[INSIDE]
    bad, square = np.mean(~(abs(errors) <= 0.07)), np.mean(errors**2)
    return f"BadPix 0.07 {bad:7.2%}   MSE x 100 {100 * square:6.2f}"


def simulated(*seeds):
    """Seeds 0 and 1 were used to choose the defaults, so others are the fair test."""
    for kind in KINDS:
        for seed in map(int, seeds or (2, 3)):
            field, truth = scene(kind, seed)
            print(f"{kind:13} {seed}  {scores(lf.estimate_disparity(field).disparity, truth)}")


def benchmark(folder):
    field = lf.load(folder)
    truth = cv2.imread(str(Path(folder, "gt_disp_lowres.pfm")), cv2.IMREAD_UNCHANGED)
    with tempfile.TemporaryDirectory() as scratch:
        np.save(f"{scratch}/views.npy", lf.color.to_srgb(field.views))
        theirs = run_peer(PEER, folder=scratch)
        for name, seconds in theirs.items():
            disparity = np.load(f"{scratch}/{name}.npy").squeeze()
            print(f"plenpy {name:8} {scores(disparity, truth)}   {seconds:6.3f} s")
    for method, rival in (("fast", "average"), ("accurate", "default")):
        estimate = partial(lf.estimate_disparity, field, method=method)
        depth, seconds = estimate(), np.median(timeit.repeat(estimate, number=1, repeat=3))
        print(f"{method:15} {scores(depth.disparity, truth)}   {seconds:6.3f} s", end="")
        print(f"   {theirs[rival] / seconds:.1f} times plenpy {rival}")
        order = np.argsort(-depth.confidence[INSIDE], axis=None)
        bad = (abs(depth.disparity - truth)[INSIDE] > 0.07).ravel()[order]
        curve = (f"{share:.0%}: {bad[: round(share * bad.size)].mean():.2%}" for share in KEPT)
        print("  BadPix among the most confident", ", ".join(curve))


def plane(folder):
    disparity = lf.estimate_disparity(lf.load(folder)).disparity[INSIDE]
    terms = np.c_[np.indices(disparity.shape).reshape(2, -1).T, np.ones(disparity.size)]
    residual = disparity.ravel() - terms @ np.linalg.lstsq(terms, disparity.ravel())[0]
    print(f"mean disparity {disparity.mean():.3f}; residual from a plane:", end=" ")
    print(f"{residual.std():.4f} RMS, {np.median(abs(residual)):.4f} median")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (simulated, benchmark, plane)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
