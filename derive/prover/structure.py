"""The steps that follow a statement's logical shape. Each hands a simpler goal to `then`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ..kernel import Step, axioms, ranges
from ..kernel.atoms import term_of
from ..kernel.logic import FALSE, all_of, implies, plain
from ..kernel.normal import Reader
from ..notation import is_running_index
from ..sorts import TIME, Variable
from ..terms import Term, alpha, forall, in_order, is_natural, lam, lift, substitute, var
from . import steps
from .clauses import Clause, Reason
from .congruence import replaced
from .context import Context

Then = Callable[[Context, Term], Step | None]
HYPOTHESIS = Reason("the hypothesis", cost=0.7)
CASE = Reason("this case", cost=0.5)
INDUCTION = Reason("the induction hypothesis", cost=0.4)


def new_names(context: Context, variables: Iterable[Variable], taken: frozenset) -> list[Variable]:
    """Names that nothing is known about, the same as the given ones where they can be."""
    avoid, names = set(context.fixed | taken), []
    for v in variables:
        plain_name = v if v.name[0] not in "?%_#!" else Variable("v", v.sort, "v")
        names.append(plain_name.fresh(avoid if plain_name is v else avoid | context.variables))
        avoid.add(names[-1])
    return names


def open_indices(context: Context, statement: Term) -> list[Variable]:
    """The indices of a statement that no hypothesis fixes: it is meant for all of them."""
    return [v for v in in_order(statement.free - context.fixed) if is_running_index(v)]


def knowing(context: Context, proof: Step, reason: Reason, goal: Term, then: Then) -> Step | None:
    """Prove the goal with one more fact, unfolded, and with names for what it says exists."""
    return _knowing(context.knowing(proof, reason), [proof], reason, goal, then)


def _knowing(
    context: Context, proofs: list[Step], reason: Reason, goal: Term, then: Then
) -> Step | None:
    while proofs:
        proof, *proofs = proofs
        fact = steps.shown(proof)
        context.session.remember(proof)
        if fact.op == "and":
            proofs = [*(steps.step("conjunct", proof, n) for n in range(len(fact.args))), *proofs]
        elif fact.op == "defined":
            forward = steps.step("conjunct", steps.step("unfold", fact), 0)
            proofs.insert(0, steps.step("apply", forward, proof))
            context = context.knowing(proofs[0], reason)
        elif fact.op == "lt" and all(map(is_natural, fact.args)):
            values = dict(zip((axioms.m.data, axioms.n.data), fact.args, strict=True))
            context = context.knowing(
                steps.step("apply", steps.axiom("discrete", values), proof), reason
            )
        elif fact.op == "le" and reason is CASE:
            if reverse := context.solve(Term("le", fact.args[::-1]), 10):
                sides = (reverse, proof) if fact.args[0].op == "num" else (proof, reverse)
                context = context.knowing(steps.squeezed(*sides), reason)
        elif fact.op == "ne" and steps.of_numbers(fact):
            if below := context.solve(Term("le", fact.args[::-1]), 10):
                context = context.knowing(steps.strictly(below, proof), reason)
        elif fact.op == "exists":
            (body,) = fact.args
            names = new_names(context, body.data, goal.free | fact.free)
            example = steps.step("assume", body(*map(var, names)))
            rest = _knowing(
                context.knowing(example, reason), [example, *proofs], reason, goal, then
            )
            return rest and steps.step("obtain", proof, tuple(names), rest)
    return then(context, goal)


def for_all(context: Context, goal: Term, then: Then) -> Step | None:
    (body,) = goal.args
    names = new_names(context, body.data, goal.free)
    proof = then(context.extended(variables=names), plain(body(*map(var, names))))
    return proof and steps.generalise(proof, names)


def if_then(context: Context, goal: Term, then: Then, reason: Reason = HYPOTHESIS) -> Step | None:
    premise, conclusion = goal.args
    assumed = steps.step("assume", premise)
    if absurd := _before_zero(assumed):
        return steps.step("discharge", steps.anything(absurd, conclusion), premise)
    proof = knowing(context, assumed, reason, conclusion, then)
    return proof and steps.step("discharge", proof, premise)


def _before_zero(proof: Step) -> Step | None:
    """0 < 0, from a comparison which says that a sum of times is negative."""
    fact = steps.shown(proof)
    if fact.op not in ("le", "lt") or any(side.sort != TIME for side in fact.args):
        return None
    low, high = map(Reader(fact).index, fact.args)
    excess = ranges.gap(high, low, fact.op == "le")
    if not ranges.is_natural(excess):
        return None
    natural = steps.axiom("natural", {axioms.n.data: term_of(excess)})
    rows = [steps.product(proof), steps.product(natural), *[steps.product()] * (fact.op == "le")]
    return steps.combine(FALSE, rows)


def each_part(context: Context, goal: Term, then: Then, learn: bool) -> Step | None:
    """Prove the parts in turn. With `learn`, each may use those before it."""
    proofs: list[Step] = []
    for part in goal.args:
        if learn and proofs:
            general = steps.generalise(proofs[-1], open_indices(context, steps.shown(proofs[-1])))
            context = context.knowing(general, Reason("the above", cost=0.6))
        if (proof := then(context, part)) is None:
            return None
        proofs.append(proof)
    return steps.step("conjoin", *proofs)


def by_definition(context: Context, goal: Term, then: Then) -> Step | None:
    backward = steps.step("conjunct", steps.step("unfold", goal), 1)
    proof = then(context, steps.shown(backward).args[0])
    return proof and steps.step("apply", backward, proof)


def by_cases(context: Context, on: Term, goal: Term, then: Then) -> Step | None:
    first = knowing(context, steps.step("assume", on), CASE, goal, then)
    second = first and knowing(context, steps.step("assume", ~on), CASE, goal, then)
    return second and steps.step("cases", on, first, second)


def by_contradiction(context: Context, goal: Term, then: Then) -> Step | None:
    absurd = knowing(context, steps.step("assume", ~goal), CASE, FALSE, then)
    return absurd and steps.by_contradiction(goal, absurd)


def by_denial(context: Context, denial: Clause, then: Then) -> Step | None:
    """A contradiction, from x ≠ y and a proof that x = y."""
    equal = then(context, plain(~denial.literal))
    return equal and steps.step("absurd", denial.proof(), equal, FALSE)


def by_rewriting(context: Context, goal: Term, equation: Clause, then: Then) -> Step | None:
    """Prove a relation with the right side of an equation in the place of its left."""
    old, new = equation.literal.args
    hole = Variable("hole", old.sort).fresh(goal.free | new.free)
    frame = lam((hole,), replaced(goal, old, var(hole)))
    proof = then(context, plain(frame(new)))
    if proof is None or alpha(frame(old)) is not alpha(goal):
        return None
    back = steps.combine(Term("eq", (new, old)), [steps.product(equation.proof())])
    return steps.step("apply", steps.step("replace", back, frame), proof)


def both_ways(context: Context, goal: Term, then: Then) -> Step | None:
    """x = y, from x ≤ y and y ≤ x."""
    below = then(context, Term("le", goal.args))
    above = below and then(context, Term("le", goal.args[::-1]))
    return below and above and steps.squeezed(below, above)


def by_witness(
    context: Context, goal: Term, values: Mapping[Variable, Term], then: Then
) -> Step | None:
    (body,) = goal.args
    chosen = named_values(body.data, values)
    proof = then(context, plain(body(*chosen)))
    return proof and steps.step("witness", body, chosen, proof)


def named_values(bound: Sequence[Variable], values: Mapping[Variable, Term]) -> tuple[Term, ...]:
    """The value of each bound variable, whichever copy of its name the author used."""
    by_name = {(v.name, v.sort): value for v, value in values.items()}
    return tuple(by_name.get((v.name, v.sort), var(v)) for v in bound)


def by_induction(
    context: Context, on: Variable, goal: Term, base: Then, step: Callable[[Variable], Then]
) -> Step | None:
    """Induction, for all values of the other indices, and carrying the hypotheses about `on`.

    `step` gets the name that stands for `on` in the step from it to its successor.
    """
    others = [v for v in open_indices(context, goal) if v != on]
    about = context.about(on)
    general = forall(others, goal)
    general = implies(all_of(*about), general) if about else general
    (name,) = new_names(
        context, [replace(on, kind="natural") if about else on], general.free - {on}
    )
    name = name.fresh(context.variables) if about else name

    def at(value: Term) -> Term:
        return plain(substitute(general, {on: value}))

    def successor(inner: Context, statement: Term) -> Step | None:
        return if_then(inner, statement, step(name), INDUCTION)

    first = base(context, at(lift(0)))
    rest = first and successor(
        context.extended(variables=[name]), implies(at(var(name)), at(var(name) + 1))
    )
    if first is None or rest is None:
        return None
    rule = steps.axiom(
        "induction", {axioms.holds.args[0].data: lam((on,), general), axioms.n.data: var(on)}
    )
    proof = steps.step("apply", rule, steps.step("conjoin", first, steps.generalise(rest, [name])))
    if about:
        given = [steps.step("assume", hypothesis) for hypothesis in about]
        proof = steps.step(
            "apply", proof, given[0] if len(given) == 1 else steps.step("conjoin", *given)
        )
    return steps.specialise(proof, map(var, others))
