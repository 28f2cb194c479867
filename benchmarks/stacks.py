"""The relief test on focal stacks: simulated faces, then real stacks that hold no face.

python benchmarks/stacks.py ASSETS [--scenes N] [--placements N]
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import lightfield as lf
from liveness import Face
from liveness.presentation import Presentation
from liveness.simulation import Corpus, Recipe
from liveness.stacks import measure_relief

SLICES = 21


def bilinear_stack(field, planes):
    """Shift and add sRGB views with bilinear weights, as most published stacks were made."""
    views, shares = lf.color.to_srgb(field.views[..., 0]), field.view_weights
    down, across = field.view_offsets
    images = np.zeros((len(planes), *views.shape[2:]), np.float32)
    for image, plane in zip(images, planes, strict=True):
        for u, v in np.ndindex(shares.shape):
            shift = np.array([[1, 0, plane * across[v]], [0, 1, plane * down[u]]])
            moved = cv2.warpAffine(views[u, v], shift, image.shape[::-1], borderMode=1)
            cv2.scaleAdd(moved, float(shares[u, v] / shares.sum()), image, dst=image)
    return lf.color.from_srgb(images)


def compressed(images, rng):
    """Give each slice its own brightness and black level, and save it as a JPEG."""
    slices = []
    for image in lf.color.to_srgb(images):
        levels = np.clip(image * rng.uniform(0.9, 1.1) + rng.uniform(-0.02, 0.02), 0, 1)
        file = cv2.imencode(".jpg", np.uint8(levels * 255 + 0.5), [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
        slices.append(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE))
    return lf.color.from_srgb(np.array(slices))


def shaken(images, rng):
    """Add 3 % of focus breathing, and a hand's shake of 1 px and 0.2 degrees a frame."""
    size = images.shape[2:0:-1]
    moved = []
    for image, zoom in zip(images, np.linspace(0.985, 1.015, len(images)), strict=True):
        matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.normal(0, 0.2), zoom)
        matrix[:, 2] += rng.normal(0, 1, 2)
        moved.append(cv2.warpAffine(image, matrix, size, flags=cv2.INTER_LANCZOS4, borderMode=1))
    return np.array(moved)


def tight(images, face):
    """Crop to the face's box."""
    left, top, width, height = np.maximum(face.region(), 0)
    points = np.array(list(face.landmarks.values())) - (left, top)
    return images[:, top : top + height, left : left + width], Face.from_eyes(*map(tuple, points))


def stacks_of(field, face, rng):
    """Yield the name, stack, face and true planes of each condition."""
    even = np.linspace(-1, 1, SLICES) * rng.uniform(1, 2)
    uneven = (even + rng.uniform(-0.45, 0.45, SLICES) * (even[1] - even[0]))[:: rng.choice([1, -1])]
    clean, rough = (lf.focal_stack(field, planes).images[..., 0] for planes in (even, uneven))
    yield "clean", lf.FocalStack(clean, even), face, even
    yield "uneven steps, unknown order", lf.FocalStack(rough), face, uneven
    yield (
        "shake, breathing, JPEG",
        lf.FocalStack(compressed(shaken(clean, rng), rng), even),
        face,
        even,
    )
    images, cropped = tight(compressed(bilinear_stack(field, even), rng), face)
    yield "bilinear, JPEG, tight crop", lf.FocalStack(images, even), cropped, even
    yield "the same, unknown order", lf.FocalStack(images), cropped, even


def behind_a_hole(field, truth, rng):
    """Put a textured board with an oval hole in front of a face, as a hollow mask is mounted."""
    face, shape = truth.face, field.shape[2:4]
    millimetre = 6.5e-4 * (face.box[2] / 150) ** 2
    plane = truth.nose_disparity + rng.uniform(300, 600) * millimetre
    texture = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), rng.uniform(1, 3))
    board = field.views.mean() * rng.uniform(0.5, 2) * (1 + 0.2 * texture / texture.std())
    x, y = face.coordinates((0, 0, *shape[::-1]))
    radius = np.hypot(x, (y - 0.3) / 1.35) / rng.uniform(1.1, 1.6)
    opacity = np.clip((radius - 1) * face.eye_distance, 0, 1)
    layer, views = np.dstack([board * opacity, opacity]).astype(np.float32), field.views.copy()
    down, across = field.view_offsets
    for u, v in np.ndindex(field.shape[:2]):
        shift = np.array([[1, 0, -plane * across[v]], [0, 1, -plane * down[u]]])
        seen = cv2.warpAffine(layer, shift, shape[::-1], flags=cv2.INTER_LANCZOS4, borderMode=1)
        views[u, v] = views[u, v] * (1 - seen[..., 1:]) + seen[..., :1]
    return lf.LightField(views, field.weights)


