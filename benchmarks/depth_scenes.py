"""Simulated light fields with known disparity, from another renderer than the training recipe's.

Each scene is a pile of curved, textured cut-outs, rendered at three times the resolution with
none of the code under test. Textures are random or come from scikit-image's photographs.
"""

import cv2
import numpy as np
import skimage.data
from scipy.ndimage import gaussian_filter

import lightfield as lf

SIZE, MARGIN, FINE, VIEWS = 192, 20, 3, 9
CANVAS = (SIZE + 2 * MARGIN) * FINE
PHOTOS = ["astronaut", "brick", "chelsea", "coffee", "grass", "gravel", "rocket"]

# Far and near disparity, texture contrast, noise, gloss, and the cut-outs from far to near.
KINDS = {
    "occlusions": (-1.6, 1.6, 0.5, 0.004, 0.01, ["blob", "box", "teeth", "box", "blob"]),
    "wide range": (-3.8, 3.8, 0.6, 0.004, 0.0, ["box", "blob", "box"]),
    "thin": (-1.8, 1.3, 0.4, 0.004, 0.0, ["box", "mesh", "wires"]),
    "weak texture": (-1.5, 1.5, 0.06, 0.004, 0.03, ["blob", "blob"]),
    "shading": (-1.2, 1.4, 0.15, 0.006, 0.06, ["box", "blob", "blob"]),
    "noise": (-1.0, 0.8, 0.5, 0.06, 0.0, ["dots", "box"]),
    "stripes": (-0.6, 0.5, 0.05, 0.003, 0.0, ["stripes"]),
    "camera": (-0.5, 0.6, 0.4, 0.02, 0.02, ["box", "blob", "wires"]),
    "tiles": (0.2, 0.9, 0.02, 0.015, 0.04, ["blob"]),
    "floor": (-2.0, 2.0, 0.15, 0.004, 0.05, ["floor", "box", "blob"]),
}
CAMERA_KINDS = "camera", "tiles"  # Soft and vignetted, with noise that demosaicing has spread.


