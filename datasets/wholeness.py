"""Train the whole-face test on random surfaces, as the relief test would measure them.

Parallax over a face is a small fraction of a pixel, so a cell's measured depth is the mean of the
true depth weighted by the strength of the edges, plus errors. No light field need be rendered: the
portraits give the edges, `surfaces` gives the depth, and the errors are drawn at random.
"""

import functools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from surfaces import KINDS, NOSE_Y, STEP, Sculptor, Surface, X, Y, blur, log_uniform, waves

from liveness.faces.alignment import warp
from liveness.faces.face import Face
from liveness.faces.head import AXIS, AXIS_STEP, EYES_MM, head_shapes
from liveness.relief import ON_FACE, head_template
from liveness.relief.edges import local_mean, smooth_gradient
from liveness.relief.wholeness import STRIDES, network_inputs
from liveness.simulation import Portrait, read_portrait
from liveness.storage import ModelFile

CHANNELS = (6, 16, 32, 32, 48)
HIDDEN = 96
_KIND_WEIGHT = 0.3
_PER_POSE = 40
"""How many surfaces share one pose and one texture of a portrait."""
_BATCH = 256
_PIXELS = 4
"""Pixels of the aligned portrait for each step of the grid: a face of 184 px."""
_CELLS = np.s_[4:-4:2, 4:-4:2]
"""The points of the grid that are the relief test's cells."""
_RELIEF_RMS_MM = 4.0
"""The RMS of a head's depth beyond the best sheet. It links the weights to the relief's error."""


@dataclass(frozen=True)
class Texture:
    """What a portrait's edges do to the measurement of depth."""

    energy: np.ndarray
    """The weight of each point of the grid; its mean over the face is 1."""
    biases: np.ndarray
    """Patterns of RMS 1 that a camera can mistake for depth, such as how fine each edge is."""


def texture_of(portrait: Portrait, face: Face, rng: np.random.Generator) -> Texture:
    """Return the portrait's edges, at a random sharpness, with a random kind of noise."""
    step, first = STEP / _PIXELS, (_PIXELS - 1) / 2 * STEP / _PIXELS
    to_face = np.array([[step, 0, X[0, 0] - first], [0, step, Y[0, 0] - first], [0, 0, 1]])
    picture = warp(portrait.image, face.frame @ to_face, len(X) * _PIXELS)
    picture = picture[:, : X.shape[1] * _PIXELS]
    grey, sigma = picture.mean(axis=2), rng.uniform(0.9, 2.0)
    gradient = smooth_gradient(grey, sigma)
    squared = (gradient**2).sum(axis=0)

    # Noise is part shot noise and part constant, and strong edges bring errors of their own.
    variance = local_mean(grey, 23) / grey.mean() + log_uniform(rng, 0.1, 5)
    variance /= variance.mean()
    variance += log_uniform(rng, 0.02, 2) * local_mean(squared, 23) / squared.mean()

    def pooled(product: np.ndarray) -> np.ndarray:
        return cv2.resize(product / variance, X.shape[::-1], interpolation=cv2.INTER_AREA)

    energy = pooled(squared) + 1e-3 * squared.mean()
    fine = np.array([cv2.Laplacian(own, -1) for own in gradient])
    red = smooth_gradient(picture[..., 0] - picture[..., 2], sigma)
    products = [(gradient * fine).sum(axis=0), (gradient * red).sum(axis=0), squared * grey]
    products += [gradient[0] ** 2, grey**2]  # Astigmatism; a pattern fixed on the sensor.
    biases = np.array([pooled(product) / energy for product in products])
    share = energy / energy.sum()
    biases -= (biases * share).sum(axis=(1, 2), keepdims=True)
    biases /= np.sqrt((biases**2 * share).sum(axis=(1, 2), keepdims=True)) + 1e-6
    return Texture(energy / energy[_CELLS][ON_FACE].mean(), biases)


