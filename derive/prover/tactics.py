"""Proving a statement without hints: by its shape, by a search, then by a few standard moves."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import inf
from typing import Any

from ..kernel import KernelError, Step
from ..kernel.atoms import term_of
from ..kernel.logic import FALSE, plain
from ..kernel.normal import normal
from ..kernel.polynomial import summed
from ..kernel.rules import difference, key
from ..sorts import REAL, TIME, ClaimError, IndexSet, Variable
from ..terms import Term, in_order, lift, substitute, subterms, var
from . import backward, denominators, extremes, means, offsets, steps, structure, termwise
from .clauses import RELATIONS, Clause, Unproved
from .context import Context
from .notes import Note, closing_words
from .rewriting import has_sums_over_time, is_about_paths
from .search import Search
from .triggers import Match, completed, made
from .unrolling import UNROLLING_EFFORT, Unrolling, is_unrolled

MAIN_EFFORT = 1200  # Rows that the search for a claim's own relation may build.
_GLANCE = 40  # Rows before a goal is simplified, or a lemma is applied backwards.
_NEAR = 1.9  # The cost up to which it looks first, if there is a way to simplify the goal.
_FIRST_TRY = 250  # Rows before the standard moves get their turn.
_LEAST_FOR_MOVES = 60


def side_condition(context: Context, goal: Term, effort: int) -> Step | None:
    """Prove something that a reader need not see."""
    return Tactics(effort)(context, goal)


@dataclass(frozen=True)
class Tactics:
    """A way to prove goals: with this effort, noting the main steps if `notes` is given."""

    effort: int
    notes: list[Note] | None = None
    moves: int = 3  # How many standard moves may still be nested.
    direct: bool = False  # Whether relations go to the direct search alone.

    def __call__(self, context: Context, goal: Term) -> Step | None:
        session, goal = context.session, plain(goal)
        name = key(goal)
        if (known := context.recall(name)) is not None:
            return known
        if (
            context.failed.get(name, -1) >= self.effort
            or (name, context.hypotheses) in session.pending
        ):
            return None
        session.spend()
        session.pending.add((name, context.hypotheses))
        try:
            proof = self.first(context, goal, self._ways(context, goal))
        finally:
            session.pending.discard((name, context.hypotheses))
        if proof is None:
            context.failed[name] = self.effort
        else:
            session.remember(proof)
        return proof

    def first(
        self, context: Context, goal: Term, ways: Iterator[Callable[[], Step | None]]
    ) -> Step | None:
        """The first proof that one of the ways gives. The others leave no notes."""
        mark = len(self.notes or ())
        for way in ways:
            try:
                if (proof := way()) is not None:
                    return context.settle(proof, max(self.effort, 20) // 2)
            except Unproved as error:
                context.session.unproved.add(error.args[0])
            except (KernelError, ClaimError) as error:
                context.session.obstacles.append(str(error))
            del (self.notes or [])[mark:]
        return None

    def _ways(self, context: Context, goal: Term) -> Iterator[Callable[[], Step | None]]:
        weaker = Tactics(
            self.effort // 2 if self.effort <= 2 * _FIRST_TRY else _FIRST_TRY,
            self.notes,
            self.moves - 1,
        )
        if goal.op == "forall":
            yield lambda: structure.for_all(context, goal, self)
        elif goal.op == "implies":
            yield lambda: structure.if_then(context, goal, self.or_vacuous)
        elif goal.op == "and":
            yield lambda: structure.each_part(context, goal, self, learn=self.notes is not None)
        elif goal.op in RELATIONS:
            for fact in _facts_like(context, goal, context.stated):
                yield partial(self._apply, context, goal, fact)
            for fact in context.denials if goal is FALSE else ():
                yield partial(
                    structure.by_denial, context, fact, Tactics(min(self.effort, 20), moves=0)
                )
            for fact in context.same_indices:
                if fact.literal.args[0] in subterms(goal):
                    yield partial(self.closing, structure.by_rewriting, context, goal, fact, self)
            yield from self._relation(context, goal, weaker)
        else:
            yield from (
                partial(self._apply, context, goal, fact) for fact in _facts_like(context, goal)
            )
            if goal.op == "smooth":
                yield from (
                    partial(steps.rewritten_smooth, x, goal) for x in _smooth_like(context, goal)
                )
                yield lambda: context.settle(steps.step("smooth", goal.args[0]), self.effort)
            elif goal.op == "defined":
                yield lambda: self.closing(structure.by_definition, context, goal, self)
            elif goal.op == "exists":
                for values in _guesses(context, goal):
                    yield partial(self.closing, structure.by_witness, context, goal, values, weaker)
            elif goal.op == "ne" and not isinstance(goal.args[0].sort, IndexSet):
                for sides in (goal.args[::-1], goal.args):
                    yield partial(self._unequal, context, goal, Term("lt", sides))
            if goal.op in ("ne", "not") and self.effort >= _LEAST_FOR_MOVES:
                yield lambda: self.closing(structure.by_contradiction, context, goal, weaker)

    def _relation(
        self, context: Context, goal: Term, weaker: Tactics
    ) -> Iterator[Callable[[], Step | None]]:
        if isinstance(goal.args[0].sort, IndexSet):
            yield from (
                partial(self._apply, context, goal, fact) for fact in _facts_like(context, goal)
            )
            yield lambda: steps.equal_indices(
                goal, self(context, Term("eq", (difference(goal), lift(0))))
            )
            return
        if self.direct:
            yield lambda: self._unrolled(context, goal)
            return
        try:
            searching = Search(context, goal, self.effort)
        except KernelError as error:
            context.session.obstacles.append(str(error))
            return

        def search(effort: int, depth: float = inf) -> Step | None:
            solution = searching.run(min(effort, self.effort), depth)
            if solution is not None and self.notes is not None:
                self.notes.append(Note(context, solution.proof, solution))
            return solution and solution.proof

        weights = context.parameters.evaluated(searching.poly, 1)
        node = extremes.to_bound(goal, weights) if goal.op != "eq" else None
        deliberate = self.notes is not None and self.moves > 0
        times = _times(goal) if deliberate and _has_recurrence(context, goal) else []
        unrolls = self.effort > 2 * _GLANCE and is_about_paths(goal)
        at_once = unrolls and has_sums_over_time(goal) and (goal.op == "eq" or means.within(goal))
        if at_once and goal.op == "eq" and not times and is_unrolled(searching.poly):
            yield lambda: self._unrolled(context, goal)  # No lemma would make the proof shorter.
            unrolls = at_once = False
        yield lambda: search(_GLANCE, _NEAR if node is not None or times or at_once else inf)
        yield from (partial(self.induction, context, goal, on, lambda _: self) for on in times)
        if node is not None:
            yield lambda: self.closing(extremes.by_entries, context, goal, node, self)
            if self.notes is not None:
                yield lambda: search(2 * _GLANCE)
            return
        if at_once:
            yield lambda: self._unrolled(context, goal)
        if self.effort >= _LEAST_FOR_MOVES and (
            block := denominators.first(context, searching.poly)
        ):
            same = replace(self, effort=min(self.effort, _FIRST_TRY), moves=min(self.moves, 1))
            yield partial(denominators.by_clearing, context, goal, searching.poly, block, same)
        lemmas = list(islice(backward.applications(context, goal), 4)) if deliberate else []
        shallow = Tactics(min(self.effort, 2 * _GLANCE + 1), self.notes, 0)
        yield from (partial(shallow._by_lemma, context, goal, lemma) for lemma in lemmas)
        yield lambda: search(_FIRST_TRY)
        if unrolls and not at_once:
            yield lambda: self._unrolled(context, goal, 2 * _GLANCE)
        deeper = replace(weaker, moves=0)
        yield from (partial(deeper._by_lemma, context, goal, lemma) for lemma in lemmas)
        if self.moves > 0 and self.effort >= _LEAST_FOR_MOVES:
            yield from weaker._moves(context, goal, self.notes is not None)
        if self.effort > _FIRST_TRY:
            yield lambda: search(self.effort)

    def _unrolled(self, context: Context, goal: Term, rows: int = UNROLLING_EFFORT) -> Step | None:
        """By the direct search, and if need be by an induction on what it leaves."""
        if goal.op != "eq":
            direct = replace(self, direct=True)
            bounds = (partial(direct._by_mean, context, goal, x) for x in means.bounds(goal))
            return self.first(context, goal, bounds) if goal.op == "le" else None
        unrolling = Unrolling(context, goal, UNROLLING_EFFORT)
        ways = list(self._by_steps(context, unrolling)) if self.moves > 0 else []
        solution = unrolling.run(unrolling.built + (10 if ways else rows))
        if solution is None and ways:
            rest = self.first(context, goal, iter(ways))
            solution = unrolling.given(rest) if rest else unrolling.run(rows // 2)
        if solution is not None and self.notes is not None:
            self.notes.append(Note(context, solution.proof, solution))
        return solution and solution.proof

    def _by_steps(
        self, context: Context, unrolling: Unrolling
    ) -> Iterator[Callable[[], Step | None]]:
        """Cases and inductions on the times in what rewriting has left."""
        quiet = Tactics(self.effort, None, self.moves - 1, direct=True)

        def for_any(length: Variable) -> Step | None:
            free = Variable("n", TIME).fresh(
                context.variables | context.fixed | unrolling.goal.free
            )
            general = substitute(unrolling.rest(), {length: var(free)})
            last = replace(quiet, moves=0)
            proof = last.induction(context, general, free, lambda _: last)
            return proof and steps.instantiate(proof, {free: var(length)})

        if order := next(offsets.orders(context, unrolling.rest()), None):
            yield partial(offsets.by_offset, context, unrolling.rest(), order, quiet)
        elif (case := unrolling.compared()) is not None:
            yield partial(structure.by_cases, context, case, unrolling.rest(), quiet.or_vacuous)
        elif on := unrolling.counted():
            yield partial(quiet.induction, context, unrolling.rest(), on, lambda _: quiet)
        elif on := unrolling.length():
            yield partial(for_any, on)

    def _by_mean(self, context: Context, goal: Term, bound: means.Bound) -> Step | None:
        proof = means.by_bound(context, goal, bound, Tactics(_FIRST_TRY, self.notes, 2), self)
        if proof is not None and self.notes is not None:
            self.notes.append(Note(context, proof, reason=bound.reason))
        return proof

    def _moves(
        self, context: Context, goal: Term, main: bool
    ) -> Iterator[Callable[[], Step | None]]:
        poly = context.parameters.evaluated(normal(difference(goal))[0], 1)
        atoms = [
            (term_of(b[0]), w) for m, w in poly.items() for b in m if len(b) == 1 and not summed(b)
        ]
        undecided = [
            on
            for term, weight in atoms
            if (term.op == "abs" and (weight < 0 or goal.op == "eq")) or term.op == "indicator"
            for on in [plain(lift(0) <= term.args[0] if term.op == "abs" else term.args[0])]
            if not context.recall(key(on)) and not context.recall(key(~on))
        ]
        if undecided:
            yield partial(
                self.closing, structure.by_cases, context, undecided[0], goal, self.or_vacuous
            )
        if not main:
            return
        if _has_cases(goal) and (index := termwise.summed_index(goal)):
            yield lambda: self.closing(
                termwise.by_terms, context, goal, index, replace(self, moves=self.moves + 1)
            )
        if goal.op == "eq" and (context.has_bounds or _has_extremes(goal)):
            yield lambda: self.closing(structure.both_ways, context, goal, self)
        if goal is not FALSE and (goal.op == "lt" or not poly.keys() - {()} or context.has_bounds):
            yield lambda: self.closing(
                structure.by_contradiction,
                context,
                goal,
                Tactics(min(self.effort, 2 * _GLANCE + 1), self.notes, 0),
            )
        for on in () if _has_recurrence(context, goal) else _times(goal):
            yield partial(self.induction, context, goal, on, lambda name: self)

    def induction(
        self, context: Context, goal: Term, on: Variable, step: Callable[[Variable], structure.Then]
    ) -> Step | None:
        return self.closing(structure.by_induction, context, on, goal, self, step)

    def closing(
        self, move: Callable[..., Step | None], context: Context, *rest: Any
    ) -> Step | None:
        """Make a move, such as a split into cases, and note what its parts add up to."""
        proof = move(context, *rest)
        if proof is not None and self.notes is not None:
            self.notes.append(Note(context, proof, reason=closing_words(move.__name__, rest)))
        return proof

    def or_vacuous(
        self, context: Context, goal: Term, then: structure.Then | None = None
    ) -> Step | None:
        """Under a new hypothesis, a goal also follows if that hypothesis cannot hold."""
        if context.parameters.contradictory or context.plainly_false:
            absurd = side_condition(context, FALSE, 30)
            if absurd is not None:
                return steps.anything(absurd, goal)
        proof = (then or self)(context, goal)
        if proof is None and self.effort >= _LEAST_FOR_MOVES and goal is not FALSE:
            absurd = side_condition(context, FALSE, 50)
            return absurd and steps.anything(absurd, goal)
        return proof

    def _apply(self, context: Context, goal: Term, fact: Clause) -> Step | None:
        """A fact that says the very same, once its premises are shown."""
        if not all(context.solve(premise, self.effort // 2) for premise in fact.premises):
            return None
        proof = context.settle(fact.proof(), self.effort // 2)
        if self.notes is not None:
            self.notes.append(Note(context, proof, reason=fact.reason, wording=goal))
        return proof

    def _by_lemma(self, context: Context, goal: Term, lemma: backward.Application) -> Step | None:
        """A lemma that is a multiple of the goal, once its conditions are shown as main steps."""
        if not all(self(context, condition) for condition in lemma.conditions):
            return None
        proof = steps.combine(goal, [steps.product(lemma.fact.proof(), factor=lemma.factor)])
        proof = context.settle(proof, 80)
        if self.notes is not None:
            self.notes.append(Note(context, proof, reason=lemma.fact.reason))
        return proof

    def _unequal(self, context: Context, goal: Term, strict: Term) -> Step | None:
        proof = Tactics(self.effort, self.notes, 0)(context, strict)
        return proof and steps.unequal(proof, goal)


def _facts_like(
    context: Context, goal: Term, among: Sequence[Clause] | None = None
) -> Iterator[Clause]:
    """The instances of known facts and lemmas that are this statement."""
    for clause in (*context.known, *context.session.statements(goal)) if among is None else among:
        if clause.literal.op == goal.op and clause.reason not in context.session.unproved:
            match = Match(clause.schematic, strict=True)
            try:
                if not match.terms(clause.literal, goal, {}):
                    continue
            except ClaimError:
                continue
            for fact in made(clause, completed(match, (), context.variables | goal.free)):
                if key(fact.literal) is key(goal):
                    yield fact


def _smooth_like(context: Context, goal: Term) -> Iterator[Step]:
    """Proofs that the same family, written in another way, is smooth."""
    (f,) = goal.args
    for clause in context.known:
        g = clause.literal.args[0] if clause.literal.op == "smooth" else f
        if g is not f and g.sort == f.sort and not clause.schematic and not clause.premises:
            point = var(f.data[0].fresh(f.free | g.free))
            if normal(f(point) - g(point)) == ({}, ()):
                yield clause.proof()


def _guesses(context: Context, goal: Term) -> Iterator[dict[Variable, Term]]:
    """Plain values for one unknown that is said to exist."""
    bound = goal.args[0].data
    if len(bound) == 1:
        (v,) = bound
        numbers = [lift(1), lift(0)] if v.sort in (TIME, REAL) else []
        at_hand = [var(w) for w in in_order(context.variables | goal.free) if w.sort == v.sort]
        yield from ({v: value} for value in [*at_hand[:2], *numbers])


def _has_extremes(goal: Term) -> bool:
    return any(node.op in ("max", "min", "abs", "sup", "inf", "defined") for node in subterms(goal))


def _has_cases(goal: Term) -> bool:
    return any(node.op in ("max", "min", "abs", "indicator") for node in subterms(goal))


def _times(goal: Term) -> list[Variable]:
    return [v for v in in_order(goal.free) if v.sort == TIME and _counts(v, goal)][:2]


def _has_recurrence(context: Context, goal: Term) -> bool:
    """Whether a hypothesis gives the next term of a sequence that the goal has at any time."""
    entries = (node for node in subterms(goal) if node.op == "var")
    sequences = {x.data for x in entries if any(t.sort == TIME and t.op == "var" for t in x.args)}
    given = (clause for clause in context.known if clause.schematic and not clause.reason.routine)
    sides = [side for clause in given for side in clause.literal.args if side.op == "var"]
    inducting = any(clause.reason is structure.INDUCTION for clause in context.known)
    return not inducting and any(
        side.data in sequences and any(x.op == "add" for x in side.args) for side in sides
    )


def _counts(time: Variable, goal: Term) -> bool:
    """Whether a time counts steps or terms, or indexes a sequence of numbers."""
    poly = normal(difference(goal))[0]
    own = normal(var(time))[0]
    index = min(own)[0][0][1][0]
    atoms = {atom for monomial in poly for block in monomial for atom in block}
    return any(x == index or (x[0] == 0 and index in dict(x[2])) for atom in atoms for x in atom[1])
