"""What is known, cut into clauses: for all values of some variables, premises give a literal."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from math import inf

from ..kernel import KernelError, Step
from ..kernel.atoms import HEADS, inside
from ..kernel.logic import plain
from ..kernel.normal import normal
from ..kernel.polynomial import Poly
from ..kernel.rules import difference
from ..sorts import Sets, Variable, is_index, resort
from ..terms import Term, fresh_copies, in_order, substitute, var
from . import absolute, steps

RELATIONS = ("eq", "le", "lt")


class Unproved(KernelError):
    """A lemma that a proof wanted to use has no proof itself."""


@dataclass(frozen=True)
class Reason:
    """Why a clause holds, for a reader. A `routine` one is not worth a line of its own."""

    text: str
    lemma: str | None = None
    routine: bool = False
    cost: float = field(default=1.0, compare=False)  # How reluctant the search is to use it.
    source: object = None  # Tells apart lemmas that read alike.
    reach: float = field(default=inf, compare=False)  # How far from the goal it may be used.
    patience: int = field(default=80, compare=False)  # Rows to spend on each of its premises.
    rewrites: int | None = field(default=None, compare=False)  # See `Facts._entries`.

    def of(self, source: object) -> Reason:
        return replace(self, source=source)


@dataclass(eq=False)
class Clause:
    """`proof()` concludes the literal, with the premises among its hypotheses."""

    literal: Term
    premises: tuple[Term, ...]
    schematic: tuple[Variable, ...]
    reason: Reason
    proof: Callable[[], Step]
    _instances: dict[object, Clause] = field(default_factory=dict, init=False)

    @cached_property
    def families(self) -> tuple[Variable, ...]:
        """The schematic variables that must get a value before the search can use the clause."""
        return tuple(v for v in self.schematic if not is_pattern(v))

    @cached_property
    def poly(self) -> Poly:
        """What the literal says is 0 or positive; nothing, if it is no such relation."""
        try:
            return normal(difference(self.literal))[0] if self.literal.op in RELATIONS else {}
        except KernelError:
            return {}

    @cached_property
    def heads(self) -> list[int]:
        return heads_in(self.poly)

    def instance(self, values: Mapping[Variable, Term], sets: Sets) -> Clause:
        """The clause with these values. Indices that get none become patterns again."""
        key = (tuple(values.get(v) for v in self.schematic), frozenset(sets.items()))
        if key not in self._instances:
            self._instances[key] = self._instance(dict(values), sets)
        return self._instances[key]

    def for_all(self, indices: Sequence[Variable], reason: Reason) -> Clause:
        """The clause for any value of some indices that it mentions."""
        general = Clause(
            self.literal, self.premises, (*self.schematic, *indices), reason, self.proof
        )
        return general.instance({}, {})

    def _instance(self, values: dict[Variable, Term], sets: Sets) -> Clause:
        taken = set(self.literal.free).union(*(value.free for value in values.values()))
        for v in (v for v in self.schematic if v not in values and is_index(v.sort)):
            if not is_pattern(v) or v.sort in sets or any(v in x.free for x in values.values()):
                values[v] = var(pattern(replace(v, sort=resort(v.sort, sets)), taken))
                taken.add(values[v].data)
        literal, *premises = (
            plain(substitute(term, values, sets)) for term in (self.literal, *self.premises)
        )
        patterns = (v for v in _free([literal, *premises]) if is_pattern(v))
        proof = cache(lambda: steps.instantiate(self.proof(), values, sets))
        return Clause(literal, tuple(premises), tuple(patterns), self.reason, proof)


def proved_clause(proof: Step, reason: Reason) -> Clause:
    """The clause that a step concludes, for all values of its pattern indices."""
    literal = steps.shown(proof)
    patterns = tuple(v for v in in_order(literal.free) if is_pattern(v))
    return Clause(literal, (), patterns, reason, lambda: proof)


def is_pattern(variable: Variable) -> bool:
    """Whether a variable is an index that matching fills in. No hypothesis mentions one."""
    return variable.name.startswith("?") and is_index(variable.sort)


def pattern(variable: Variable, taken: set[Variable] | frozenset[Variable]) -> Variable:
    name = "?" + variable.name.lstrip("?")
    return Variable(name, variable.sort, variable.latex, tag=variable.tag).fresh(taken)


def _free(terms: list[Term]) -> list[Variable]:
    return in_order(frozenset().union(*(term.free for term in terms)))


def heads_in(poly: Poly) -> list[int]:
    """The heads of a polynomial's atoms, and of the indices in them that are not variables."""
    atoms = [atom for monomial in poly for block in monomial for atom in block]
    indices = sorted({x for atom in atoms for x in inside(atom) if x[0] > 0})
    return list(
        dict.fromkeys(x[0] for x in (*atoms, *indices) if x[1] or HEADS[x[0]].args or x in atoms)
    )


def clauses(
    statement: Term,
    proof: Callable[[], Step],
    reason: Reason,
    premises: tuple[Term, ...] = (),
    schematic: tuple[Variable, ...] = (),
) -> Iterator[Clause]:
    """The clauses of a statement in plain form, which `proof()` concludes."""

    def then(rule: Callable[..., Step], *arguments: object) -> Callable[[], Step]:
        return cache(lambda: rule(proof(), *arguments))

    if statement.op == "and":
        for n, part in enumerate(statement.args):
            first = then(partial(steps.step, "conjunct"), n)
            yield from clauses(part, first, reason, premises, schematic)
    elif statement.op == "forall":
        (body,) = statement.args
        taken = {*schematic, *_free([statement, *premises])}
        names = fresh_copies((pattern(v, taken) for v in body.data), taken)
        values = tuple(map(var, names))
        opened = plain(body(*values))
        yield from clauses(
            opened, then(steps.specialise, values), reason, premises, (*schematic, *names)
        )
    elif statement.op == "implies":
        premise, conclusion = statement.args
        applied = then(lambda rule: steps.step("apply", rule, steps.assume(premise)))
        yield from clauses(
            conclusion, applied, reason, (*premises, *steps.parts_of(premise)), schematic
        )
    else:
        used = _free([statement, *premises])
        yield Clause(statement, premises, tuple(v for v in schematic if v in used), reason, proof)
        for sign in (1, -1) if statement.op == "le" and statement.args[0].op == "abs" else ():
            side, shown = absolute.one_side(statement, sign), then(absolute.prove_one_side, sign)
            yield from clauses(side, shown, reason, premises, schematic)


def general_clauses(
    statement: Term, hypotheses: tuple[Term, ...], proof: Callable[[], Step], reason: Reason
) -> list[Clause]:
    """The clauses of a lemma or an axiom, in which every variable is schematic."""
    variables = tuple(_free([statement, *hypotheses]))
    return list(clauses(plain(statement), proof, reason, tuple(map(plain, hypotheses)), variables))