def sculptor_for(portrait: Portrait, face: Face, rng: np.random.Generator) -> Sculptor:
    """Return a sculptor whose heads have their features where the portrait has them."""
    shapes, points = head_shapes(), face.to_face(portrait.points)
    offsets = shapes.landmarks[0, : len(points), :2] - points
    if rng.random() < 0.3:  # Not every head is where its picture suggests.
        offsets[3:] *= 0.3
    bend = RBFInterpolator(
        points, offsets, kernel="gaussian", epsilon=1.5, smoothing=0.05, degree=0
    )
    grid = np.column_stack([X.ravel(), Y.ravel()])
    x, y = (grid + bend(grid)).T.reshape(2, *X.shape).astype(np.float32)
    cols, rows = (((at - AXIS[0]) / AXIS_STEP).astype(np.float32) for at in (x, y))
    modes = [cv2.remap(mode, cols, rows, cv2.INTER_LINEAR) for mode in shapes.depths]
    return Sculptor(x, y, np.array(modes) * np.float32(EYES_MM), rng)


def turned(face: Face, texture: Texture, sculptor: Sculptor) -> tuple[Face, Texture, Sculptor]:
    """Turn and nod the head at random: each point moves sideways in proportion to its depth."""
    rng = sculptor.rng
    turn = rng.normal(0, [0.25, 0.2]).clip(-0.5, 0.5).astype(np.float32)
    height = blur(sculptor.modes[0], 0.1).clip(-40) / np.float32(EYES_MM)
    grid = np.dstack(np.indices(X.shape, np.float32)[::-1])

    def moved(image: np.ndarray) -> np.ndarray:
        return cv2.remap(image, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    source = grid
    for _ in range(8):  # Solves source = grid - turn * height(source).
        source = (source + grid - turn / STEP * moved(height)[..., None]) / 2
    left_eye, right_eye, nose = face.landmarks.values()
    nose = np.add(nose, face.frame[:, :2] @ (turn * height.max()))
    biases, modes = (np.array([*map(moved, own)]) for own in (texture.biases, sculptor.modes))
    return (
        Face.from_eyes(left_eye, right_eye, tuple(nose)),
        Texture(moved(texture.energy), biases),
        Sculptor(moved(sculptor.x), moved(sculptor.y), modes, rng),
    )


def measure(
    surface: Surface, texture: Texture, error: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells' depth and weight, with noise that leaves about this `error` in relief."""
    energy = texture.energy + surface.edges
    moment = texture.energy * surface.depth + surface.edges * surface.edge_depth
    squares = texture.energy * surface.depth**2 + surface.edges * surface.edge_depth**2

    # Errors that the weights know nothing of: what is left of the lens, and moire.
    strengths = rng.normal(0, rng.random() * (0.6 + 10 * error), len(texture.biases))
    moment += texture.energy * np.tensordot(strengths.astype(np.float32), texture.biases, 1)
    moment += energy * rng.random() ** 2 * 25 * error * waves(rng, rng.uniform(0.2, 0.7))

    # Gloss and shadow make some parts noisier, and the picture's border can cut one off.
    per_energy = np.exp(rng.uniform(0, 0.6) * waves(rng, 0.6))
    per_energy /= (error * _RELIEF_RMS_MM) ** 2 * ON_FACE.sum()
    if rng.random() < 0.05:
        per_energy[rng.choice([-1, 1]) * (Y - NOSE_Y) > rng.uniform(0.8, 1.2)] *= 1e-4
    noise = rng.standard_normal(X.shape, np.float32) * log_uniform(rng, 0.7, 1.5)
    noise *= 2 * np.sqrt(energy / per_energy)  # A point of the grid is a quarter of a cell.

    # Depth from focus is coarser than depth from parallax.
    window = STEP if rng.random() < 0.8 else rng.uniform(STEP, 2.2 * STEP)
    energy, moment, squares, noise = (
        blur(np.float32(own), window)[_CELLS].astype(float)
        for own in (energy, moment, squares, noise)
    )
    # Where a cell holds two depths, its residual is large, and so its weight is small.
    spread = np.maximum(squares / energy - (moment / energy) ** 2, 0)
    variance = blur(1 / per_energy, window)[_CELLS] / energy
    return (moment + noise) / energy, 1 / (variance + spread * rng.uniform(0, 0.1))


def examples(
    portraits: Sequence[Path], count: int, seed: int = 0
) -> Iterator[tuple[np.ndarray, int]]:
    """Yield the network's inputs and their index in `KINDS`. Two in five are heads."""
    rng = np.random.default_rng(seed)
    rounds = -(-count // _PER_POSE)
    read = functools.lru_cache(1)(read_portrait)
    for number in range(count):
        if number % _PER_POSE == 0:
            portrait = read(portraits[number // _PER_POSE * len(portraits) // rounds])
            # The finder does not place the eyes and nose exactly.
            jitter = rng.normal(0, 0.025 * portrait.face.eye_distance, (3, 2))
            face = Face.from_eyes(*map(tuple, portrait.points[:3] + jitter))
            texture, sculptor = texture_of(portrait, face, rng), sculptor_for(portrait, face, rng)
            if rng.random() < 0.45:
                face, texture, sculptor = turned(face, texture, sculptor)
            head = head_template(face)
        surface, kind = (sculptor.live(), 0) if number % 5 < 2 else sculptor.attack()
        depth, weight = measure(surface, texture, log_uniform(rng, 0.014, 0.2), rng)
        yield network_inputs(depth, weight, head).astype(np.float16), kind


def train(inputs: np.ndarray, kinds: np.ndarray, epochs: int) -> ModelFile:
    """Fit the network by cross-entropy. Naming the kind of attack helps it to learn."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    blocks = [
        nn.Sequential(nn.Conv2d(before, after, 3, stride, 1), nn.BatchNorm2d(after), nn.ReLU())
        for (before, after), stride in zip(pairwise(CHANNELS), STRIDES, strict=True)
    ]
    flat = nn.Sequential(*blocks)(torch.zeros(2, *inputs.shape[1:]))[0].numel()
    dense = nn.Linear(flat, HIDDEN), nn.Linear(HIDDEN, len(KINDS))
    network = nn.Sequential(*blocks, nn.Flatten(), dense[0], nn.ReLU(), dense[1])
    network = network.to(memory_format=torch.channels_last)

    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    steps = epochs * -(-len(inputs) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, steps + 1, pct_start=0.1)
    maps, labels = torch.from_numpy(inputs), torch.from_numpy(kinds)
    for epoch in range(epochs):
        losses = []
        for number, batch in enumerate(torch.randperm(len(maps)).split(_BATCH)):
            seen = maps[batch].float().flip(3) if number % 2 else maps[batch].float()
            scores = network(seen.contiguous(memory_format=torch.channels_last))
            odds = scores[:, 0] - scores[:, 1:].logsumexp(dim=1)
            is_head = (labels[batch] == 0).float()
            loss = nn.functional.binary_cross_entropy_with_logits(odds, is_head)
            optimizer.zero_grad()
            (loss + _KIND_WEIGHT * nn.functional.cross_entropy(scores, labels[batch])).backward()
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        logging.info("wholeness: epoch %d, loss %.4f", epoch + 1, np.mean(losses))

    network.eval()
    arrays = {}
    fused = [nn.utils.fuse_conv_bn_eval(block[0], block[1]) for block in blocks]
    for index, layer in enumerate([*fused, *dense]):
        arrays[f"weight{index}"] = layer.weight.detach().contiguous().numpy()
        arrays[f"bias{index}"] = layer.bias.detach().numpy()
    return ModelFile.compact("wholeness", arrays)


def build(portraits: Sequence[Path], count: int, *, epochs: int = 7) -> ModelFile:
    """Return the network, trained on `count` surfaces under these portraits."""
    inputs = np.empty((count, CHANNELS[0], *ON_FACE.shape), np.float16)
    kinds = np.empty(count, np.int64)
    for index, example in enumerate(examples(portraits, count)):
        inputs[index], kinds[index] = example
    return train(inputs, kinds, epochs)
