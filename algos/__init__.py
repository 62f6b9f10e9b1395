"""Compute: planning, learning and policy optimisation on the verified formulas."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
