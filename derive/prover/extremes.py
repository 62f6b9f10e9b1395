"""Maxima and absolute values: what they bound, and how a goal does without them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from ..kernel import Step, axioms
from ..kernel.logic import plain
from ..kernel.normal import normal
from ..kernel.polynomial import Monomial
from ..kernel.rules import Row
from ..sorts import REAL, Variable
from ..terms import Term, lam, lift, unfold, var
from . import absolute, steps, structure
from .clauses import Clause, Reason, pattern, proved_clause
from .congruence import replaced
from .context import Context
from .triggers import opened_head

_BOUND = Reason("a maximum bounds each entry", cost=0.8)
_ATTAINED = Reason("a maximum is attained", cost=1.2)


def is_maximum(term: Term) -> bool:
    return term.op == "max" or (term.op == "defined" and is_maximum(term.data.body))


def _descend(term: Term, choose: Callable[[Term], Term]) -> tuple[list[Term], list[Term], Term]:
    """The levels of a nested maximum, the index chosen at each, and the entry there."""
    levels, indices = [], []
    while is_maximum(term):
        if term.op == "defined":
            levels.append(term)
            term = unfold(term)
            continue
        (f,) = term.args
        if len(f.data) > 1:
            f = lam(f.data[:1], Term("max", (lam(f.data[1:], f.args[0]),)))
        levels.append(f)
        indices.append(choose(f))
        term = f(indices[-1])
    return levels, indices, term


def _about(name: str, f: Term, index: Term) -> Step:
    values = {axioms.f.args[0].data: f, axioms.i.data: index}
    return steps.axiom(name, values, {axioms.SET: index.sort})  # type: ignore[dict-item]


def _rows(name: str, levels: list[Term], indices: list[Term], sign: int) -> list[Row]:
    chosen = iter(indices)
    return [
        steps.product(_about(name, level, next(chosen)))
        if level.op == "lam"
        else steps.product(steps.step("unfold", level), factor=sign)
        for level in levels
    ]


def attained(term: Term) -> tuple[Step, list[Term]]:
    """That a maximum or a minimum equals one of its entries, and that entry's indices."""
    largest = Term("max", (-term.args[0],)) if term.op == "min" else term
    levels, indices, entry = _descend(largest, lambda f: Term("argmax", (f,)))
    rows = _rows("max-attained", levels, indices, 1)
    if term.op == "min":
        entry, rows = term.args[0](*indices), [(over, x, -factor) for over, x, factor in rows]
    return steps.combine(Term("eq", (term, entry)), rows), indices


@cache
def maximum(number: int, signed: bool) -> list[Clause]:
    """A maximum is one of its entries and, if `signed`, at least each of them."""
    term = opened_head(number)[0]
    if term.op == "argmax" and signed:
        (f,), anywhere = term.args, var(pattern(term.args[0].data[0], term.free))
        rows = [steps.product(_about(name, f, anywhere)) for name in ("max-bound", "max-attained")]
        return [proved_clause(steps.combine(f(anywhere) <= f(term), rows), _BOUND)]
    if not is_maximum(term):
        return []
    equation = attained(term)[0]
    if not signed:
        return [proved_clause(equation, _ATTAINED)]
    taken = set(term.free)

    def any_index(f: Term) -> Term:
        taken.add(name := pattern(f.data[0], taken))
        return var(name)

    levels, indices, entry = _descend(term, any_index)
    bounds = [steps.combine(entry <= term, _rows("max-bound", levels, indices, -1))]
    if entry.op == "abs":
        bounds += [absolute.prove_one_side(bounds[0], sign) for sign in (1, -1)]
    at_most = steps.combine(Term("le", steps.shown(equation).args), [steps.product(equation)])
    return [*(proved_clause(x, _BOUND) for x in bounds), proved_clause(at_most, _ATTAINED)]


def to_bound(goal: Term, weights: dict[Monomial, float]) -> Term | None:
    """An absolute value or a maximum, as it is written, that the goal needs to be small."""
    pending = list(goal.args)
    while pending:
        node = pending.pop(0)
        if node.op in ("abs", "min") or is_maximum(node):
            poly = normal(node)[0]
            blocks = [(block, w) for monomial, w in poly.items() for block in monomial]
            if len(blocks) == len(poly) == 1:
                ((block, own),) = blocks
                signs = {own * weight > 0 for m, weight in weights.items() if block in m}
                if signs == {node.op == "min"}:
                    return node
        elif node.op in ("add", "sub", "mul", "neg", "div", "pow"):
            pending += node.args[:1] if node.op in ("div", "pow") else node.args
    return None


def by_entries(context: Context, goal: Term, node: Term, then: structure.Then) -> Step | None:
    """Prove the goal for ±x in the place of |x|, or for any entry in the place of a maximum."""
    hole = Variable("hole", REAL).fresh(goal.free)
    frame = lam((hole,), replaced(goal, node, var(hole), inside=False))

    def restored(proof: Step, equation: Step) -> Step:
        return steps.step("apply", steps.step("replace", equation, frame), proof)

    if node.op == "abs":
        proofs = []
        for equation in absolute.values(node.args[0]):
            if (proof := then(context, plain(frame(steps.shown(equation).args[0])))) is None:
                return None
            proofs.append(restored(proof, equation))
        return steps.step("cases", node.args[0] >= lift(0), *proofs)
    names: list[Variable] = []

    def named(f: Term) -> Term:
        names.extend(structure.new_names(context, f.data, goal.free.union(names)))
        return var(names[-1])

    if node.op == "min":
        names += structure.new_names(context, node.args[0].data, goal.free)
        entry = node.args[0](*map(var, names))
    else:
        entry = _descend(node, named)[2]
    proof = then(context.extended(variables=names), plain(frame(entry)))
    if proof is None:
        return None
    equation, indices = attained(node)
    chosen = steps.instantiate(proof, dict(zip(names, indices, strict=True)))
    return restored(chosen, steps.flipped(equation, steps.shown(equation).args[1]))
