"""Run a user's function beside a verified formula, and explain a mismatch."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np

from rlproof.errors import InputError, nearest
from rlproof.testing.calling import FIRST_STEP, ONE_STEP, Call, calls
from rlproof.testing.cases import Array, Case, Rollout
from rlproof.testing.formulas import ALIASES, FORMULAS, Formula
from rlproof.testing.roles import readings

_SUPPLIES = {"gamma": {"gamma", "discounts"}, "lam": {"lam"}, "delta": {"delta", "max_kl"}}
_PROBE_SIZE = 5  # Unlike the number of actions, so that a wrong axis cannot broadcast.
_LONGEST = 12


@dataclass(frozen=True)
class Comparison:
    """One form of call, held against the formula."""

    call: Call
    formula: Formula
    fixed: Mapping[str, Any]
    tolerance: float

    def shown(self, case: Case) -> Case:
        """The case as the function gets it."""
        return replace(case, **self.fixed).expressible(self.call.roles.values())

    def expected(self, case: Case, slips: tuple[str, ...] = ()) -> Array:
        wrappers = (self.formula.slips[slip] for slip in slips)
        reference = reduce(lambda inner, wrap: wrap(inner), wrappers, self.formula.reference)
        answer = reference(self.formula.prepare(self.shown(case)))
        return answer[0, ...] if self.call.shape == FIRST_STEP else answer

    def actual(self, case: Case) -> Array | Exception:
        try:
            return self.call(self.shown(case))
        except Exception as error:
            return error

    def close(self, actual: Array | Exception, expected: Array) -> bool:
        if isinstance(actual, Exception) or actual.shape != expected.shape:
            return False
        # Rewards can cancel to 0, but a natural step is never 0 and may be very short.
        least = 1.0 if self.formula.cases is Rollout else 0.0
        allowed = self.tolerance * np.abs(np.nan_to_num(expected)).max(initial=least)
        return np.allclose(actual, expected, rtol=0, atol=allowed, equal_nan=True)

    def agrees(self, case: Case) -> bool:
        return self.close(self.actual(case), self.expected(case))

    def runs(self, case: Case) -> bool:
        actual = self.actual(case)
        return not isinstance(actual, Exception) and actual.shape == self.expected(case).shape

    def shrunk(self, case: Case) -> Case:
        """A smallest case that fails in the same way: with a wrong answer, or with none."""
        runs = self.runs(case)
        while True:
            failing = (c for c in case.smaller() if not self.agrees(c) and self.runs(c) == runs)
            if (smaller := next(failing, None)) is None:
                return case
            case = smaller

    def slips(self, cases: list[Case], count: int) -> tuple[str, ...]:
        """So many of the usual slips that together reproduce the function on every case."""
        answers = [(case, self.actual(case)) for case in cases]
        for slips in combinations(self.formula.slips, count):
            if all(self.close(actual, self.expected(case, slips)) for case, actual in answers):
                return slips
        return ()


def assert_matches(
    function: Callable[..., Any],
    formula: str,
    *,
    arguments: Mapping[str, str] | None = None,
    gamma: float | None = None,
    lam: float | None = None,
    delta: float | None = None,
    cases: int = 200,
    tolerance: float = 1e-4,
    seed: int = 0,
) -> None:
    """Assert that a NumPy or PyTorch function computes a verified formula, such as "gae".

    Parameters are recognised by name; `arguments` maps any other name to its role. Give `gamma`,
    `lam` or `delta` if the function has its own value built in. `tolerance` is relative to the
    largest entry of the answer.
    """
    __tracebackhide__ = True
    name = _formula_name(formula)
    verified = FORMULAS[name]
    if cases < 1:
        raise InputError(f"cases must be at least 1, not {cases}")
    given = {"gamma": gamma, "lam": lam, "delta": delta}
    fixed = {key: given[key] for key in verified.constants if given[key] is not None}
    ways = readings(inspect.signature(function), name, verified.cases, arguments or {})
    for constant in verified.constants:
        if constant not in fixed and not _SUPPLIES[constant] & set(ways[0].values()):
            raise InputError(
                f"{_called(function)} takes no {constant}: pass the value that it uses, "
                f"as in assert_matches(..., {constant}=0.9)"
            )

    rng = np.random.default_rng(seed)
    probe = verified.cases.draw(rng, _PROBE_SIZE)
    drawn = [probe, *(verified.cases.draw(rng, 1 + n % _LONGEST) for n in range(cases - 1))]
    forms = calls(function, ways, _shapes(verified))
    comparisons = [Comparison(call, verified, fixed, tolerance) for call in forms]
    running = _plausible([one for one in comparisons if one.runs(probe)])
    if not running:
        actual = comparisons[0].actual(probe)
        message = f"{_called(function)} gave no answer of the right shape, in any usual form"
        cause = actual if isinstance(actual, Exception) else None
        raise AssertionError("\n".join([message, *_table(comparisons[0], probe)])) from cause
    if not any(all(map(one.agrees, drawn)) for one in running):
        heading = f"{_called(function)} does not match {name} (verified by {verified.claim})"
        raise AssertionError("\n".join([heading, *_diagnosis(running, drawn), f"seed: {seed}"]))


def _formula_name(typed: str) -> str:
    name = typed.strip().lower().replace("λ", "lambda").replace("-", "_").replace(" ", "_")
    name = ALIASES.get(name, name)
    if name not in FORMULAS:
        hint = nearest(name, FORMULAS, most=1) or "."
        raise InputError(f"unknown formula {typed!r}{hint} The formulas are {', '.join(FORMULAS)}")
    return name


def _called(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", "the function")


def _shapes(formula: Formula) -> tuple[str, ...]:
    if formula.cases is not Rollout:
        return ("(T,)",)
    if formula.stepwise:
        return ("(T,)", ONE_STEP, "(T, 1)")
    return ("(T,)", "(T, 1)", "(1, T)", FIRST_STEP)


def _plausible(running: list[Comparison]) -> list[Comparison]:
    """Drop the forms in which a slip could hide.

    A function of `rewards` that takes a batch must be right on a batch, although a maximum over
    the whole batch is right one step at a time.
    """
    flat = [one for one in running if one.call.shape == "(T,)"]
    if flat and "rewards" in flat[0].call.roles:
        return [one for one in running if one.call.shape != ONE_STEP]
    return running


def _diagnosis(running: list[Comparison], drawn: list[Case]) -> list[str]:
    """The smallest failing case, in the form of call that the usual slips explain best."""
    explained = ((one, one.slips(drawn, count)) for count in (1, 2) for one in running[:8])
    comparison, slips = next((pair for pair in explained if pair[1]), (running[0], ()))
    case = comparison.shrunk(next(case for case in drawn if not comparison.agrees(case)))
    likely = [f"likely slip: {slip}" for slip in slips] or ["none of the usual slips explains it"]
    return [*likely, "smallest input:", *_table(comparison, case)]


def _table(comparison: Comparison, case: Case) -> list[str]:
    actual = comparison.actual(case)
    given = comparison.call.arguments(comparison.shown(case))
    rows = [(name, _printed(value)) for name, value in given.items()]
    rows.append(("expected", _printed(comparison.expected(case))))
    rows.append(
        ("raised", repr(actual)) if isinstance(actual, Exception) else ("got", _printed(actual))
    )
    width = max(len(name) for name, _ in rows)
    return [f"  {name:<{width}}  {value}" for name, value in rows]


def _printed(value: Any) -> str:
    array = np.asarray(value)
    if array.ndim:
        return f"[{', '.join(map(_printed, array))}]"
    return str(array) if array.dtype == bool else f"{array + 0.0:.6g}"
