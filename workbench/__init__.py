"""Exact, certified answers about threshold neural networks.

>>> import threshcap
>>> threshcap.realize("a ^ b").verdict, threshcap.realize("a ^ b", arch="2-2-1").verdict
('no', 'yes')
"""

import lazy_loader

# `__init__.pyi` lists the names. They load on first use, so that `--help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
