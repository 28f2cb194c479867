"""Make the nose-focused and ear-focused pair of each face, and judge it by its defocus.

python examples/make_pairs.py liveness-demo/scene/IMG_0001.LFR pairs
"""

import sys
from pathlib import Path

import lightfield as lf
import liveness

picture, output = map(Path, sys.argv[1:])
field = lf.load(picture)

for number, face in enumerate(liveness.detect(field, method="defocus"), 1):
    pair = liveness.defocus_pair(field, face)
    lf.formats.write_image(output / f"{number}-nose.png", pair.nose)
    lf.formats.write_image(output / f"{number}-ear.png", pair.ear)
    print(f"{face.verdict}: nose at {pair.nose_disparity:+.3f}, ears at {pair.ear_disparity:+.3f}")
