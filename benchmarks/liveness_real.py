"""What can be checked on real data, none of which is a light field of a face.

python benchmarks/liveness_real.py ASSETS
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import skimage.data
from scipy import ndimage

import lightfield as lf
import liveness

assets = Path(sys.argv[1])
fields = {
    name: lf.load(assets / "fields" / name) for name in ("f01-checker", "f01-flowers", "illum-dino")
}
print("Faces found:", {name: len(liveness.detect(field)) for name, field in fields.items()})

crops = ndimage.zoom(skimage.data.lfw_subset(), (1, 4, 4), order=3).clip(0) ** 2.2
found = [bool(liveness.find_faces(crop)) for crop in crops]
print(f"LFW crops: {sum(found[:100])} of 100 faces, {sum(found[100:])} of 100 others")

board, detector, rng = fields["f01-checker"], liveness.LFHoGDetector(), np.random.default_rng(11)
for side in (80, 130, 200):
    boxes = [(*rng.uniform(0, board.shape[2] - side, 2), side, side) for _ in range(300)]
    faces = [detector.judge(board, liveness.Face.from_box(box)) for box in boxes]
    reliefs = [face.evidence["relief"] for face in faces]
    print(
        f"Flat board, {side} px: median error {np.median([r.error for r in reliefs]):.2f},",
        f"RMS of amplitude / error {np.sqrt(np.mean([r.sigmas**2 for r in reliefs])):.2f},",
        f"relief alone live {sum(r.verdict == 'live' for r in reliefs)},",
        dict(Counter(face.verdict for face in faces)),
    )
