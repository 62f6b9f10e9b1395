"""Compile suprema and infima.

One is exact over finitely many values, and over policies if a deterministic policy must attain
it. Otherwise the best of some trials is a one-sided bound, which can refute on that side only.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import product
from typing import TYPE_CHECKING, Any

from derive.definitions import J, Q, V
from derive.notation import Is
from derive.sorts import REAL, IndexSet, Variable, domain_of, value_sort
from derive.terms import Term, alpha, head_of, var

from .axes import Time, Unsupported, axis, fresh_name
from .derivatives import degree, differentiate, nudge
from .equations import solve
from .families import Scope, Table, Value, nudged
from .graph import (
    ONE,
    TRUE,
    ZERO,
    Node,
    constant,
    delta,
    div,
    dot,
    index,
    make,
    mul,
    reduced,
    renamed,
    sub,
)
from .monomials import Monomial, expand
from .trials import Trial, all_values, as_value, maps, own_axes, some_values

if TYPE_CHECKING:
    from .compiler import Compiler

_RETURNS = frozenset(quantity.definition for quantity in (V, Q, J))


def extremum(compiler: Compiler, term: Term, scope: Scope) -> Node:
    condition, objective = term.args
    taken, sign = scope.taken(term), ONE if term.op == "sup" else constant(-1)
    if len(objective.data) == 1 and _is_attained_at_a_vertex(compiler, term, scope):
        trial = _vertices(objective.data[0], scope, taken)
        body = compiler(objective.args[0], scope.binding(objective.data, [trial.value]))
        return reduced("max" if term.op == "sup" else "min", body, trial.axes)
    options, exact = [], True
    for variable in objective.data:
        everything = all_values(variable, scope, taken)
        exact = exact and everything is not None
        options.append(
            [everything] if everything else [*_promising(compiler, variable, term, scope, taken)]
        )
        taken = taken.union(*(trial.axes for trial in options[-1]))
    best = []
    for chosen in product(*options):
        values, axes = [t.value for t in chosen], [a for t in chosen for a in t.axes]
        value = mul(sign, compiler(objective.args[0], scope.binding(objective.data, values)))
        allowed = (
            TRUE
            if chosen[0].is_allowed
            else compiler(condition.args[0], scope.binding(condition.data, values))
        )
        best.append(reduced("max", make("allowed", value, allowed, data=exact), axes))
    result = mul(sign, reduce(lambda x, y: make("larger", x, y), best))
    return result if exact else make("approximate", result, data=term.op)


def at_most(x: Node, y: Node) -> Node | None:
    """What x ≤ y implies about the trials, if x is a supremum or y an infimum that is not exact."""
    low, high = (
        side.args[0] if side.op == "approximate" and side.data == op else side
        for side, op in ((x, "sup"), (y, "inf"))
    )
    return None if (low, high) == (x, y) else make("sampled", make("le", low, high))


def _vertices(variable: Variable, scope: Scope, taken: frozenset[str]) -> Trial:
    """Every table whose rows are point masses."""
    axes = own_axes(variable, scope)
    table, which = maps(axes[:-1], str(axes[-1].over), taken)
    return Trial(Table(delta(index(axes[-1]), table), axes), (which,), True)


def _is_over_distributions(condition: Term) -> bool:
    variable = condition.data[0]
    domain = domain_of(variable.sort)
    finite = bool(domain) and all(isinstance(sort, IndexSet) for sort in domain)
    if not finite or value_sort(variable.sort) != REAL:
        return False
    return alpha(condition.args[0]) is alpha(Is("distribution", var(variable)))


def _is_attained_at_a_vertex(compiler: Compiler, term: Term, scope: Scope) -> bool:
    """Whether the objective is linear in the policy, or in its discounted returns in one MDP.

    Such a sum of returns is a ratio of two linear functions of any one row of the policy. So it is
    monotone along each line in that row, and some end of the line is at least as good.
    """
    condition, objective = term.args
    variable, body = objective.data[0], objective.args[0]
    if not _is_over_distributions(condition):
        return False
    is_return = body.op == "defined" and body.data in _RETURNS and head_of(body.args[0]) == variable
    if is_return and all(variable not in arg.free for arg in body.args[1:]):
        return True
    axes, probe = own_axes(variable, scope), fresh_name("probe.", scope.taken(term))
    policy = Table(nudge(make("table", data=(axes, None)), ONE, probe), axes)
    scope = scope.binding([variable], [policy])
    if degree(compiler(body, scope), probe) <= 1:
        return True
    with suppress(Unsupported):
        parts = expand(compiler.leaving_open().node(body, scope))
        laws = {_discounted_law(part, policy, probe) for part in parts} - {()}
        return len(laws) == 1 and None not in laws
    return False


def _discounted_law(part: Monomial, policy: Table, probe: str) -> tuple[Any, ...] | None:
    """The discount and the transitions, if a product is Σ γᵗ E[f(step t)] under the policy.

    It is () if the product does not depend on the policy, and None if it does in another way.
    """
    others = [*part.factors, *(p.base for p in part.powers), *(s.weight for s in part.spans)]
    others += [table for chain in part.chains for table in chain[3:] if isinstance(table, Node)]
    if any(probe in table.probes for table in others):
        return None
    if not any(probe in chain.policy.probes for chain in part.chains):
        return ()
    if (
        len(part.chains) != 1
        or len(part.gaps) != 1
        or part.spans
        or part.constraints
        or part.probes
    ):
        return None
    (chain,), now = part.chains, Time.of(part.gaps[0])
    places = {(a.chain, a.time, a.is_action) for table in others for a in table.axes if a.chain}
    one_step = {(chain.name, *place) for place in ((now, False), (now, True), (now.plus(1), False))}
    discounts = [power for power in part.powers if power.time.terms]
    shared = [chain.transition, *(power.base for power in discounts)]
    if (
        chain.policy is not renamed(policy.node, dict(zip(policy.axes, chain.step, strict=False)))
        or not places <= one_step
        or any(power.ends or power.time.terms != now.terms for power in discounts)
        or any(a in part.summed or a.chain for table in shared for a in table.axes)
    ):
        return None
    return tuple(shared)


def _promising(
    compiler: Compiler, variable: Variable, term: Term, scope: Scope, taken: frozenset[str]
) -> Iterator[Trial]:
    """Values at which a supremum may be attained."""
    condition, objective = term.args
    yield from some_values(compiler, variable, scope, taken, term.free)
    if len(objective.data) > 1 or value_sort(variable.sort) != REAL:
        return
    own, outer = own_axes(variable, scope), fresh_name("probe.", taken)
    overs, inner = [str(each.over) for each in own], fresh_name("probe.", taken | {outer})
    twins = tuple(axis(over, f"{inner}.twin{n}") for n, over in enumerate(overs))

    def gradient(function: Callable[[Value], Node], point: Value) -> Node:
        moved, axes = nudged(point, inner, overs)
        return renamed(differentiate(function(moved), inner), dict(zip(axes, twins, strict=True)))

    def gain(point: Value) -> Node:
        return compiler(objective.args[0], scope.binding([variable], [point]))

    def solution(slope: Callable[[Value], Node]) -> Iterator[Value]:
        def vanishes(point: Value) -> Node:
            return reduced("all", make("eq", slope(point), ZERO), twins)

        if found := solve(compiler, vanishes, as_value(ONE, own), overs, outer):
            yield found.value

    with suppress(Unsupported):
        if _is_over_distributions(condition):
            yield _vertices(variable, scope, taken)
            # This is the best distribution if the objective is linear but for an entropy or a KL.
            slope = gradient(gain, Table(nudge(ONE, ONE, outer), own))
            weights = make(
                "exp",
                div(gradient(gain, Table(ONE, own)), make("neg", differentiate(slope, outer))),
            )
            best = div(weights, reduced("sum", weights, twins[-1:]))
            yield Trial(Table(renamed(best, dict(zip(twins, own, strict=True))), own), (), True)
            return
        yield from map(Trial, solution(lambda point: gradient(gain, point)))
        limit = condition.args[0]
        if limit.op in ("le", "ge") and own:
            # This is the best point if the objective is linear, and the constraint an ellipsoid.
            small, large = limit.args if limit.op == "le" else limit.args[::-1]

            def excess(point: Value) -> Node:
                inside = scope.binding(condition.data, [point])
                return sub(compiler(small, inside), compiler(large, inside))

            origin = Table(ZERO, own)
            for found in solution(lambda x: sub(gradient(excess, x), gradient(gain, origin))):
                assert isinstance(found, Table)
                scale = make("sqrt", div(excess(origin), sub(excess(origin), excess(found))))
                for signed in (scale, make("neg", scale)):
                    yield Trial(Table(dot(signed, found.node), found.axes))
