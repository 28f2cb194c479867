"""Running the depth network: a sweep over shears, then a refinement.

``datasets/depth/`` defines and trains it. Disparities here are in the unit of the `Star`.
"""

import functools
import math
import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..compiled import in_bands, thread_count
from .evidence import measure
from .star import Star, blur

SHEAR_STEP = 0.25
"""From one shear to the next the outermost view moves by one pixel."""
WEIGHTS = Path(__file__).with_name("weights")

_FEWEST_SHEARS = 12
_RIVALRY = 7  # The side of the square in which a pixel finds its rivals.
_SAME_SURFACE, _GRAIN = 0.1, 4.0  # The bilateral filter's deviations, in disparity and in pixels.
_STRIP, _RIVAL_STRIP = 16, 32  # Rows of evidence that are held at once.
_SWEEP_BLOCK, _REFINE_BLOCK = 16, 8  # The U-Nets need sides that are multiples of these.


def shears_between(far: float, near: float) -> np.ndarray:
    """Return the multiples of `SHEAR_STEP` that span a range, with more if they are too few."""
    first, last = math.floor(far / SHEAR_STEP), math.ceil(near / SHEAR_STEP)
    extra = max(_FEWEST_SHEARS - (last + 1 - first), 0)
    indices = np.arange(first - extra // 2, last + 1 + (extra + 1) // 2)
    return (SHEAR_STEP * indices).astype(np.float32)


def sweep(star: Star, shears: np.ndarray) -> np.ndarray:
    """Return a logit for each of `shears` at every other pixel, as (shear, row, col)."""
    ys, xs = (lattice(length, 2, _SWEEP_BLOCK) for length in star.shape)
    votes = np.empty((len(shears), 8, len(ys), len(xs)), np.float32)
    features = np.empty((len(shears), 16, len(ys) // 2, len(xs) // 2), np.float32)

    def encode(start: int, stop: int) -> None:
        for top in range(start * _STRIP, stop * _STRIP, _STRIP):
            bottom = top + _STRIP
            inputs = sweep_inputs(star, shears, ys, xs, slice(top, bottom))
            encoded = _run("sweep_encoder", inputs)
            votes[:, :, top:bottom], features[:, :, top // 2 : bottom // 2] = encoded

    in_bands(encode, len(ys) // _STRIP)
    [context] = _run("sweep_chooser", {"features": features}, threads=thread_count())
    logits = np.empty((len(shears), 1, len(ys), len(xs)), np.float32)

    def count(start: int, stop: int) -> None:
        for k in range(start, stop):
            [logits[k]] = _run(
                "sweep_counter", {"votes": votes[k, None], "context": context[k, None]}
            )

    in_bands(count, len(shears))
    rows, cols = star.shape
    return logits[:, 0, : (rows + 1) // 2, : (cols + 1) // 2]


def best_shear(logits: np.ndarray, shears: np.ndarray) -> np.ndarray:
    """Return each pixel's mean of its likeliest shear and the two beside it, by probability."""
    around = logits.argmax(axis=0) + np.array([-1, 0, 1])[:, None, None]
    kept = around.clip(0, len(shears) - 1)
    nearby = np.take_along_axis(logits, kept, axis=0)
    odds = np.exp(nearby - nearby[1]) * (around == kept)
    return (odds * shears[kept]).sum(axis=0) / odds.sum(axis=0)


def refine(star: Star, disparity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a better disparity for every pixel, and the error to expect in it.

    Each pixel chooses among three rivals, and corrects its choice: its own disparity, and the
    least and the greatest near it. That moves outlines to where they belong.
    """
    ys, xs = (lattice(length, 1, _REFINE_BLOCK) for length in star.shape)
    rivals, relief = rivals_of(disparity.take(ys, axis=0).take(xs, axis=1))
    features = np.empty((1, 32, len(ys), len(xs)), np.float32)

    def encode(start: int, stop: int) -> None:
        for top in range(start * _RIVAL_STRIP, stop * _RIVAL_STRIP, _RIVAL_STRIP):
            strip = slice(top, min(top + _RIVAL_STRIP, len(ys)))
            inputs = rival_inputs(star, rivals, relief, ys, xs, strip)
            [features[:, :, strip]] = _run("rival_encoder", inputs)

    in_bands(encode, math.ceil(len(ys) / _RIVAL_STRIP))
    verdict = _run("rival_chooser", {"features": features}, threads=thread_count())
    logits, corrections, log_error = (part[0] for part in verdict)
    chosen = np.take_along_axis(rivals + corrections, logits.argmax(axis=0)[None], axis=0)
    rows, cols = star.shape
    return chosen[0, :rows, :cols], np.exp(log_error[0, :rows, :cols])


def smoothed(disparity: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Even out the grain within surfaces, but move no pixel by more than its expected error."""
    even = cv2.bilateralFilter(disparity, 0, _SAME_SURFACE, _GRAIN)
    return even.clip(disparity - error, disparity + error)


def lattice(length: int, stride: int, block: int) -> np.ndarray:
    """Return every `stride`-th index of an axis, with the last repeated to fill whole blocks."""
    indices = np.arange(0, length, stride)
    return np.pad(indices, (0, -len(indices) % block), mode="edge")


def rivals_of(disparity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the three rivals of each pixel, and four maps of how its surroundings differ."""
    square = np.ones((_RIVALRY, _RIVALRY), np.uint8)
    least, greatest = cv2.erode(disparity, square), cv2.dilate(disparity, square)
    surroundings = np.array([least, greatest, blur(disparity, 1), blur(disparity, 3)])
    return np.array([disparity, least, greatest]), surroundings - disparity


def sweep_inputs(
    star: Star, shears: np.ndarray, ys: np.ndarray, xs: np.ndarray, strip: slice
) -> dict[str, np.ndarray]:
    """Return what the sweep's encoder reads, for a strip of the lattice's rows."""
    return {
        "evidence": measure(star, shears[:, None, None], ys[_widened(strip, len(ys))], xs),
        "shears": shears[:, None, None, None],
        "picture": star.picture(ys[strip], xs),
    }


def rival_inputs(
    star: Star, rivals: np.ndarray, relief: np.ndarray, ys: np.ndarray, xs: np.ndarray, strip: slice
) -> dict[str, np.ndarray]:
    """Return what the refinement's encoder reads, for a strip of the lattice's rows."""
    rows = _widened(strip, len(ys))
    evidence = measure(star, rivals[:, rows], ys[rows], xs)
    return {
        "evidence": evidence.reshape(1, -1, *evidence.shape[2:]),
        "relief": np.ascontiguousarray(relief[None, :, strip]),
        "picture": star.picture(ys[strip], xs),
    }


def _widened(strip: slice, length: int) -> np.ndarray:
    """Return a strip's rows and one more on each side, which `measure` needs."""
    return np.arange(strip.start - 1, strip.stop + 1).clip(0, length - 1)


def _run(part: str, inputs: dict[str, np.ndarray], *, threads: int = 1) -> list[np.ndarray]:
    return _session(part, threads, os.getpid()).run(None, inputs)


@functools.cache
def _session(part: str, threads: int, process: int) -> Any:
    """Load one part of the network, once for each process: a forked child has no threads."""
    # Official builds report their use to Microsoft, unless this is set before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # Both hoard memory.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    model = (WEIGHTS / f"{part}.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
