"""A model of Lytro's sensors: the decoder's inverse, for simulation and for tests.

Decoding never imports it.
"""

from .camera import SimulatedCamera

__all__ = ["SimulatedCamera"]
