"""Derived rules: short ways to build the kernel's steps, each checked as it is made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..kernel import Step, conclude
from ..kernel.axioms import fact as _fact
from ..kernel.axioms import x as _x
from ..kernel.axioms import y as _y
from ..kernel.logic import FALSE, plain
from ..kernel.normal import normal
from ..kernel.rules import Row, difference
from ..sorts import IndexSet, Sets, Variable
from ..terms import Term, lam, lift, var

Rows = Callable[[], list[Row]]


def step(rule: str, *arguments: Any) -> Step:
    made = Step(rule, arguments)
    conclude(made)
    return made


def shown(proof: Step) -> Term:
    return conclude(proof).conclusion


def assume(statement: Term) -> Step:
    """Assume a statement, part by part, so that each part can be discharged by itself."""
    statement = plain(statement)
    if statement.op == "and":
        return step("conjoin", *map(assume, statement.args))
    return step("assume", statement)


def parts_of(statement: Term) -> list[Term]:
    """The hypotheses that `assume` makes of a statement in plain form."""
    if statement.op == "and":
        return [part for arg in statement.args for part in parts_of(arg)]
    return [statement]


def cut(proof: Step, lemma: Step) -> Step:
    """Replace a hypothesis by a proof of it."""
    return step("apply", step("discharge", proof, shown(lemma)), lemma)


def instantiate(proof: Step, values: Mapping[Variable, Term], sets: Sets | None = None) -> Step:
    if not values and not sets:
        return proof
    return step("instantiate", proof, tuple(values.items()), tuple((sets or {}).items()))


def axiom(name: str, values: Mapping[Variable, Term], sets: Sets | None = None) -> Step:
    return instantiate(step("axiom", name), values, sets)


def generalise(proof: Step, variables: Iterable[Variable]) -> Step:
    bound = tuple(variables)
    return step("generalise", proof, bound) if bound else proof


def specialise(proof: Step, values: Iterable[Term]) -> Step:
    given = tuple(values)
    return step("specialise", proof, given) if given else proof


def combine(goal: Term, rows: Iterable[Row], units: Sequence[Step] = ()) -> Step:
    return step("combine", goal, tuple(rows), tuple(units))


def product(*premises: Step, factor: Any = 1) -> Row:
    return (), premises, lift(factor)


def square(term: Term) -> Step:
    return instantiate(step("axiom", "square"), {_x.data: term})


def by_contradiction(goal: Term, contradiction: Step) -> Step:
    """The goal, from a proof of 0 < 0 that assumes its negation."""
    return step("cases", goal, step("assume", goal), anything(contradiction, goal))


def anything(contradiction: Step, goal: Term) -> Step:
    return step("absurd", contradiction, combine(plain(~FALSE), []), goal)


def unequal(strict: Step, goal: Term) -> Step:
    """x ≠ y, from x < y or y < x."""
    sign = -1 if shown(strict).args == goal.args else 1
    rows = [product(strict), product(step("assume", ~goal), factor=sign)]
    return by_contradiction(goal, combine(FALSE, rows))


def equal_indices(goal: Term, indicator_is_one: Step | None) -> Step | None:
    """i = j, from [i = j] − 1 = 0."""
    return indicator_is_one and combine(goal, [product(indicator_is_one, factor=-1)])


def of_numbers(*relations: Term) -> bool:
    return not any(isinstance(relation.args[0].sort, IndexSet) for relation in relations)


def gap(relation: Term) -> Term:
    """The right side less the left, written without a 0."""
    left, right = relation.args
    return right if left.data == 0 else -left if right.data == 0 else right - left


def flipped(equation: Step, right: Term) -> Step:
    """y = x, from x = y. `right` is y, or a way to write it."""
    return combine(Term("eq", (right, shown(equation).args[0])), [product(equation, factor=-1)])


def squeezed(below: Step, above: Step) -> Step:
    """x = y, from x ≤ y and y ≤ x."""
    rule = axiom("antisymmetry", dict(zip((_x.data, _y.data), shown(below).args, strict=True)))
    return step("apply", rule, step("conjoin", below, above))


def strictly(below: Step, different: Step) -> Step:
    """y < x, from y ≤ x and x ≠ y."""
    goal = Term("lt", shown(below).args)
    equal = squeezed(step("assume", ~goal), below)
    return step("cases", goal, step("assume", goal), step("absurd", different, equal, goal))


def indicator_at_most_one(statement: Term) -> Step:
    goal, proofs = Term("indicator", (statement,)) <= 1, []
    for name, slack in (("indicator-true", []), ("indicator-false", [product()])):
        rule = axiom(name, {_fact.data: statement})
        equation = step("apply", rule, step("assume", shown(rule).args[0]))
        proofs.append(combine(goal, [product(equation), *slack]))
    return step("cases", statement, *proofs)


def not_zero(proof: Step, term: Term) -> Step:
    """term ≠ 0, from x < y or x ≠ y, where the term is y − x."""
    fact, goal = shown(proof), Term("ne", (term, lift(0)))
    if fact.op == "lt":
        return nonzero(proof, term)
    equal = combine(plain(~fact), [product(step("assume", ~goal), factor=-1)])
    return step("cases", goal, step("assume", goal), step("absurd", proof, equal, goal))


def nonzero(positive: Step, term: Term) -> Step:
    """term ≠ 0, from a proof that a multiple of it is positive."""
    poly, own = normal(difference(shown(positive)))[0], normal(term)[0]
    ratio = poly[min(poly)] / own[min(own)]
    vanishes = step("assume", Term("eq", (term, lift(0))))
    rows = [product(positive), product(vanishes, factor=ratio)]
    return by_contradiction(Term("ne", (term, lift(0))), combine(FALSE, rows))


def positive_reciprocal(positive: Step, term: Term) -> Step:
    """0 < 1/term, from a proof that 0 < term."""
    goal = lift(0) < 1 / term
    rows = [product(positive, step("assume", ~goal)), product()]
    return by_contradiction(goal, combine(FALSE, rows, [nonzero(positive, term)]))


def rewritten_smooth(smooth: Step, goal: Term) -> Step:
    """That a family is smooth, from the same of one with its normal form."""
    (known,), (wanted,) = shown(smooth).args, goal.args
    point = wanted.data[0].fresh(known.free | wanted.free)
    same = generalise(combine(Term("eq", (known(var(point)), wanted(var(point)))), []), [point])
    hole = Variable("f", wanted.sort)
    return step("apply", step("replace", same, lam((hole,), Term("smooth", (var(hole),)))), smooth)
