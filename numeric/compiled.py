"""Compile inner loops with Numba, cached on disk wherever that is possible."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):
    """A cache whose failures, such as a full disk, cost a compilation and nothing more."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(*arguments)

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)


class _QuickCache(_OptionalCache):
    """Loads machine code without first importing all that Numba needs to compile."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            from numba.core.runtime import rtsys

            rtsys.initialize(arguments[1])
            return self._load_overload(*arguments)
        except OSError:
            return None
        except (ImportError, AttributeError, TypeError):  # The shortcut is private to Numba.
            return super().load_overload(*arguments)


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile ``function`` on its first call. Division by zero follows NumPy's rules.

    Numba notices edits to the function's own file only: after editing something that it calls
    from another file, delete the ``__pycache__`` folder.
    """
    return _dispatcher(function, _OptionalCache, options)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like ``compiled``, but much quicker to load in a new process.

    Only for arithmetic on numbers and arrays: strings, containers, random numbers and linear
    algebra need parts of Numba that this leaves out.
    """
    return _dispatcher(function, _QuickCache, {})


def _dispatcher(function: Callable[..., Any], cache: Any, options: Any) -> Callable[..., Any]:
    dispatcher = numba.njit(error_model="numpy", nogil=True, **options)(function)
    with suppress(RuntimeError):  # Numba found no folder that it can write to
        dispatcher._cache = cache(function)
    return dispatcher