def simulated_fields(assets, count, people):
    """Yield each face's kind, grey field and truth. Every other head comes again, hollow."""
    recipe = Recipe(
        scenes=count, seed=5, people=people, heads=("mesh",) if people[0] >= 0.8 else ("scan",),
        faces=(1,), face_size=(160, 300), cameras=("illum",), views=(9,), frame=(400, 480),
        decoded=0, compressed=0,
    )  # fmt: skip
    solid, hollow = (Corpus(own, assets) for own in (recipe, replace(recipe, relief=(-1, -1))))
    for index in range(count):
        scene = solid[index]
        yield scene.truths[0].label, scene.field.to_grey(), scene.truths[0]
        if scene.truths[0].label == "live" and index % 4 < 2:
            scene = hollow[index]
            field, truth = scene.field.to_grey(), scene.truths[0]
            yield "hollow", field, truth
            yield "mounted", behind_a_hole(field, truth, np.random.default_rng(index)), truth


def simulated(assets, count, people):
    rng = np.random.default_rng(0)
    verdicts, misses = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for kind, field, truth in simulated_fields(assets, count, people):
        for name, stack, face, planes in stacks_of(field, truth.face, rng):
            shown = Presentation(stack, face)
            verdicts[name][kind].append(shown.relief.verdict)
            away = np.abs(planes - truth.nose_disparity)
            misses[name].append(away[shown.nose_plane] - away.min())
    print("| Simulated stack | Heads | Attacks | Hollow faces | Behind a hole | Nose slice |")
    print("|---" * 6 + "|")
    for name, kinds in verdicts.items():
        counts = [tally(kinds[kind]) for kind in ("live", "spoof", "hollow", "mounted")]
        print("|", " | ".join([name, *counts, f"{np.mean(np.less(misses[name], 0.02)):.0%}"]), "|")


def real_stacks(assets, rng):
    """Yield the name of each real stack, and the stack."""
    planes = np.linspace(-1.5, 1.5, SLICES)
    for name in ("f01-checker", "f01-flowers", "illum-dino"):
        field = lf.load(assets / "fields" / name).to_grey()
        yield name, lf.focal_stack(field, planes)
        images = compressed(bilinear_stack(field, planes), rng)
        yield f"{name}, bilinear, JPEG", lf.FocalStack(images, planes)
    for name in ("IMG_0001-stk.lfp", "IMG_0002-stk.lfp", "demo.LFP"):
        stack = lf.load_stack(assets / "containers" / name)
        yield name, lf.FocalStack(lf.color.to_grey(stack.images), stack.disparities)


def random_face(shape, rng):
    """Return a face of 45 to 85 % of the picture's height, anywhere within it."""
    side = rng.uniform(0.45, 0.85) * min(shape)
    top, left = rng.uniform(0, np.subtract(shape, side))
    eyes = Face.from_box((left, top, side, side)).landmarks
    roll = np.array([0, rng.uniform(-0.05, 0.05) * side])
    return Face.from_eyes(tuple(eyes["left_eye"] - roll), tuple(eyes["right_eye"] + roll))


def real(assets, placements):
    rng = np.random.default_rng(0)
    print("\n| Real stack | Verdicts | Median error | RMS and largest amplitude / error |")
    print("|---|---|---|---|")
    for name, stack in real_stacks(assets, rng):
        faces = [random_face(stack.images.shape[1:3], rng) for _ in range(placements)]
        reliefs = [measure_relief(stack, face) for face in faces]
        sigmas = np.array([relief.sigmas for relief in reliefs if np.isfinite(relief.error)])
        spread = f"{np.sqrt(np.mean(sigmas**2)):.1f}, {sigmas.max():.1f}" if sigmas.size else "-"
        error = np.median([relief.error for relief in reliefs])
        print(f"| {name} | {tally([r.verdict for r in reliefs])} | {error:.2f} | {spread} |")


def tally(verdicts):
    """Live / undecided / spoof."""
    return " / ".join(str(verdicts.count(name)) for name in ("live", "undecided", "spoof"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path, help="the folder of reference data")
    parser.add_argument("--scenes", type=int, default=24)
    parser.add_argument("--placements", type=int, default=15, help="faces on each real stack")
    parser.add_argument("--people", type=float, nargs=2, default=(0.8, 1), help="see the recipes")
    options = parser.parse_args()
    if options.scenes:
        simulated(options.assets, options.scenes, tuple(options.people))
    if options.placements:
        real(options.assets, options.placements)
