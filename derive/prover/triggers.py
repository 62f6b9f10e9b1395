"""Choosing values for a clause's families, by matching its atoms against those at hand.

A match is only a guess: it passes over arithmetic, and a useless instance simply never applies.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, product

from ..kernel.atoms import HEADS
from ..kernel.normal import normal
from ..sorts import ClaimError, IndexSet, Sort, Variable, fits, is_index, resort, sets_in
from ..terms import Term, alpha, head_of, lam, var
from .clauses import Clause, heads_in, pattern

ARITHMETIC = ("add", "sub", "mul", "neg", "sum", "series")
_MAX_INSTANCES = 12
_RANKS = {"defined": 0, "var": 2, "indicator": 2, "pow": 3, "div": 4, "size": 5}


@cache
def opened_head(number: int) -> tuple[Term, tuple[Variable, ...]]:
    """A head applied to pattern indices, and those indices."""
    term = HEADS[number]
    if term.op != "lam":
        return term, ()
    names = tuple(Variable(f"?{n}", v.sort) for n, v in enumerate(term.data))
    return term(*map(var, names)), names


def kind_of(number: int) -> tuple[str, object]:
    """What two heads must share to have a chance of matching."""
    term = opened_head(number)[0]
    return term.op, term.data


@dataclass
class Match:
    """Values for schematic variables and sets, as found so far."""

    schematic: Sequence[Variable]
    values: dict[Variable, Term] = field(default_factory=dict)
    sets: dict[IndexSet, IndexSet] = field(default_factory=dict)
    strict: bool = False  # Whether arithmetic is matched too, as it is written.

    def copy(self) -> Match:
        return Match(self.schematic, dict(self.values), dict(self.sets))

    def sorts(self, own: Sort, other: Sort) -> bool:
        for mine, theirs in zip(sets_in(own), sets_in(other), strict=False):
            self.sets.setdefault(mine, theirs)
        return fits(other, resort(own, self.sets))

    def bind(self, variable: Variable, value: Term) -> bool:
        known = self.values.setdefault(variable, value)
        return self.sorts(variable.sort, value.sort) and alpha(known) is alpha(value)

    def terms(self, own: Term, other: Term, names: dict[Variable, Variable | None]) -> bool:
        """Match two terms. `names` pairs their local variables; None awaits a partner."""
        if own.op == "var" and own.data in names and not own.args:
            if names[own.data] is None and head_of(other):
                names[own.data] = head_of(other)
            return self.sorts(own.sort, other.sort)
        if own.op == "var" and own.data in self.schematic:
            return self._family(own, other, names)
        if own.op == "lam" and other.op == "lam" and len(own.data) == len(other.data):
            inner = [Variable(f"!{len(names)}.{n}", v.sort) for n, v in enumerate(other.data)]
            mine = [Variable(v.name, w.sort) for v, w in zip(inner, own.data, strict=True)]
            names.update(zip(mine, inner, strict=True))
            typed = all(self.sorts(v.sort, w.sort) for v, w in zip(mine, inner, strict=True))
            return typed and self.terms(own(*map(var, mine)), other(*map(var, inner)), names)
        if own.op in ARITHMETIC and not self.strict and not own.free.isdisjoint(self.schematic):
            return other.op == own.op and len(own.args) == len(other.args)
        data = names.get(own.data, own.data) if own.op == "var" else own.data
        same = own.op == other.op and len(own.args) == len(other.args) and data == other.data
        return same and all(
            self.terms(x, y, names) for x, y in zip(own.args, other.args, strict=True)
        )

    def _family(self, own: Term, other: Term, names: dict[Variable, Variable | None]) -> bool:
        arguments = [head_of(arg) for arg in own.args]
        if any(v not in names for v in arguments):
            if other.op != "var" or len(other.args) != len(own.args):
                return False
            pairs = zip(own.args, other.args, strict=True)
            return self.bind(own.data, var(other.data)) and all(
                self.terms(x, y, names) for x, y in pairs
            )
        bound: list[Variable] = []
        for v in arguments:
            assert v is not None
            if names[v] is None:
                sort = resort(v.sort, self.sets)
                spare = (w for w in other.free if w.sort == sort and w.name[0] == "?")
                names[v] = min((w for w in spare if w not in names.values()), key=str, default=None)
            bound.append(
                names[v] or pattern(Variable("unused", resort(v.sort, self.sets)), set(bound))
            )
        if len(set(bound)) < len(bound):
            return False
        value = lam(bound, other)
        return all(v.name[0] != "!" for v in value.free) and self.bind(own.data, value)

    def heads(self, own: int, other: int) -> Match | None:
        """This match, extended so that one head becomes the other."""
        found, (mine, parameters) = self.copy(), opened_head(own)
        own_names = [Variable("!" + v.name, v.sort) for v in parameters]
        mine = HEADS[own](*map(var, own_names)) if own_names else mine
        try:
            matched = found.terms(mine, opened_head(other)[0], dict.fromkeys(own_names))
        except ClaimError:
            return None
        return found if matched else None


@cache
def triggers(clause: Clause) -> list[int]:
    """The heads of a clause that say something about its families: all but their own entries."""
    terms = ((number, opened_head(number)[0]) for number in clause.heads)
    return [n for n, term in terms if term.op != "var" or term.data not in clause.schematic]


@cache
def best_triggers(clause: Clause) -> list[int]:
    """The triggers that say most: those that call for the clause."""
    calling = triggers(clause)
    if clause.reason.rewrites is not None:
        calling = [n for n in heads_in(normal(clause.literal.args[0])[0]) if n in calling]
    ranks = {n: _RANKS.get(kind_of(n)[0], 1) - _is_particular(n) for n in calling}
    return [n for n, rank in ranks.items() if rank == min(ranks.values())]


def _is_particular(number: int) -> bool:
    """Whether a quantity is taken at something built up, as V is at a greedy policy."""
    term = opened_head(number)[0]
    bodies = (arg.args[0] if arg.op == "lam" else arg for arg in term.args)
    return term.op == "defined" and any(x.op != "var" and not is_index(x.sort) for x in bodies)


@cache
def _started(clause: Clause, own: int, other: int) -> Match | None:
    return Match(clause.families).heads(own, other)


def instances(
    clause: Clause,
    other: int,
    known: Sequence[int],
    guesses: Sequence[int],
    variables: frozenset[Variable],
) -> Iterator[Match]:
    """The matches in which a best trigger is the head `other`, and the rest are among those known.

    A family that no trigger fixes may be one of the `guesses`.
    """
    for own in (n for n in best_triggers(clause) if kind_of(n) == kind_of(other)):
        if (start := _started(clause, own, other)) is not None:
            for match in joined(start, [n for n in triggers(clause) if n != own], known):
                yield from completed(match, guesses, variables)


def made(clause: Clause, matches: Iterator[Match]) -> list[Clause]:
    found = []
    for match in islice(matches, _MAX_INSTANCES):
        try:
            found.append(
                clause.instance(match.values, {a: b for a, b in match.sets.items() if a != b})
            )
        except ClaimError:
            continue
    return found


def joined(match: Match, pending: list[int], known: Sequence[int]) -> Iterator[Match]:
    unbound = {v for v in match.schematic if v not in match.values and not is_index(v.sort)}
    pending = [n for n in pending if not HEADS[n].free.isdisjoint(unbound)]
    if not pending:
        yield match
        return
    own, *rest = pending
    for other in known:
        if kind_of(other) == kind_of(own) and (extended := match.heads(own, other)):
            yield from joined(extended, rest, known)
    yield from joined(match, rest, known)


def completed(
    match: Match, known: Sequence[int], variables: frozenset[Variable]
) -> Iterator[Match]:
    """Give each family that no trigger fixed its namesake, or an atom at hand of its sort."""
    open_ = [v for v in match.schematic if v not in match.values]
    choices = [_candidates(v, resort(v.sort, match.sets), known, variables) for v in open_]
    for choice in product(*choices):
        chosen = {v: value for v, value in zip(open_, choice, strict=True) if value is not None}
        if len(set(chosen.values())) == len(chosen):
            yield Match(match.schematic, {**match.values, **chosen}, match.sets)


def _candidates(
    variable: Variable, sort: Sort, known: Sequence[int], variables: frozenset[Variable]
) -> list[Term | None]:
    namesake = Variable(variable.name.lstrip("?"), sort, variable.latex, variable.kind)
    own: list[Term | None] = [var(namesake)] if namesake in variables else []
    if is_index(sort):
        return [*own, None] if variable.kind != "real" else [None]
    if own and variable.kind != "real":
        return own
    others = (HEADS[number] for number in known if HEADS[number].sort == sort)
    simple = [x for x in others if (x.args[0] if x.op == "lam" else x).op in ("var", "defined")]
    alike = [
        x
        for x in simple
        if variable.kind == "real" or ((v := head_of(x)) and v.kind.endswith(variable.kind))
    ]
    return own + [x for x in alike if head_of(x) != namesake]