def scene(kind, seed):
    """Return a field of one of the `KINDS`, and its true disparity."""
    far, near, contrast, noise, gloss, shapes = KINDS[kind]
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    planes = np.linspace(far, near, len(shapes) + 2)
    gap = planes[1] - planes[0]
    layers = [
        _layer(rng, shape, plane + gap / 2, gap / 2, contrast, gloss)
        for shape, plane in zip(["wall", *shapes], planes, strict=False)
    ]
    if kind == "tiles":
        layers[0][0][np.sum(np.indices((CANVAS, CANVAS)) // 70, axis=0) % 2 == 0, :3] *= 0.15
    if kind == "floor":
        _furnish(layers, near)
    blur = 0.7 if kind in CAMERA_KINDS else 0.3
    offsets = np.arange(VIEWS) - VIEWS // 2
    views = np.array([[_view(layers, du, dv, blur) for dv in offsets] for du in offsets])
    grain = rng.standard_normal(views.shape, np.float32)
    if kind in CAMERA_KINDS:
        grain = gaussian_filter(grain, (0.7, 0.7, 0.55, 0.55, 0))
        grain /= grain.std()
        views *= 1 - 0.006 * np.add.outer(offsets**2, offsets**2)[..., None, None, None]
    encoded = lf.color.to_srgb(views) + noise * grain
    truth = layers[0][1]
    for picture, disparity, _ in layers[1:]:
        truth = np.where(picture[..., 3] > 0.5, disparity, truth)
    centres = slice(MARGIN * FINE + FINE // 2, -MARGIN * FINE, FINE)
    levels = (encoded.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    return lf.LightField(lf.color.from_srgb(levels)), truth[centres, centres]


def _furnish(layers, near):
    """Darken the wall, tilt the second layer into a steep floor, and sink the others into it."""
    (wall, wall_disparity, _), (floor, floor_disparity, _), *others = layers
    wall[..., :3] *= 0.05
    floor_disparity[:] = near + 9 * (np.linspace(0, 1, CANVAS)[:, None] - 0.9)
    floor[..., 3] = floor_disparity > wall_disparity
    for picture, disparity, _ in others:
        picture[..., 3] *= disparity > floor_disparity


def _clouds(rng, cells):
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (CANVAS, CANVAS), interpolation=cv2.INTER_CUBIC)


def _layer(rng, shape, plane, relief, contrast, gloss):
    """Return a cut-out's colour and opacity, its disparity, and its sheen."""
    y, x = np.indices((CANVAS, CANVAS), np.float32) / CANVAS - 0.5
    turn, (x0, y0) = rng.uniform(0, np.pi), rng.uniform(-0.22, 0.22, 2)
    a = (x - x0) * np.cos(turn) + (y - y0) * np.sin(turn)
    b = (y - y0) * np.cos(turn) - (x - x0) * np.sin(turn)
    box = (abs(a) < rng.uniform(0.12, 0.28)) & (abs(b) < rng.uniform(0.08, 0.2))
    opaque = {
        "wall": x < 1,
        "floor": x < 1,
        "box": box,
        "blob": np.hypot(a, b) < 0.19 + 0.04 * _clouds(rng, 9),
        "teeth": (abs(b) < 0.2) & (abs(a) < 0.25) & (a * 14 % 1 < 0.5 - 2.5 * b),
        "mesh": (np.hypot(a, b) < 0.24) & ((a * 19 % 1 < 0.25) | (b * 19 % 1 < 0.25)),
        "wires": abs((a + 0.02 * _clouds(rng, 4)) % 0.3 - 0.15) < 0.006,
        "dots": np.hypot(a % 0.13 - 0.065, b % 0.13 - 0.065) < 0.022 + 0.03 * x,
        "stripes": (abs(y) < 0.3) & (x * 9 % 1 < 0.35),
    }[shape]
    if rng.random() < 0.6:
        photo = np.atleast_3d(getattr(skimage.data, rng.choice(PHOTOS))())[:300, :300] / 255
        detail = np.atleast_3d(cv2.resize(photo, (CANVAS, CANVAS), interpolation=cv2.INTER_CUBIC))
        detail = (detail - detail.mean()) / detail.std()
    else:
        detail = sum(_clouds(rng, cells) for cells in (15, 40, 100, 250))[..., None] / 2
    bumps = _clouds(rng, 7) * (shape == "blob")
    tint = rng.uniform(0.15, 0.7) ** 2 * rng.uniform(0.75, 1.25, 3)
    colour = tint * np.exp(contrast * detail + 0.2 * (_clouds(rng, 5) + bumps)[..., None])
    disparity = plane + relief * np.tanh(rng.uniform(-2.5, 2.5) * a + 0.25 * bumps)
    picture = np.dstack([colour, opaque]).astype(np.float32)
    return picture, disparity.astype(np.float32), gloss * _clouds(rng, 8)


def _view(layers, du, dv, blur):
    y, x = np.indices((SIZE * FINE, SIZE * FINE), np.float32) + MARGIN * FINE
    image = np.zeros((*x.shape, 3), np.float32)
    for picture, disparity, sheen in layers:
        at = x, y
        for _ in range(3):  # Find the point of the layer that this view sees at each pixel.
            shift = FINE * cv2.remap(disparity, *at, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            at = x + shift * float(dv), y + shift * float(du)
        seen = cv2.remap(picture, *at, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        shine = 1 + cv2.remap(sheen, *at, cv2.INTER_LINEAR) * float(du + dv) / VIEWS
        colour = cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB) * cv2.merge([shine] * 3)
        image = cv2.blendLinear(colour, image, seen[..., 3].copy(), 1 - seen[..., 3])
    image = cv2.GaussianBlur(image, (0, 0), blur * FINE)
    return cv2.resize(image, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
