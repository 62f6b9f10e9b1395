"""Policy optimisation: exact on a known model, or from samples of any environment."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
