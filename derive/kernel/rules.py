"""The rules of inference, and the check of a certificate against a claim."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, final
from weakref import WeakKeyDictionary

from ..claim import Claim
from ..sorts import (
    PROP,
    TIME,
    ClaimError,
    IndexSet,
    Sets,
    Variable,
    fits,
    is_index,
    resort,
    value_sort,
)
from ..terms import (
    Term,
    alpha,
    forall,
    fresh_copies,
    in_order,
    is_natural,
    lam,
    substitute,
    unfold,
    var,
)
from .atoms import KernelError
from .axioms import AXIOMS, CLASSICAL
from .calculus import smoothness
from .defined import required
from .extended import stands_for_infinity
from .logic import all_of, implies, plain
from .normal import normal
from .polynomial import Poly, add, multiply, product_of, scale, sum_over


@final
@dataclass(frozen=True, eq=False)
class Step:
    """A rule's name and its arguments, among them the steps it builds on. Anyone may make one."""

    rule: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Sequent:
    """What a step shows: the conclusion holds whenever the hypotheses do."""

    conclusion: Term
    hypotheses: frozenset[Term]
    assumes: frozenset[str] = frozenset()

    @property
    def fixed(self) -> set[Variable]:
        """The variables that the hypotheses say something about."""
        return set().union(*(hypothesis.free for hypothesis in self.hypotheses))


_RULES: dict[str, Callable[..., Sequent]] = {}
_CONCLUDED: WeakKeyDictionary[Step, Sequent] = WeakKeyDictionary()


def conclude(step: Step) -> Sequent:
    """What a step shows, or a `KernelError` that names the rule and the condition it breaks."""
    _require(type(step) is Step and step.rule in _RULES, "not a step")
    if step not in _CONCLUDED:
        try:
            _CONCLUDED[step] = _RULES[step.rule](*step.arguments)
        except (ClaimError, TypeError, ValueError, LookupError, AttributeError) as error:
            raise KernelError(f"{step.rule}: malformed arguments: {error}") from error
    return _CONCLUDED[step]


def goal_of(claim: Claim) -> Term:
    """What a certificate must conclude: that the statement holds, and that it is defined."""
    return plain(Term("and", (claim.statement, *required(claim.statement))))


def check(claim: Claim, certificate: Step) -> frozenset[str]:
    """Accept a certificate for a claim, and return the classical theorems that it assumes."""
    proved = conclude(certificate)
    _require(_same(proved.conclusion, goal_of(claim)), "it proves this instead", proved.conclusion)
    extra = proved.hypotheses - set(map(key, claim.hypotheses))
    _require(not extra, "it assumes more than the claim does", *extra)
    used = [h for h in claim.hypotheses if key(h) in proved.hypotheses]
    unsafe = [h for h in used if not stands_for_infinity(h, False)]
    _require(not unsafe, "a hypothesis may compare infinities; make it a premise", *unsafe)
    return proved.assumes


def key(statement: Term) -> Term:
    """The form in which statements are compared and hypotheses kept."""
    _require(statement.sort == PROP, "not a statement", statement)
    return alpha(plain(statement))


def difference(relation: Term) -> Term:
    """What a relation in plain form says is 0, at least 0, or above 0."""
    _require(relation.op in ("eq", "le", "lt"), f"{relation.op} is not =, ≤ or <")
    left, right = relation.args
    return Term("indicator", (relation,)) - 1 if isinstance(left.sort, IndexSet) else right - left


def _require(condition: bool, message: str, *culprits: Term) -> None:
    if not condition:
        raise KernelError(": ".join([message, *sorted(map(str, culprits))]))


def _same(first: Term, second: Term) -> bool:
    return key(first) is key(second)


def _rule(function: Callable[..., Sequent]) -> Callable[..., Sequent]:
    _RULES[function.__name__.lstrip("_")] = function
    return function


def _from(conclusion: Term, *premises: Sequent, needs: Iterable[Term] = ()) -> Sequent:
    _require(conclusion.sort == PROP, "not a statement", conclusion)
    hypotheses = frozenset(map(key, needs)).union(*(p.hypotheses for p in premises))
    return Sequent(plain(conclusion), hypotheses, frozenset().union(*(p.assumes for p in premises)))


def _shaped(step: Step, op: str) -> Sequent:
    premise = conclude(step)
    _require(premise.conclusion.op == op, f"expected a step that concludes `{op}`")
    return premise


def _without(step: Step, hypothesis: Term) -> Sequent:
    premise = conclude(step)
    return Sequent(premise.conclusion, premise.hypotheses - {key(hypothesis)}, premise.assumes)


