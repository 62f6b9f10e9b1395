"""Trust-region problems solved by cvxpy: an independent judge of the closed forms."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
