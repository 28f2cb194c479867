"""Find the faces in a light field and say which are live.

python examples/find_live_faces.py liveness-demo/scene/IMG_0001.LFR
"""

import sys

import lightfield as lf
import liveness

for face in liveness.detect(lf.load(sys.argv[1])):
    x, y = face.landmarks["nose"]
    print(f"{face.verdict} at ({x:.0f}, {y:.0f}): {face.reason}")