def _values(variables: Iterable[Variable], values: Sequence[Term], sets: Sets) -> Sequence[Term]:
    """The values, once each is seen to be one that its variable can take."""
    for variable, value in zip(variables, values, strict=True):
        entry = value.args[0] if value.op == "lam" else value
        whole = is_natural(entry) and (entry is value or (entry.op == "var" and bool(entry.args)))
        fitting = fits(value.sort, resort(variable.sort, sets))
        if not fitting or (value_sort(variable.sort) == TIME and not whole):
            raise KernelError(f"{value} is not a value of {variable}")
    return values


@_rule
def _assume(statement: Term) -> Sequent:
    return _from(statement, needs=[statement])


@_rule
def _axiom(name: str) -> Sequent:
    if name in CLASSICAL:
        return Sequent(plain(CLASSICAL[name]), frozenset(), frozenset([name]))
    return _from(AXIOMS[name])


@_rule
def _instantiate(step: Step, pairs: tuple[tuple[Variable, Term], ...], set_pairs: Any) -> Sequent:
    """Replace variables and finite sets throughout, in the hypotheses too."""
    premise, values, sets = conclude(step), dict(pairs), dict(set_pairs)
    _require(all(type(s) is IndexSet for s in (*sets, *sets.values())), "instantiate: not a set")
    _values(values, list(values.values()), sets)
    hypotheses = frozenset(key(substitute(h, values, sets)) for h in premise.hypotheses)
    return Sequent(plain(substitute(premise.conclusion, values, sets)), hypotheses, premise.assumes)


@_rule
def _generalise(step: Step, variables: tuple[Variable, ...]) -> Sequent:
    premise = conclude(step)
    _require(premise.fixed.isdisjoint(variables), "generalise: a hypothesis fixes the variable")
    return _from(forall(variables, premise.conclusion), premise)


@_rule
def _specialise(step: Step, values: tuple[Term, ...]) -> Sequent:
    premise = _shaped(step, "forall")
    (body,) = premise.conclusion.args
    return _from(body(*_values(body.data, values, {})), premise)


@_rule
def _discharge(step: Step, hypothesis: Term) -> Sequent:
    premise = _without(step, hypothesis)
    return _from(implies(hypothesis, premise.conclusion), premise)


@_rule
def _apply(implication: Step, step: Step) -> Sequent:
    rule, premise = _shaped(implication, "implies"), conclude(step)
    _require(_same(rule.conclusion.args[0], premise.conclusion), "apply: not the premise")
    return _from(rule.conclusion.args[1], rule, premise)


@_rule
def _conjoin(*steps: Step) -> Sequent:
    premises = list(map(conclude, steps))
    return _from(Term("and", tuple(p.conclusion for p in premises)), *premises)


@_rule
def _conjunct(step: Step, position: int) -> Sequent:
    premise = _shaped(step, "and")
    return _from(premise.conclusion.args[position], premise)


@_rule
def _witness(body: Term, values: tuple[Term, ...], step: Step) -> Sequent:
    premise = conclude(step)
    _require(_same(body(*_values(body.data, values, {})), premise.conclusion), "witness: no match")
    return _from(Term("exists", (body,)), premise)


@_rule
def _obtain(existence: Step, names: tuple[Variable, ...], step: Step) -> Sequent:
    """What follows from an example follows from its existence, if it does not mention it."""
    exists = _shaped(existence, "exists")
    (body,) = exists.conclusion.args
    rest = _without(step, body(*map(var, names)))
    typed = [v.sort for v in names] == [v.sort for v in body.data] and len(set(names)) == len(names)
    new = (rest.fixed | rest.conclusion.free | body.free).isdisjoint(names)
    _require(typed and new, "obtain: the names are not new")
    return _from(rest.conclusion, exists, rest)


@_rule
def _cases(statement: Term, if_true: Step, if_false: Step) -> Sequent:
    first, second = _without(if_true, statement), _without(if_false, ~statement)
    _require(_same(first.conclusion, second.conclusion), "cases: the conclusions differ")
    return _from(first.conclusion, first, second)


@_rule
def _absurd(step: Step, opposite: Step, anything: Term) -> Sequent:
    first, second = conclude(step), conclude(opposite)
    _require(_same(~first.conclusion, second.conclusion), "absurd: no contradiction")
    return _from(anything, first, second)


@_rule
def _unfold(term: Term) -> Sequent:
    _require(term.op == "defined", "unfold: not a definition")
    body = unfold(term)
    both_ways = term.sort == PROP and all_of(implies(term, body), implies(body, term))
    return _from(Term("eq", (term, body)) if both_ways is False else both_ways)


