"""Decode here, work in plenpy, and come back. Needs the [plenpy] extra.

python examples/with_plenpy.py liveness-demo/scene/IMG_0001.LFR
"""

import sys

import lightfield as lf

theirs = lf.to_plenpy(lf.load(sys.argv[1], views=5))
print("plenpy's centre view:", theirs.get_subaperture(2, 2).shape)
print("and back:", lf.from_plenpy(theirs))
