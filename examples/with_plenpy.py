"""Decode here, work in plenpy, and come back. Needs the [plenpy] extra.

python examples/with_plenpy.py liveness-demo/scene/IMG_0001.LFR
"""

import sys

import lightfield as lf

theirs = lf.to_plenpy(lf.load(sys.argv[1], views=5))
grey = theirs.get_grey()
print("Made grey by plenpy:", lf.from_plenpy(grey))
