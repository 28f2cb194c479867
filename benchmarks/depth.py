"""Accuracy and speed of `estimate_disparity`.

python benchmarks/depth.py simulated [SEED...]
python benchmarks/depth.py benchmark HCI_FOLDER
python benchmarks/depth.py flat FOLDER [X Y WIDTH HEIGHT]
python benchmarks/depth.py peer HCI_FOLDER      (needs PLENPY_PYTHON; see peer.py)
python benchmarks/depth.py sizes                (Linux)
"""

import sys
import tempfile
import timeit
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from depth_scenes import KINDS, scene
from peer import run_ours, run_peer

import lightfield as lf
from lightfield.decoding import SimulatedCamera

INSIDE = np.s_[15:-15, 15:-15]
KEPT = 1.0, 0.99, 0.95, 0.9, 0.75, 0.5
PEER = """
import numpy as np
from plenpy.lightfields import LightField
field = LightField(np.load(folder + "/views.npy"))
for name, options in {"default": {}, "average": {"fusion_method": "average"}}.items():
    with timed(name):
        disparity, _ = field.get_disparity(**options)
    np.save(f"{folder}/{name}.npy", disparity)
"""
SIZE = """
import sys
sys.path.insert(0, here)
import lightfield as lf
from depth import two_planes
lf.estimate_disparity(two_planes(3, 32, 32, 1))
field = two_planes(*case)
before = peak_bytes()
with timed("accurate"):
    lf.estimate_disparity(field)
results["bytes"] = peak_bytes() - before
with timed("fast"):
    lf.estimate_disparity(field, method="fast")
"""


def scores(disparity, truth):
    """Return BadPix 0.07 in per cent, and the mean squared error times 100."""
    errors = (disparity - truth)[INSIDE]
    return 100 * np.mean(~(abs(errors) <= 0.07)), 100 * np.mean(errors**2)


def show(name, pairs):
    bad, square = np.transpose(pairs)
    print(f"{name:22} BadPix 0.07 {bad.mean():6.2f} %   MSE x 100 {square.mean():6.2f}", end="")
    print(f"   (medians {np.median(bad):.2f} %, {np.median(square):.2f})" if len(bad) > 1 else "")


def show_confidence(depths, truths):
    errors = np.ravel([(d.disparity - t)[INSIDE] for d, t in zip(depths, truths, strict=True)])
    bad = abs(errors[np.argsort([-d.confidence[INSIDE] for d in depths], axis=None)]) > 0.07
    curve = (f"{share:.0%}: {bad[: round(share * bad.size)].mean():.2%}" for share in KEPT)
    print("  BadPix among the most confident", ", ".join(curve))


def off_by_one(field, truth):
    """Keep 3 x 3 of 9 x 9 views, which makes disparities four times as large."""
    depth = lf.estimate_disparity(lf.LightField(field.views[::4, ::4]))
    return np.mean(abs(depth.disparity - 4 * truth)[INSIDE] > 1)


def simulated(*seeds):
    """Seed 0 was looked at during development, so others are the fair test."""
    results, depths, truths, sparse = defaultdict(list), [], [], []
    for kind in KINDS:
        for seed in map(int, seeds or (2, 3)):
            field, truth = scene(kind, seed)
            depths.append(lf.estimate_disparity(field))
            truths.append(truth)
            results[kind].append(scores(depths[-1].disparity, truth))
            if kind == "wide range":
                sparse.append(off_by_one(field, truth))
            if kind == "occlusions":
                camera = SimulatedCamera("f01", truth.shape)
                decoded = lf.decode(camera.expose(field), camera.calibration)
                through = scores(lf.estimate_disparity(decoded).disparity, truth)
                results["the same, by an F01"].append(through)
    for kind, pairs in results.items():
        show(kind, pairs)
    show("all", [pair for pairs in results.values() for pair in pairs])
    show_confidence(depths, truths)
    print(f"3 x 3 views of the wide range: {np.mean(sparse):.2%} are off by over 1")


def read_hci(folder):
    truth = cv2.imread(str(Path(folder, "gt_disp_lowres.pfm")), cv2.IMREAD_UNCHANGED)
    return lf.load(folder), truth


