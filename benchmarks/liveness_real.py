"""What can be checked on real data, none of which is a light field of a face.

python benchmarks/liveness_real.py ASSETS
"""

import sys
from pathlib import Path

import numpy as np

import lightfield as lf
import liveness

PRINTS = {
    "illum-desk": ((14, 12, 170, 200), [(150, 170)]),
    "f01-checker": ((0, 0, 328, 328), [(70, 150), (150, 180), (180, 300)]),
}
"""Each real flat print's region, and the ranges of widths of the windows to judge in it."""
WINDOWS = 60


def judge_windows(field, region, widths, rng):
    """Judge random square windows of a region as if they were faces."""
    left, top, wide, high = region
    detector, faces = liveness.LFHoGDetector(), []
    for side in rng.uniform(*widths, WINDOWS):
        x, y = left + rng.uniform(0, wide - side), top + rng.uniform(0, high - side)
        faces.append(detector.judge(field, liveness.Face.from_box((x, y, side, side))))
    return faces


def main(assets):
    rng = np.random.default_rng(11)
    print("| Print | Width, px | Median error | RMS of amplitude / error | Live | Spoof |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (region, ranges) in PRINTS.items():
        field = lf.load(assets / "fields" / name)
        for low, high in ranges:
            faces = judge_windows(field, region, (low, high), rng)
            numbers = [(face.evidence["relief"], face.evidence["relief_error"]) for face in faces]
            amplitude, error = np.array(numbers, float).T
            verdicts = [face.verdict for face in faces]
            print(
                f"| `{name}` | {low} to {high} | {np.nanmedian(error):.2f} "
                f"| {np.sqrt(np.nanmean((amplitude / error) ** 2)):.2f} "
                f"| {verdicts.count('live')} | {verdicts.count('spoof')} of {len(faces)} |"
            )

    print("\nVerdicts on real fields that hold no face:")
    for name in ("f01-checker", "f01-flowers", "illum-desk", "illum-dino"):
        field = lf.load(assets / "fields" / name)
        for method in ("lfhog", "paper"):
            print(name, method, [face.verdict for face in liveness.detect(field, method=method)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
