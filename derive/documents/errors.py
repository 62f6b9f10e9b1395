"""What can go wrong: with a whole file, or with one formula."""

from __future__ import annotations


class DocumentError(ValueError):
    """A file cannot be read at all."""


class Unreadable(Exception):
    """One formula is not understood. `unlock` is the comment that would help, if one would."""

    def __init__(self, reason: str, unlock: str = "") -> None:
        super().__init__(reason)
        self.reason, self.unlock = reason, unlock


class Misfit(Unreadable):
    """One guess at the meaning does not fit, which says little about the formula itself."""