@_rule
def _replace(step: Step, context: Term) -> Sequent:
    """Equal numbers, indices or families may replace each other anywhere, even in a derivative."""
    premise = conclude(step)
    equation, bound = premise.conclusion, tuple[Variable, ...]()
    if equation.op == "forall":
        equation, bound = equation.args[0].args[0], equation.args[0].data
    _require(equation.op == "eq", "replace: not an equation")
    _require(all(value_sort(v.sort) != TIME for v in bound), "replace: a family of times")
    sides = tuple(context(*_values(context.data, [lam(bound, x)], {})) for x in equation.args)
    return _from(implies(*sides) if sides[0].sort == PROP else Term("eq", sides), premise)


@_rule
def _shift(f: Term, first: Term) -> Sequent:
    """A convergent series is its first term plus the rest."""
    whole, rest = Term("series", (f, first)), Term("series", (f, first + 1))
    return _from(Term("eq", (whole, f(first) + rest)), needs=normal(whole)[1])


@_rule
def _attained(term: Term, best: tuple[Term, ...]) -> Sequent:
    """A supremum or an infimum is the value at a point that no other point beats."""
    _require(term.op in ("sup", "inf"), "attained: not a supremum or an infimum")
    allowed, f = term.args
    value = f(*_values(f.data, best, {}))
    others = fresh_copies(f.data, term.free | value.free)
    other = list(map(var, others))
    beaten = f(*other) <= value if term.op == "sup" else value <= f(*other)
    premise = all_of(allowed(*best), forall(others, implies(allowed(*other), beaten)))
    return _from(implies(premise, Term("eq", (term, value))))


@_rule
def _mean(term: Term) -> Sequent:
    """What is at least 0 on every path has a mean of at least 0."""
    _require(term.op == "expect", "mean: not an expectation")
    return _from(implies(term.args[0] >= 0, term >= 0), needs=normal(term)[1])


@_rule
def _smooth(f: Term) -> Sequent:
    statement = Term("smooth", (f,))
    needs, derivative = smoothness(f)
    if derivative is not None:
        needs = [forall(in_order(need.free - f.free), need) for need in normal(derivative)[1]]
    return _from(statement, needs=needs)


Row = tuple[tuple[Variable, ...], tuple[Step, ...], Term]


@_rule
def _combine(goal: Term, rows: tuple[Row, ...], units: tuple[Step, ...]) -> Sequent:
    """A relation holds if its difference is a sum of rows that are each 0, or at least 0.

    A row is a factor times the differences of some relations, summed over some variables. With
    an equation among them it is 0; otherwise its factor must be a positive number. Each unit
    shows that some u is not 0, so that u·(1/u) cancels.
    """
    goal, premises, terms, strict = plain(goal), list(map(conclude, units)), [], False
    for variables, steps, factor in rows:
        facts = list(map(conclude, steps))
        ops = {fact.conclusion.op for fact in facts}
        positive = goal.op != "eq" and factor.op == "num" and factor.data > 0
        _require("eq" in ops or positive, "combine: a row has no known sign")
        free = all(fact.fixed.isdisjoint(variables) for fact in facts)
        _require(free and all(is_index(v.sort) for v in variables), "combine: cannot sum a row")
        strict |= ops <= {"lt"} and all(v.sort != TIME for v in variables)
        terms.append(
            sum_over(variables, product_of([factor, *(difference(f.conclusion) for f in facts)]))
        )
        premises += facts
    _require(strict or goal.op != "lt", "combine: no row is strictly positive")
    forms = [normal(term) for term in (-difference(goal), *terms)]
    rest, needs = add(*(poly for poly, _ in forms)), [x for _, more in forms for x in more]
    for unit in (_shaped(step, "ne").conclusion for step in units):
        u = unit.args[0] - unit.args[1]
        rest, needs = cleared(rest, normal(u)[0], normal(1 / u)[0]), [*needs, *normal(1 / u)[1]]
    _require(not rest, "combine: the rows do not add up to the goal")
    return _from(goal, *premises, needs=needs)


def cleared(poly: Poly, value: Poly, inverse: Poly) -> Poly:
    """The polynomial times the power of u that cancels every 1/u in it."""
    (((block,), weight),) = inverse.items()
    u, top = scale(value, weight), max((m.count(block) for m in poly), default=0)
    parts = (
        multiply({tuple(b for b in m if b != block): w}, *[u] * (top - m.count(block)))
        for m, w in poly.items()
    )
    return add(*parts)
