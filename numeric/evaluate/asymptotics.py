"""Compile statements about limits: convergence, O(·), o(·) and "for all small enough steps".

Floats compare a few late times or small steps, which is enough to test. Exact arithmetic takes an
infinitesimal step, which is enough to refute.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.definitions import BigO, ForSmall, LittleO, Tends
from derive.notation import Family as Unknown
from derive.sorts import Variable, domain_of
from derive.symbols import t, theta
from derive.terms import Definition, Term

from .axes import Axis, Time, Unsupported, axis, fresh_axis, fresh_name
from .closed_form import closed_form
from .families import Family, Scope, Table, Value, uses
from .floats import Array
from .germs import EPSILON
from .graph import (
    ONE,
    UNKNOWN,
    Node,
    add,
    conjunction,
    constant,
    disjunction,
    div,
    make,
    mul,
    open_node,
    reduced,
    sub,
    whole_power,
)
from .limits import LIMIT_ENTRIES
from .machine import Run, footprint
from .temporal import sum_from

if TYPE_CHECKING:
    from .compiler import Compiler

EARLY, LATE, WINDOW = 8, 20, 4
STEPS = (Fraction(1, 100), Fraction(1, 1000), Fraction(1, 10000))
DIRECTIONS = 2
_EPSILON = make("table", data=((), EPSILON))
_NOISE = Fraction(1, 10**10)


def _unless_exact(rough: Node, exact: Callable[[], Node]) -> Node:
    """One statement for floats, and another, compiled only if it is needed, for exact runs."""

    @cache
    def compiled() -> Node:
        try:
            return exact()
        except Unsupported:
            return UNKNOWN

    def choose(run: Run, node: Node) -> Array:
        if not run.arithmetic.exact:
            return run[rough]
        fits = set(compiled().axes) <= set(node.axes)
        fits = fits and footprint([compiled()])(run.sizes) <= LIMIT_ENTRIES
        truth = run.along(compiled() if fits else UNKNOWN, node.axes)
        if run.arithmetic.rigorous or not np.isnan(truth).any():
            return truth
        return np.where(np.isnan(truth), run[rough], truth)

    return make("limit", rough, data=choose)


def _at_most(x: Node, factor: Fraction | int, y: Node) -> Node:
    return make("le", x, mul(constant(factor), y))


def _seems(holds: Node, fails: Node) -> Node:
    """True if the first holds, else false if the second does, else unknown."""
    return disjunction([holds, conjunction([make("not", fails), UNKNOWN])])


def _tends(
    compiler: Compiler, scope: Scope, parameters: Sequence[Variable], sequence: Family, limit: Node
) -> Node:
    def error(time: Time) -> Node:
        return sub(compiler.as_node(sequence(compiler, [time])), limit)

    def largest(first: int) -> Node:
        errors = (make("abs", closed_form(error(Time(first + n)))) for n in range(WINDOW))
        return reduce(lambda x, y: make("larger", x, y), errors)

    def exactly() -> Node:
        """A sequence with a closed form tends to 0 just if its square does so on average."""
        symbol = fresh_name("t.", uses([sequence, limit]))
        weight = open_node("power", sub(ONE, mul(_EPSILON, _EPSILON)), times=[Time.of(symbol)])
        body = mul(weight, whole_power(error(Time.of(symbol)), 2))
        return make("le", mul(_EPSILON, closed_form(open_node("series", body, binds=symbol))), ONE)

    early, late = largest(EARLY), largest(LATE)
    shrinks = disjunction([_at_most(late, Fraction(1, 2), early), _at_most(late, 10 * _NOISE, ONE)])
    stays = _at_most(early, Fraction(1_000_001, 1_000_000), late)
    return _unless_exact(_seems(shrinks, stays), exactly)


def _directions(shape: tuple[int, ...]) -> Any:
    """Fixed directions, with no two entries alike."""
    places = np.arange(1, np.prod(shape, dtype=int) + 1).reshape(shape)
    return places * 7 % 11 * Fraction(1, 6) - Fraction(3, 4)


def _order(strict: bool) -> Callable[..., Node]:
    def compile_order(
        compiler: Compiler,
        scope: Scope,
        parameters: Sequence[Variable],
        error: Family,
        bound: Family,
    ) -> Node:
        domain = domain_of(domain_of(parameters[0].sort)[0])
        own: tuple[Axis, ...] = tuple(axis(scope.over(s), f"in{n}") for n, s in enumerate(domain))
        which = fresh_axis(DIRECTIONS, uses([error, bound]))
        directions = make("table", data=((which, *own), _directions))

        def sizes(length: Node) -> list[Node]:
            step: Value = Table(mul(length, directions), own) if own else mul(length, directions)
            values = (compiler.as_node(f(compiler, [step])) for f in (error, bound))
            return [make("abs", closed_form(value)) for value in values]

        def exactly() -> Node:
            """Along some directions, with the step ε². A failure there is a failure."""
            size, allowed = sizes(mul(_EPSILON, _EPSILON))
            allowed = mul(allowed, constant(_NOISE**3)) if strict else div(allowed, _EPSILON)
            return make("sampled", reduced("all", make("le", size, allowed), [which]))

        (far, far_bound), (near, near_bound) = (sizes(constant(step)) for step in STEPS[:2])
        factor = Fraction(1, 3) if strict else 3
        allowed = add(
            mul(constant(factor), mul(far, div(near_bound, add(far_bound, constant(_NOISE**5))))),
            constant(_NOISE),
        )
        rough = disjunction([make("le", near, allowed), _at_most(near, _NOISE, ONE)])
        return _unless_exact(reduced("all", rough, [which]), exactly)

    return compile_order


def _for_small(
    compiler: Compiler, scope: Scope, parameters: Sequence[Variable], holds: Family
) -> Node:
    rough = disjunction(holds(compiler, [constant(step / 10)]) for step in STEPS[1:])
    return _unless_exact(rough, lambda: holds(compiler, [_EPSILON]))


def estimates(compiler: Compiler, term: Term, scope: Scope) -> Node:
    """By the law of large numbers, the ratio of the two means, each summed over all times."""
    *means, limit = term.args
    samples, weights = (closed_form(sum_from(compiler, f, Time(0), scope)) for f in means)
    return make("eq", div(samples, weights), compiler(limit, scope))


_h = Unknown("h")
DEFINED: dict[Definition, Callable[..., Node]] = {
    Tends(_h, t, _h).data: _tends,
    BigO(_h, _h, _h).data: _order(strict=False),
    BigO(_h, _h, theta).data: _order(strict=False),
    LittleO(_h, _h, theta).data: _order(strict=True),
    ForSmall(_h, _h > 0).data: _for_small,
}
