"""Imports and searches make many objects and few cycles, so frequent collection is wasted."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collected() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(100_000, 30, 100)
    try:
        yield
    finally:
        gc.set_threshold(*before)
