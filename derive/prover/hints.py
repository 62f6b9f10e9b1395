"""Following an author's hints. They only steer: the kernel checks whatever comes of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf

from ..claim import Cases, Claim, Have, Hint, Induction, Obtain, Square, Use, Witness
from ..kernel import Step
from ..kernel.logic import FALSE, plain
from ..sorts import ClaimError, IndexSet, Variable, is_index, sets_in
from ..terms import Term, assignment, forall, lift, substitute, subterms, unfold, var, variable_of
from . import steps, structure
from .clauses import Clause, Reason, clauses
from .context import Context
from .relevance import conditions
from .tactics import Tactics

_CONDITION_EFFORT = 250  # For the conditions of a lemma that a hint gives values to.
_ABOVE = Reason("the above", cost=0.4)
_SQUARE = Reason("a square is not negative", cost=0.3)


def count(hints: Sequence[Hint]) -> int:
    return sum(1 + (count(h.by) if isinstance(h, Have | Obtain) else 0) for h in hints)


def split(claim: Claim) -> tuple[Sequence[Hint], Sequence[Hint]]:
    """The first hints, which only add facts and so serve to show definedness too, and the rest."""
    shaping = (n for n, h in enumerate(claim.by) if isinstance(h, Cases | Induction | Witness))
    op = claim.statement.op
    opens = op in ("forall", "implies") or (op == "defined" and _has_witness(claim.by))
    at = 0 if opens else next(shaping, len(claim.by))
    return claim.by[:at], claim.by[at:]


def _has_witness(hints: Sequence[Hint]) -> bool:
    return any(isinstance(hint, Witness) for hint in hints)


def follow(
    tactics: Tactics,
    hints: Sequence[Hint],
    context: Context,
    goal: Term,
    last: structure.Then | None = None,
) -> Step | None:
    """Prove a goal with some hints, in their order. One that leads nowhere is passed over."""
    goal = plain(goal)
    if not hints:
        return (last or tactics)(context, goal)
    hint, *rest = hints
    then, again = partial(follow, tactics, rest, last=last), partial(follow, tactics, hints)
    if goal.op == "forall":
        return structure.for_all(context, goal, again)
    if goal.op == "implies" and not isinstance(hint, Induction):
        return structure.if_then(context, goal, again)
    if goal.op == "defined" and _has_witness(hints):
        return tactics.closing(structure.by_definition, context, goal, again)
    match hint:
        case Term():
            return follow(tactics, [Have(hint), *rest], context, goal, last)
        case Have(statement, by) | Obtain(statement, by):
            proof = _aside(tactics, by, context, lift(statement))
            if proof is None:
                context.session.failed_hints.append(statement)
                return then(context, goal)
            return structure.knowing(context, proof, _ABOVE, goal, then)
        case Use(lemma, values):
            return then(context.extended(_used(tactics, context, lemma, values)), goal)
        case Square(term):
            proof = steps.square(lift(term))
            general = steps.generalise(proof, structure.open_indices(context, steps.shown(proof)))
            return then(context.knowing(general, _SQUARE), goal)
        case Cases(on):

            def case(inner: Context, _: Term) -> Step | None:
                plain_enough = rest and replace(tactics, effort=10, moves=0)(inner, goal)
                ending = last or (partial(_absurd_or, tactics) if rest else None)
                hinted = partial(follow, tactics, rest, last=ending)
                return plain_enough or tactics.or_vacuous(inner, goal, hinted)

            return tactics.closing(structure.by_cases, context, on, goal, case)
        case Induction(on):
            v = variable_of(on)
            return tactics.induction(
                context,
                goal,
                v,
                lambda name: partial(follow, tactics, renamed(rest, {v: var(name)})),
            )
        case Witness(values) if goal.op == "exists":
            return tactics.closing(structure.by_witness, context, goal, assignment(values), then)
        case Witness(values):
            return _attained(tactics, assignment(values), context, goal, rest)
    raise ClaimError(f"{hint!r} is not a hint")


def _absurd_or(tactics: Tactics, context: Context, goal: Term) -> Step | None:
    """The hints for a case often show that it cannot occur."""
    absurd = replace(tactics, effort=20, moves=0)(context, FALSE)
    return steps.anything(absurd, goal) if absurd else tactics(context, goal)


def _aside(tactics: Tactics, by: Sequence[Hint], context: Context, statement: Term) -> Step | None:
    """Prove a hinted statement for all values of its open indices."""
    general = forall(structure.open_indices(context, statement), statement)
    proof = tactics.first(context, general, iter([lambda: follow(tactics, by, context, general)]))
    # A lemma may have proved it under other bound names, and later hints use the author's.
    return proof and steps.cut(steps.step("assume", general), proof)


def _used(
    tactics: Tactics, context: Context, lemma: Claim | str | Term, values: Mapping[Term, object]
) -> Iterator[Clause]:
    """A lemma's clauses at the given values. Any other family keeps its name."""
    if isinstance(lemma, Term):
        proof = _aside(tactics, (), context, lemma)
        known = list(clauses(steps.shown(proof), lambda: proof, _ABOVE)) if proof else []
    else:
        known = list(context.session.named(lemma))
    given = {v.name: (v, value) for v, value in assignment(values).items()}
    for clause in known:
        chosen: dict[Variable, Term] = {}
        sets: dict[IndexSet, IndexSet] = {}
        for v in clause.schematic:
            name = v.name.lstrip("?")
            if name in given and (
                v.name == name or isinstance(lemma, Term) or not is_index(v.sort)
            ):
                chosen[v] = given[name][1]
                sets.update(zip(sets_in(v.sort), sets_in(chosen[v].sort), strict=False))
        chosen.update(
            {
                v: var(v)
                for v in clause.families
                if v not in chosen and v.kind in ("count", "natural")
            }
        )
        fact = clause.instance(chosen, {a: b for a, b in sets.items() if a != b})
        for general, premise in zip(clause.premises, fact.premises, strict=True):
            needed = all(general in other.premises for other in known)
            if values and clause.reason.lemma and needed and general in conditions(clause):
                _aside(replace(tactics, effort=_CONDITION_EFFORT, moves=1), (), context, premise)
        yield fact.for_all(
            structure.open_indices(context, fact.literal),
            replace(
                fact.reason,
                cost=0.3,
                patience=30 if values and fact.reason.lemma else 80,
                reach=inf,
                rewrites=None,
            ),
        )


