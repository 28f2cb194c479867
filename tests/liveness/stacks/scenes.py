"""Sculpted faces before a wall, and focal stacks of them made with SciPy alone."""

import functools

import cv2
import numpy as np
from scipy import fft

import lightfield as lf
from tests.liveness import sculpted
from tests.scenes import textured_plane

WIDTH, PLANE = 200, 0.25
PER_MILLIMETRE = WIDTH**2 * 0.020 / (2 * 150**2) / 14.3
PLANES = np.linspace(-1, 1, 21)
SURFACES = {"head": sculpted.head, "hollow": lambda x, y: -sculpted.head(x, y), **sculpted.SHEETS}


def true_plane(surface, x, y):
    return PLANE + PER_MILLIMETRE * SURFACES[surface](np.array(x), np.array(y))


@functools.cache
def _photograph(surface):
    return sculpted.photograph(SURFACES[surface], width=WIDTH, plane=PLANE)


def cut_out(surface, *, wall=-0.7, half_width=1.3):
    """Return the field with a textured wall outside an oval around the face, and the face."""
    field, face = _photograph(surface)
    if wall is None:
        return field, face
    views = textured_plane(wall, views=field.shape[:2], shape=field.shape[2:4]).views
    x, y = face.coordinates((0, 0, *field.shape[3:1:-1]))
    step = true_plane(surface, half_width, 0.3) / face.eye_distance
    for u, v in np.ndindex(field.shape[:2]):
        radius = np.hypot((x + step * (v - 3)) / half_width, (y + step * (u - 3) - 0.3) / 1.9)
        cover = np.clip((1 - radius) * face.eye_distance, 0, 1)[..., None]
        views[u, v] += cover * (field.views[u, v] - views[u, v])
    return lf.LightField(views), face


def slices(field, planes=PLANES, *, bilinear=False):
    """Shift and add in the Fourier domain, exactly or with the blur of bilinear weights."""
    spectra = fft.rfft2(np.pad(field.views[..., 0], [(0, 0), (0, 0), (10, 10), (4, 4)], "edge"))
    size = spectra.shape[2], field.shape[3] + 8

    def shift(by, frequency):
        whole, part = np.divmod(by[:, None], 1) if bilinear else (by[:, None], 0)
        turn = -2j * np.pi * frequency
        return (np.exp(turn * whole) * (1 - part + part * np.exp(turn))).astype(np.complex64)

    down, across = field.view_offsets
    images = []
    for plane in planes:
        rows = (spectra * shift(plane * across, fft.rfftfreq(size[1]))[:, None]).mean(axis=1)
        total = (rows * shift(plane * down, fft.fftfreq(size[0]))[..., None]).mean(axis=0)
        images.append(fft.irfft2(total, size)[10:-10, 4:-4])
    return np.array(images)


def compressed(images):
    """Return JPEG slices, each with a brightness of its own."""
    gains = np.random.default_rng(0).uniform(0.75, 1.1, (len(images), 1, 1))
    files = [cv2.imencode(".jpg", image, [1, 85])[1] for image in lf.color.to_srgb8(images * gains)]
    return lf.color.from_srgb(np.array([cv2.imdecode(file, 0) for file in files]))


def shaken(images):
    """Return the slices with 4 % of breathing and a few pixels of shake."""
    rng, size = np.random.default_rng(0), images.shape[:0:-1]
    moved = []
    for image, zoom in zip(images, np.linspace(0.98, 1.02, len(images)), strict=True):
        matrix = cv2.getRotationMatrix2D((140, 130), rng.normal(0, 0.3), zoom)
        matrix[:, 2] += rng.normal(0, 2, 2)
        moved.append(cv2.warpAffine(image, matrix, size, flags=cv2.INTER_LANCZOS4, borderMode=1))
    return np.array(moved)
