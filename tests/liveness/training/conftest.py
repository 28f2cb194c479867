from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import lightfield as lf
from liveness.faces.face import Face
from liveness.training import Row, read_manifest, train, write_manifest
from tests.liveness.sculpted import head

EYES = ((28.0, 34.0), (68.0, 34.0))
FACE = Face.from_eyes(*EYES)


def capture(seed, *, live, cast=(1, 1, 1)):
    """Return 5 x 5 views of a textured head, or of a plane, that fills a frame of 96 px."""
    rng = np.random.default_rng(seed)
    texture = 0.4 + gaussian_filter(rng.normal(0, 0.3, (96, 96, 3)), (1, 1, 0))
    texture = (texture * cast).astype(np.float32)
    y, x = np.indices((96, 96), np.float32)
    depth = head(*FACE.coordinates((0, 0, 96, 96))) + 107 if live else 0 * x
    disparity = (0.004 * depth + rng.uniform(-0.1, 0.1)).astype(np.float32)
    views = [
        cv2.remap(texture, x + disparity * dv, y + disparity * du, cv2.INTER_LANCZOS4, None, 2)
        for du in range(-2, 3)
        for dv in range(-2, 3)
    ]
    return lf.LightField(np.reshape(views, (5, 5, 96, 96, 3)))


def rewritten(manifest, path, change):
    """Write a copy of a manifest in which `change(row)` names the attributes to replace."""
    write_manifest(path, [replace(row, **change(row)) for row in read_manifest(manifest)])
    return path


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """Manifests of ten people as fields, stacks and pairs. Prints are flat and yellowish."""
    folder, rows = tmp_path_factory.mktemp("lab"), {"field": [], "stack": [], "pair": []}
    for index in range(20):
        live = index % 2 == 0
        field = capture(index, live=live, cast=(1, 1, 1 if live else 0.8))
        stack = lf.focal_stack(field, np.linspace(-0.6, 0.9, 7))
        labels = ("live", f"s{index // 2}") if live else ("spoof", f"s{index // 2}", "print")
        row = Row(folder / f"{index}.h5", *labels, eyes=EYES)
        lf.save(field, row.path)
        for number, image in enumerate(stack.images):
            lf.formats.write_image(folder / f"{index}/{number}.png", image)
        nose, ear = folder / f"{index}/5.png", folder / f"{index}/3.png"
        rows["field"].append(row)
        rows["stack"].append(replace(row, path=nose.parent, kind="stack"))
        rows["pair"].append(replace(row, path=nose, ear_path=ear))
    for kind, own in rows.items():
        write_manifest(folder / f"{kind}.csv", own)
    return {kind: folder / f"{kind}.csv" for kind in rows}


@pytest.fixture(scope="session")
def field_model(lab):
    return train(lab["field"], "lfhog")
