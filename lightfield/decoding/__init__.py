"""From a raw frame to a light field: the lens grid, calibration, decoding, and the way back."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