def _attained(
    tactics: Tactics,
    values: Mapping[Variable, Term],
    context: Context,
    goal: Term,
    rest: Sequence[Hint],
) -> Step | None:
    """Show that the values attain each supremum or infimum in the goal."""
    for term in _extremes(goal):
        rule = steps.step("attained", term, structure.named_values(term.args[1].data, values))
        premise = follow(tactics, rest, context, steps.shown(rule).args[0])
        if premise is not None:
            context = context.knowing(
                steps.step("apply", rule, premise), Reason("the best value is attained", cost=0.3)
            )
    return tactics(context, goal)


def _extremes(term: Term) -> list[Term]:
    found = [
        node for node in subterms(term) if node.op in ("sup", "inf") and node.free <= term.free
    ]
    folded = (
        unfold(node) for node in subterms(term) if node.op == "defined" and node.free <= term.free
    )
    return found or [node for node in folded if node.op in ("sup", "inf")]


def renamed(hints: Sequence[Hint], values: Mapping[Variable, Term]) -> list[Hint]:
    """The hints, with some variables replaced."""

    def one(hint: Hint) -> Hint:
        match hint:
            case Term():
                return substitute(hint, values)
            case Have(statement, by) | Obtain(statement, by):
                return type(hint)(substitute(statement, values), tuple(renamed(by, values)))
            case Use(_, given) | Witness(given):
                return replace(
                    hint, values={k: substitute(lift(x), values) for k, x in given.items()}
                )
            case Square(term) | Cases(term) | Induction(term):
                return type(hint)(substitute(lift(term), values))
        return hint

    return list(map(one, hints))
