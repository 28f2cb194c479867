"""Light fields with exactly known geometry, made without the code under test."""

import numpy as np

import lightfield as lf


def textured_plane(disparity, *, views=(5, 5), shape=(48, 64), channels=1, cutoff=0.2, seed=0):
    """A periodic texture with no detail above `cutoff` cycles a pixel, shifted exactly."""
    fy, fx = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])
    noise = np.random.default_rng(seed).normal(size=(channels, *shape))
    spectrum = np.fft.rfft2(noise) * (np.hypot(fy, fx) < cutoff)
    spectrum *= 0.1 / np.fft.irfft2(spectrum, shape).std()
    du, dv = np.indices(views) - (np.array(views)[:, None, None] - 1) / 2
    travel = fy * du[..., None, None, None] + fx * dv[..., None, None, None]
    images = np.fft.irfft2(spectrum * np.exp(2j * np.pi * disparity * travel), shape)
    return lf.LightField(0.5 + np.moveaxis(images, 2, -1))
