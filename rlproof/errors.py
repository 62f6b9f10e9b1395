"""What can go wrong, apart from a verdict."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self


class InputError(ValueError):
    """A target, a file or a setting cannot be used. The message names the cause and the place."""


class InternalError(RuntimeError):
    """rlproof cannot vouch for a verdict, as when the kernel and the evaluator disagree."""

    @classmethod
    def at(cls, place: str, error: BaseException) -> Self:
        """Any unexpected exception, with the place in the user's input that led to it."""
        hint = f"{type(error).__name__}: {error}. Set RLPROOF_TRACEBACK=1 to see where"
        cause = str(error) if isinstance(error, cls) else hint
        return cls(f"{place}: {cause}" if place else cause)


def nearest(word: str, known: Iterable[str], most: int = 3) -> str:
    """A hint that names the known words closest to a mistyped one; empty if none is close."""
    spelt, typed = {option.lower(): option for option in known}, word.strip().lower()
    options = list(spelt)
    close = get_close_matches(typed, options, most)
    close += [option for option in options if typed and typed in option and option not in close]
    close = close or get_close_matches(typed, options, most, cutoff=0.3)
    return f"; did you mean {', '.join(spelt[option] for option in close[:most])}?" if close else ""
