"""Assert a verdict in an ordinary test. A failure's message is the counterexample."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rlproof.api import check
from rlproof.results import Result, Verdict

if TYPE_CHECKING:
    from rlproof.checker import Checker

_NOTHING_TO_CHECK = (Verdict.DEFINITION, Verdict.SKIPPED)


@lru_cache(maxsize=4)
def shared_checker(seed: int) -> Checker:
    """One checker for a test session, so that no lemma is proved twice."""
    from rlproof.checker import Checker

    return Checker(seed)


def assert_proved(target: Any, *, seed: int = 0, **options: Any) -> Result:
    """Assert that every step of a target is proved. It takes what `rlproof.check` takes."""
    __tracebackhide__ = True
    return _assert((Verdict.PROVED,), target, seed, options)


def assert_holds(target: Any, *, seed: int = 0, **options: Any) -> Result:
    """Assert that every step is proved or tested. An unread step fails, as does a pitfall."""
    __tracebackhide__ = True
    return _assert((Verdict.PROVED, Verdict.TESTED), target, seed, options)


def _assert(wanted: Collection[Verdict], target: Any, seed: int, options: dict[str, Any]) -> Result:
    from rlproof.display import result_text, step_text

    __tracebackhide__ = True
    result = check(target, seed=seed, checker=shared_checker(seed), **options)
    missed = [step for step in result if step.verdict not in (*wanted, *_NOTHING_TO_CHECK)]
    if missed or result.errors:
        raise AssertionError(
            "\n\n".join([*result.errors, *map(step_text, missed), f"Seed {seed}."])
        )
    if not any(step.checked for step in result):
        raise AssertionError(result_text(result))
    return result
