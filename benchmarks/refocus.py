"""Speed of refocusing and of what is built on it.

python benchmarks/refocus.py slice    one slice, beside plenpy (needs PLENPY_PYTHON; see peer.py)
python benchmarks/refocus.py stack    32 slices, likewise
python benchmarks/refocus.py sizes    every function, from tiny to ten times the usual size
"""

import sys
import timeit

import cv2
import numpy as np
from peer import run_peer

import lightfield as lf

SHAPE = 9, 9, 512, 512, 3
STACK = np.linspace(-2, 2, 32).tolist()
SIZES = {
    "tiny": (3, 3, 32, 48, 3),
    "F01 grey": (9, 9, 381, 381, 1),
    "Illum": (13, 13, 434, 625, 3),
    "large": (17, 17, 1024, 1024, 1),
}
PEER = """
import numpy as np
from plenpy.lightfields import LightField
field = LightField(np.random.default_rng(0).random(shape, np.float32))
with timed("refocus"):
    field.get_refocus(planes[0] if len(planes) == 1 else np.array(planes))
"""


def seconds(function, repeat=3):
    return np.median(timeit.repeat(function, number=1, repeat=repeat))


def peer(planes):
    field = lf.LightField(np.random.default_rng(0).random(SHAPE, np.float32))
    ours = seconds(lambda: lf.focal_stack(field, planes), repeat=15 if len(planes) == 1 else 3)
    theirs = run_peer(PEER, shape=SHAPE, planes=planes)["refocus"]
    print(f"{ours:.3f} s, plenpy {theirs:.2f} s, {theirs / ours:.0f} times")


def plane(shape):
    """Return a textured plane at disparity 1."""
    side, _, rows, cols, channels = shape
    noise = np.random.default_rng(0).random((rows + side, cols + side, channels), np.float32)
    texture = np.atleast_3d(cv2.GaussianBlur(noise, (0, 0), 1))
    windows = np.lib.stride_tricks.sliding_window_view(texture, (rows, cols), axis=(0, 1))
    return lf.LightField(np.moveaxis(windows[:side, :side], 2, -1))


def timings(field):
    tilted = lf.rendering.tilted_plane(field, 1, (0.5, 0.5))
    stack = lf.focal_stack(field, np.linspace(0, 2, 8))
    jobs = {
        "read once": field.views.max,
        "refocus": lambda: lf.refocus(field, 0.37),
        "100 px region": lambda: lf.refocus(field, 0.37, region=(9, 9, 100, 100)),
        "shear 200 px": lambda: lf.shear(field, 0.37, region=(9, 9, 200, 200), grey=True),
        "refocus_alpha": lambda: lf.refocus_alpha(field, 1.2),
        "tilted plane": lambda: lf.refocus(field, tilted),
        "all in focus, given depth": lambda: lf.all_in_focus(field, disparity=tilted),
        "all in focus, 8 slices": lambda: lf.all_in_focus(stack),
        "new viewpoint, given depth": lambda: lf.rendering.render_view(
            field, (0.35 * field.shape[1], 0), disparity=tilted
        ),
    }
    return {name: seconds(job, 1) for name, job in jobs.items()}


def sizes():
    timings(plane(SIZES["tiny"]))  # Loads the kernels.
    table = [timings(plane(shape)) for shape in SIZES.values()]
    print(f"{'milliseconds':26}", *(f"{name:>9}" for name in SIZES))
    for name in table[0]:
        print(f"{name:26}", *(f"{1000 * column[name]:9.1f}" for column in table))


if __name__ == "__main__":
    modes = {"slice": lambda: peer([0.37]), "stack": lambda: peer(STACK), "sizes": sizes}
    modes.get(sys.argv[-1], lambda: sys.exit(__doc__))()
