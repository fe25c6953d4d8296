"""Oscillatory neural networks of digital PLLs; this folder holds what every layer shares.

``__init__.pyi`` lists the public names. Each is imported on first use, so commands start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
