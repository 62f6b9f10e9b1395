"""Sums written with dots. The last two terms before the dots give the general one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from operator import mul

from ...sorts import REAL, TIME
from ...terms import Term, alpha, lift, subterms, var
from ..errors import Unreadable
from . import relations, times
from .arrays import Array, factors_of, family
from .scope import Scope

Signed = tuple[str, Array]


class _Differs(Exception):
    """Two terms differ in more than their times and exponents."""


def filled(terms: Sequence[tuple[str, Array | None]], scope: Scope) -> list[Signed]:
    """The terms of a sum, with the run that the dots continue as one of them."""
    gaps = [n for n, (_, term) in enumerate(terms) if term is None]
    known = [(sign, term) for sign, term in terms if term is not None]
    if not gaps:
        return known
    before, after = known[: gaps[0]], known[gaps[0] :]
    if len(gaps) > 1 or not before:
        raise Unreadable("the pattern of a sum with dots is not understood")
    k = _unused(scope.fresh("k", TIME), *(term.term for _, term in known))
    written = [term.number() for _, term in before]
    if len(written) > 1 and not _is_alike(*written[-2:]):
        written[-2:] = [_rolled(term, k) for term in written[-2:]]
    final = after[0][1].number() if after else None
    try:
        if len(written) < 2:
            raise _Differs
        count = 2
        steps = _steps(written[-2], written[-1])
        if any(times.constant(step) is None for step in steps):
            raise _Differs
    except _Differs:
        count, steps = 1, _unit_steps(written[-1], final)
    while count < len(written) and _gap(written[-count - 1], written[-count], steps) is lift(1):
        count += 1
    if len({sign for sign, _ in before[-count:]}) > 1 or not any(map(times.form, steps)):
        raise Unreadable("the pattern of a sum with dots is not understood")
    general = family([k], _moved(written[-count], written[-1], steps, k))
    last = None if final is None else _gap(written[-count], final, steps)
    if last is not None:
        after = after[1:]
    elif final is not None and (power := _next_power(written[-count], final)) is not None:
        last = times.tidy(power - 1)  # As in r_t + γ r_{t+1} + … + γ^n V(s_{t+n}).
    if last is None:
        if after:
            scope.attempt.doubt("where a sum with dots ends is not written")
        total = Term("series", (general, lift(0)))
    else:
        relations.require_ordered(lift(0), last, scope)
        total = Term("partial_sum", (general, lift(0), last))
    return [*before[:-count], (before[-1][0], Array(total)), *after]


def _unused(index: Term, *terms: Term) -> Term:
    """A copy of an index that the terms neither use nor bind, since it is put inside their sums."""
    nodes = [node for term in terms for node in subterms(term)]
    bound = (variable for node in nodes if node.op == "lam" for variable in node.data)
    return var(index.data.fresh(frozenset(bound).union(*(term.free for term in terms))))


def _is_alike(first: Term, second: Term) -> bool:
    try:
        return all(times.constant(step) is not None for step in _steps(first, second))
    except _Differs:
        return False


def _rolled(term: Term, k: Term) -> Term:
    """A product, with each factor such as x_t + γ x_{t+1} as a sum, so that it can grow."""
    j, found = _unused(k, k, term), []
    for factor in factors_of(term):
        run: list[Term] = []
        rest = factor
        # x_t may be a sum itself, so the first term is whatever looks like the second.
        while rest.op == "add" and not (run and _is_alike(rest, run[0])):
            run.insert(0, rest.args[1])
            rest = rest.args[0]
        run.insert(0, rest)
        if len(run) > 1 and _is_alike(*run[-2:]):
            steps = _steps(run[-2], run[-1])
            if all(_gap(x, y, steps) is lift(1) for x, y in pairwise(run)):
                general = family([j], _moved(run[0], run[-1], steps, j))
                factor = Term("partial_sum", (general, lift(0), lift(len(run) - 1)))
        found.append(factor)
    return reduce(mul, found)


def _factors(term: Term) -> Iterator[Term]:
    """The factors of a product, with x/y as x and 1/y."""
    for factor in factors_of(term):
        if factor.op == "div" and factor.args[0] is not lift(1):
            yield from (*_factors(factor.args[0]), 1 / factor.args[1])
        else:
            yield factor


def _parts(term: Term) -> tuple[dict[Term, Term], list[Term]]:
    """The exponent of each number such as γ in a product, and its other factors."""
    powers: dict[Term, Term] = {}
    others = []
    for factor in _factors(term):
        base, exponent = factor.args if factor.op == "pow" else (factor, lift(1))
        bases = factors_of(base)
        if exponent.sort == TIME and all(
            b.op == "var" and b.sort == REAL and not b.args for b in bases
        ):
            for each in bases:
                powers[each] = times.tidy(powers.get(each, lift(0)) + exponent)
        elif factor is not lift(1):
            others.append(factor)
    return powers, others


def _slots(term: Term, bases: Sequence[Term]) -> tuple[list[Term], Term]:
    """A term's exponents and times, and its shape with 0 in place of each time."""
    powers, others = _parts(term)
    found = [powers.get(base, lift(0)) for base in bases]

    def blank(node: Term) -> Term:
        if node.sort == TIME:
            found.append(node)
            return lift(0)
        return Term(node.op, tuple(map(blank, node.args)), node.data)

    return found, blank(reduce(mul, others)) if others else lift(1) / lift(1)


