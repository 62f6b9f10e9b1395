"""Laws of trajectories: means over them, and their densities p(τ)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...symbols import Actions, Outcomes, States, action, state
from ...terms import Term, lam, var, variable_of
from ..errors import Misfit, Unreadable
from ..syntax.tree import Group, Node, Quotient, Row, Symbol, factors, is_named, items, symbols
from . import binders, expressions, indices, model, policies, unknowns
from .arrays import Array, dummies, summed
from .letters import PI, among, tags, word
from .scope import Scope
from .uses import Use

if TYPE_CHECKING:
    from .expressions import Factors

TAU = Symbol(r"\tau")


@dataclass(frozen=True)
class Law:
    """Follow a policy from some time on. `first` is a distribution, s, or s and a."""

    policy: Term
    when: Term
    first: tuple[Term, ...]

    def mean(self, scope: Scope, body: Callable[[Scope], Array]) -> Array:
        if scope.attempt.facts.get("paths are outcomes"):
            raise Misfit("a trajectory is used both as a whole and step by step")
        bound = [variable_of(path).fresh(scope.taken()) for path in (state, action)]
        inner = replace(scope, paths=(var(bound[0]), var(bound[1])), entries={}, origin=self.when)
        rest = (self.policy, model.transitions(scope), self.when, *self.first)
        return body(inner).map(lambda entry: Term("expect", (lam(bound, entry), *rest)))


def from_start(policy: Node | None, scope: Scope) -> Law:
    return Law(policies.policy(policy, scope), model.origin(scope), (model.start(scope),))


def is_density(node: Node) -> bool:
    """Whether a node is p(τ), π_θ(τ) or P(τ | θ)."""
    match node:
        case Row((Symbol() as head, Group("(", inner))):
            letter = among(head, "probabilities") or is_named(head, PI.name, "q", r"\rho")
            return letter and items(inner)[0] == TAU
    return False


def policy_in(law: Node, scope: Scope) -> Node | None:
    """The policy, or the parameter, that a law such as p_θ(τ) names."""
    found: list[Node] = []

    def visit(node: Node) -> None:
        kinds = indices.kinds(node, scope)
        if "parameter" in kinds or (kinds == ("policy",)) or node == Symbol("b"):
            found.append(node)
        else:
            for child in node.children():
                visit(child)

    if (
        isinstance(law, Row)
        and is_named(law.factors[0], PI.name)
        and isinstance(law.factors[1], Group)
    ):
        named = [
            n for n in items(law.factors[1].inner) if indices.kinds(n, scope) == ("parameter",)
        ]
        return (named or law.factors)[0]
    visit(law)
    strange = (s for s in symbols(law) if s.accent and not is_named(s, PI.name, r"\theta"))
    head = factors(law)[0]
    unnamed = not found and not among(head, "probabilities")
    if unnamed or any(strange) or len(set(found)) > 1 or is_named(head, "q"):
        raise Unreadable(f"the law {law} of a trajectory is not understood")
    return found[0] if found else None


def weight(law: Node, outcome: Term, scope: Scope) -> Term:
    """The chance of a trajectory, where trajectories are just finitely many outcomes."""
    head = factors(law)[0]
    try:
        named = policy_in(law, scope) or policies.implied(scope)
    except Unreadable:
        if not isinstance(head, Symbol) or scope.varying:
            raise
        return policies.smooth(head, (Outcomes,), scope, "distribution")(outcome)
    if isinstance(named, Symbol) and named.name == PI.name:
        if str(named) in scope.names:
            raise Unreadable("a law of trajectories cannot vary here")
        inside = [tag for tag in tags(named) if indices.kinds(tag, scope) == ("parameter",)]
        short = named == PI and scope.attempt.fact("differentiated")
        named = inside[0] if inside else Symbol(r"\theta") if short else named
    return policies.smooth(Symbol("p", subs=(named,)), (Outcomes,), scope, "distribution")(outcome)


def objective(policy: Node | None, scope: Scope) -> Term:
    """J, where trajectories are outcomes and the chain has one return R(τ)."""
    rows = (node for node in scope.setting.nodes if isinstance(node, Row))
    pairs = (pair for node in rows for pair in zip(node.factors, node.factors[1:], strict=False))
    returns = {head for head, group in pairs if word(group) == r"(\tau)" and is_named(head, *"RrG")}
    if len(returns) != 1 or not isinstance(head := returns.pop(), Symbol):
        raise Misfit("the return that J averages is not known")
    (outcome,) = dummies([Outcomes], *scope.values())
    law = Symbol("p", subs=(policy,) if policy else ())
    return summed([outcome], weight(law, outcome, scope) * unknowns.table(head, scope, [outcome]))


def over_steps(name: str, entry: Callable[[Term, Scope], Term], scope: Scope) -> Array:
    """A sum or a product over the steps of a trajectory."""
    low, high = model.horizon(scope, assumed=True)
    t = scope.fresh("t", low.sort)
    inner = replace(scope.bind("#t", t), lows={**scope.lows, t: low})
    return binders.ranged(name, t, Array(entry(t, inner)), low, high, scope)


def _choice(law: Node, scope: Scope) -> Callable[[Term, Scope], Term]:
    table = policies.policy(policy_in(law, scope), scope)
    return lambda t, inner: table(indices.entry(States, t, inner), indices.entry(Actions, t, inner))


def density(use: Use, scope: Scope) -> Array | None:
    if use.group is None or not is_density(law := Row((use.symbol, replace(use.group, sups=())))):
        return None
    if scope.attempt.facts.get("paths are outcomes"):
        return Array(weight(law, indices.index(TAU, scope, "path"), scope))
    low, _high = model.horizon(scope, assumed=True)
    choice, moves = _choice(law, scope), model.transitions(scope)
    scope.attempt.doubt(f"which is the last factor of {law} is not known")

    def step(t: Term, inner: Scope) -> Term:
        places = ((States, t), (Actions, t), (States, t + 1))
        return choice(t, inner) * moves(*(indices.entry(sort, at, inner) for sort, at in places))

    first = model.start(scope)(indices.entry(States, low, scope))
    return Array(first * over_steps(r"\prod", step, scope).term)


def ratio(quotient: Quotient, scope: Scope) -> Array | None:
    """In a ratio of two laws, all but the policies cancels."""
    both = is_density(quotient.above) and is_density(quotient.below)
    if not both or scope.attempt.facts.get("paths are outcomes"):
        return None
    above, below = (_choice(law, scope) for law in (quotient.above, quotient.below))

    def step(t: Term, inner: Scope) -> Term:
        return expressions.divided(Array(above(t, inner)), Array(below(t, inner)), inner).term

    return over_steps(r"\prod", step, scope)


def score(parts: Factors, scope: Scope) -> Array | None:
    """The part of log p(τ) that a gradient sees."""
    if not scope.varying or scope.attempt.facts.get("paths are outcomes"):
        return None
    if len(parts) < 2 or not is_density(law := Row(tuple(parts[:2]))):
        return None
    choice = _choice(law, scope)
    return over_steps(r"\sum", lambda t, inner: Term("log", (choice(t, inner),)), scope)


def integral(body: Factors, scope: Scope) -> Array:
    """∫ p(τ) f(τ) dτ is a mean, and so is ∫ ∇p(τ) f(τ) dτ, of ∇log p(τ) f(τ)."""
    for at in range(len(body) - 1):
        law = Row(tuple(body[at : at + 2]))
        if is_density(law) and not (at and is_named(body[at - 1], r"\log", "/")):
            derived = at > 0 and is_named(body[at - 1], r"\nabla")
            kept = (Symbol(r"\log"), *law.factors) if derived else ()
            rest = (*body[:at], *kept, *body[at + 2 :])
            if not rest:
                break
            drawn = from_start(policy_in(law, scope), scope)
            return drawn.mean(scope, lambda inner, rest=rest: expressions.product(rest, inner))  # type: ignore[misc]
    raise Unreadable("a sum over trajectories needs their probability as a factor")
