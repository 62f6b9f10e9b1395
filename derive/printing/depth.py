"""Room on the stack for the most deeply nested term that can be checked."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..limits import CLAIM_DEPTH

_FRAMES = 1000 + 20 * CLAIM_DEPTH  # A level of a term is several levels of boxes.


@contextmanager
def deeply() -> Iterator[None]:
    """A block, or a decorator for a function, that may recurse through a whole formula."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