def _bases(*terms: Term) -> list[Term]:
    return sorted({base for term in terms for base in _parts(term)[0]}, key=repr)


class _Steps(list[Term]):
    """How much each exponent and time grows from one term to the next."""

    bases: list[Term]


def _steps(first: Term, second: Term, bases: list[Term] | None = None) -> _Steps:
    bases = _bases(first, second) if bases is None else bases
    (ours, shape), (theirs, other) = _slots(first, bases), _slots(second, bases)
    if alpha(shape) is not alpha(other) or not set(_bases(first, second)) <= set(bases):
        raise _Differs
    found = _Steps(times.tidy(y - x) for x, y in zip(ours, theirs, strict=True))
    found.bases = bases
    return found


def _unit_steps(first: Term, final: Term | None) -> _Steps:
    """With one term on each side of the dots, all that grows does so by 1 at a time."""
    try:
        if final is None:
            raise _Differs
        found = _steps(first, final)
    except _Differs:
        raise Unreadable("the pattern of a sum with dots is not understood") from None
    found[:] = [lift(int(bool(times.form(step)))) for step in found]
    if _gap(first, final, found) is None:
        raise Unreadable("the pattern of a sum with dots is not understood")
    return found


def _gap(first: Term, second: Term, steps: _Steps) -> Term | None:
    """How many steps lead from one term to another, if any number does."""
    try:
        found = _steps(first, second, steps.bases)
    except _Differs:
        return None
    pairs = list(zip(found, steps, strict=True))
    gap = next((total for total, step in pairs if step is lift(1)), None)
    if gap is None or any(
        total is not times.tidy(lift(times.constant(s)) * gap) for total, s in pairs
    ):
        return None
    return gap


def _next_power(first: Term, final: Term) -> Term | None:
    """How much further γ's exponent is in a last term of another shape, if that is symbolic."""
    (ours, _), (theirs, _) = _parts(first), _parts(final)
    gaps = [times.tidy(power - ours.get(base, lift(0))) for base, power in theirs.items()]
    return next((gap for gap in gaps if times.constant(gap) is None), None)


def _moved(first: Term, model: Term, steps: _Steps, k: Term) -> Term:
    """The term k steps after the first."""
    starts, _ = _slots(first, steps.bases)
    grown = iter(
        [times.tidy(x + lift(times.constant(s)) * k) for x, s in zip(starts, steps, strict=True)]
    )
    powers = [(base, next(grown)) for base in steps.bases]

    def fill(node: Term) -> Term:
        return (
            next(grown)
            if node.sort == TIME
            else Term(node.op, tuple(map(fill, node.args)), node.data)
        )

    others = _parts(model)[1]
    found = [base if power is lift(1) else base**power for base, power in powers]
    return reduce(mul, [*found, *([fill(reduce(mul, others))] if others else [])])
