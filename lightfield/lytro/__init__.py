"""Lytro's files: containers, metadata, raw frames, focal stacks and calibration archives.

Names are imported on first use, so that describing a file loads no numerical library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
