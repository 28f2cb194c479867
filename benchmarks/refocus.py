"""Speed of refocusing, beside plenpy (needs PLENPY_PYTHON; see peer.py).

python benchmarks/refocus.py slice    one level plane, and a tilted one
python benchmarks/refocus.py stack    32 planes from -2 to 2
"""

import sys
import timeit

import numpy as np
from peer import run_peer

import lightfield as lf

SHAPE = 9, 9, 512, 512, 3
PLANES = {"slice": [0.37], "stack": np.linspace(-2, 2, 32).tolist()}
PEER = """
import numpy as np
from plenpy.lightfields import LightField
field = LightField(np.random.default_rng(0).random(shape, np.float32))
with timed("refocus"):
    field.get_refocus(planes[0] if len(planes) == 1 else np.array(planes))
"""


def seconds(function, repeat):
    return np.median(timeit.repeat(function, number=1, repeat=repeat))


def main(planes):
    field = lf.LightField(np.random.default_rng(0).random(SHAPE, np.float32))
    if len(planes) == 1:
        ours = seconds(lambda: lf.refocus(field, planes[0]), 15)
        plane = lf.rendering.tilted_plane(field, planes[0], (0.5, 0.5))
        tilted = seconds(lambda: lf.refocus(field, plane), 3)
        print(f"tilted: {tilted:.3f} s, {tilted / ours:.1f} times a level plane")
    else:
        ours = seconds(lambda: lf.focal_stack(field, planes), 3)
    theirs = run_peer(PEER, shape=SHAPE, planes=planes)["refocus"]
    print(f"{ours:.4f} s, plenpy {theirs:.2f} s, {theirs / ours:.0f} times")


if __name__ == "__main__":
    if sys.argv[-1] not in PLANES:
        sys.exit(__doc__)
    main(PLANES[sys.argv[-1]])
