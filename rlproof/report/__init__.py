"""Reports as LaTeX, PDF or HTML.

`contents` turns a result into `blocks`, `latex` and `html` set those, and `output` writes files.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