def benchmark(folder):
    field, truth = read_hci(folder)
    for method in ("accurate", "fast"):
        depth = lf.estimate_disparity(field, method=method)
        show(method, [scores(depth.disparity, truth)])
        show_confidence([depth], [truth])
    print(f"3 x 3 views: {off_by_one(field, truth):.2%} are off by over 1")


def flat(folder, *box):
    """Compare a real flat surface with its own plane, and with the tensor of 5 x 5 inner views."""
    field = lf.load(folder)
    x, y, width, height = map(int, box or (15, 15, field.shape[3] - 30, field.shape[2] - 30))
    part, middle = np.s_[y : y + height, x : x + width], field.shape[0] // 2
    depth = lf.estimate_disparity(field)
    disparity = depth.disparity[part]
    terms = np.c_[np.indices(disparity.shape).reshape(2, -1).T, np.ones(disparity.size)]
    errors = abs(disparity.ravel() - terms @ np.linalg.lstsq(terms, disparity.ravel())[0])
    rms = np.sqrt(np.mean(errors**2))
    print(f"from its plane: {rms:.4f} RMS, {np.mean(errors > 0.15):.2%} over 0.15")

    five = slice(middle - 2, middle + 3)
    inner = lf.estimate_disparity(lf.LightField(field.views[five, five]), method="fast")
    textured = inner.confidence[part] > np.percentile(inner.confidence[part], 80)
    theirs = np.median(inner.disparity[part][textured])
    print(f"median {np.median(disparity):.3f}; inner views {theirs:.3f}")
    sure = depth.confidence[part].ravel() > np.median(depth.confidence[part])
    print(f"mean error: {errors[sure].mean():.4f} where sure, {errors[~sure].mean():.4f} elsewhere")


def two_planes(views, rows, cols, disparity):
    """Return a card at a whole `disparity` before a wall at minus that."""
    pad = disparity * (views // 2)
    noise = np.random.default_rng(0).random((2, rows + 2 * pad, cols + 2 * pad, 3), np.float32)
    wall, card = (cv2.GaussianBlur(texture, (0, 0), 1) for texture in noise)
    field = np.empty((views, views, rows, cols, 3), np.float32)
    for v, u in np.ndindex(views, views):
        y, x = disparity * v, disparity * u
        field[v, u] = wall[2 * pad - y :, 2 * pad - x :][:rows, :cols]
        edge = cols // 2 + pad - x
        field[v, u, :, :edge] = card[y : y + rows, x : x + edge]
    return lf.LightField(field)


def peer(folder):
    """Time both on the benchmark scene, and on a scene of the same size from -3 to 3."""
    field, truth = read_hci(folder)
    for title, timed_field in (("benchmark", field), ("-3 to 3", two_planes(9, 512, 512, 3))):
        with tempfile.TemporaryDirectory() as scratch:
            np.save(f"{scratch}/views.npy", lf.color.to_srgb(timed_field.views))
            theirs = run_peer(PEER, folder=scratch)
            for name in theirs if timed_field is field else ():
                show(f"plenpy {name}", [scores(np.load(f"{scratch}/{name}.npy").squeeze(), truth)])
        for method, rival in (("fast", "average"), ("accurate", "default")):
            estimate = partial(lf.estimate_disparity, timed_field, method=method)
            seconds = np.median(timeit.repeat(estimate, number=1, repeat=4)[1:])
            print(
                f"{title}, {method}: {seconds:.3f} s; plenpy {rival}: {theirs[rival]:.2f} s", end=""
            )
            print(f"; {theirs[rival] / seconds:.1f} times")


def sizes():
    """Time one call in a fresh process, and measure its memory beyond the field's own."""
    for case in (9, 128, 128, 1), (9, 381, 381, 1), (13, 434, 625, 1), (3, 1000, 1500, 8):
        results = run_ours(SIZE, case=case, here=str(Path(__file__).parent))
        print("{0} x {0} x {1} x {2}, disparities of +-{3}:".format(*case), end=" ")
        print(f"{results['accurate']:.2f} s, {results['bytes'] / 1e6:.0f} MB", end="; ")
        print(f"fast {results['fast']:.3f} s")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (simulated, benchmark, flat, peer, sizes)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
