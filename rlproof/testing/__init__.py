"""Assertions for users' own test suites."""

from rlproof.packages import CHECKING, require_ours

require_ours(*CHECKING)

from rlproof.testing.claims import assert_holds, assert_proved  # noqa: E402
from rlproof.testing.matching import assert_matches  # noqa: E402

__all__ = ["assert_holds", "assert_matches", "assert_proved"]
