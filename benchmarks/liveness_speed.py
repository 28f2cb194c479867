"""Time each stage from a full-size Illum file to verdicts, and `detect` beside plain HOG.

python benchmarks/liveness_speed.py liveness-demo/scene/IMG_0001.LFR
"""

import subprocess
import sys
import timeit
from pathlib import Path

import cv2
from skimage.feature import hog

import lightfield as lf
import liveness


def best(name, work, repeats=3):
    work()  # Compiles, and fills caches.
    seconds = min(timeit.repeat(work, number=1, repeat=repeats))
    print(f"{name:<52}{seconds:7.3f} s")
    return seconds


def plain_hog(image):
    """scikit-image's descriptor on the same pyramid, at the four offsets of a 4 px stride."""
    scale = 1.0
    while min(image.shape) * scale >= 64:
        level = cv2.resize(image, None, None, scale, scale, cv2.INTER_AREA)
        for y, x in ((0, 0), (0, 4), (4, 0), (4, 4)):
            hog(level[y:, x:], 16, (8, 8), (3, 3), "L2", feature_vector=False)
        scale *= 0.7


def main(path):
    raw, field = lf.read_raw(path), lf.load(path)
    faces, detector = liveness.find_faces(field), liveness.LFHoGDetector()
    best("read, check and unpack", lambda: lf.read_raw(path))
    best("decode 13 x 13 views", lambda: lf.decode(raw))
    best("find the faces", lambda: liveness.find_faces(field))
    best(f"judge {len(faces)} faces", lambda: [detector.judge(field, face) for face in faces])
    best("make their pairs", lambda: [liveness.defocus_pair(field, face) for face in faces])
    command = [Path(sys.executable).with_name("liveness"), "detect", path]
    best(
        "`liveness detect`, the whole process",
        lambda: subprocess.run(command, check=True, capture_output=True),
    )

    field = lf.load(path, views=9)
    ours = best(f"liveness.detect on {field}", lambda: liveness.detect(field))
    theirs = best(
        "scikit-image's hog alone", lambda: plain_hog(lf.color.to_grey(field.center_view))
    )
    print(f"detect is {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
