"""What is known at one point of a proof, and how much more work the proof may take."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..kernel import KernelError, Step, conclude
from ..kernel.atoms import Index, head
from ..kernel.polynomial import Poly
from ..kernel.rules import key
from ..sorts import IndexSet, Variable, is_index
from ..terms import Term, in_order, subterms, var
from . import steps
from .clauses import RELATIONS, Clause, Reason, clauses
from .congruence import solved_variable
from .parameters import Parameters
from .triggers import best_triggers, kind_of

_ATOMS_PER_STEP = 20


class OutOfBudget(Exception):
    """The proof has used all the work that it was allowed."""


class Shelf:
    """Clauses, filed under the kinds of atom that call for them."""

    def __init__(self, known: Iterable[Clause] = ()) -> None:
        self.by_kind: dict[object, list[Clause]] = {}
        for clause in known:
            for kind in dict.fromkeys(map(kind_of, best_triggers(clause))):
                self.by_kind.setdefault(kind, []).append(clause)


@dataclass
class Session:
    """One attempt at one claim."""

    lemmas: Callable[[int], Iterable[Clause]]  # The lemmas that a head calls for.
    statements: Callable[[Term], Iterable[Clause]]  # The lemmas that may be this statement.
    named: Callable[[Any], Sequence[Clause]]  # A lemma's or an axiom's clauses.
    solve: Callable[[Context, Term, int], Step | None]  # Proves a side condition, with some effort.
    work: float
    failed_hints: list[Term] = field(default_factory=list)
    unproved: set[Reason] = field(default_factory=set)
    pending: set[tuple[Term, frozenset[Term]]] = field(default_factory=set)
    proved: dict[Term, list[Step]] = field(default_factory=dict)
    obstacles: list[str] = field(default_factory=list)
    open_goal: Term | None = None

    def remember(self, proof: Step) -> None:
        self.proved.setdefault(key(steps.shown(proof)), []).append(proof)

    def spend(self, amount: float = 1, written: Poly | None = None) -> None:
        """Count some steps, and more for a large polynomial that they wrote out."""
        atoms = sum(len(block) for monomial in written or () for block in monomial)
        self.work -= amount + atoms / _ATOMS_PER_STEP
        if self.work < 0:
            raise OutOfBudget


class Context:
    """Hypotheses, and the clauses that follow from them. `extended` gives a new one."""

    def __init__(self, session: Session, variables: Iterable[Variable]) -> None:
        self.session = session
        self.variables = frozenset(variables)  # Every name in use.
        self.hypotheses: frozenset[Term] = frozenset()
        self.known: tuple[Clause, ...] = ()
        self.failed: dict[Term, int] = {}  # The most effort that was not enough.
        self.usable: dict[Clause, Step | None] = {}

    def extended(self, known: Iterable[Clause] = (), variables: Iterable[Variable] = ()) -> Context:
        added = tuple(known)
        other = Context(self.session, self.variables.union(variables))
        other.hypotheses, other.known = self.hypotheses, self.known + added
        other.usable = dict(self.usable) if added else self.usable
        if not added:
            other.failed = self.failed
            vars(other).update(parameters=self.parameters, shelf=self.shelf)
        return other

    def knowing(self, proof: Step, reason: Reason) -> Context:
        """With one more statement, which this step proves or assumes."""
        sequent = conclude(proof)
        other = self.extended(
            clauses(sequent.conclusion, lambda: proof, reason), sequent.conclusion.free
        )
        other.hypotheses = self.hypotheses | sequent.hypotheses
        self.session.remember(proof)
        return other

    def recall(self, name: Term) -> Step | None:
        """A proof that is at hand of the statement with this key."""
        found = self.session.proved.get(name, ())
        return next((x for x in found if conclude(x).hypotheses <= self.hypotheses), None)

    def about(self, variable: Variable) -> list[Term]:
        """The hypotheses that mention a variable."""
        return sorted((h for h in self.hypotheses if variable in h.free), key=head)

    @cached_property
    def has_bounds(self) -> bool:
        """Whether an inequality is known beyond the standing hypotheses."""
        return any(c.literal.op in ("le", "lt") and not c.reason.routine for c in self.known)

    @cached_property
    def constrained(self) -> frozenset[Variable]:
        """The variables that something is known about, beyond the standing hypotheses."""
        return frozenset().union(*(clause.literal.free for clause in self.stated))

    @cached_property
    def heads(self) -> list[int]:
        """The atoms that something is known about, beyond the standing hypotheses."""
        return [n for c in self.stated if not c.families for n in c.heads]

    @cached_property
    def solved(self) -> list[tuple[Variable, Clause]]:
        """The variables that an equation gives outright, each with that equation."""
        pairs = ((solved_variable(c), c) for c in self.stated)
        return [(variable, clause) for variable, clause in pairs if variable]

    @cached_property
    def equal_indices(self) -> list[Clause]:
        """The known equations between elements of a finite set."""
        equations = (c for c in self.known if c.literal.op == "eq" and not c.families)
        return [c for c in equations if isinstance(c.literal.args[0].sort, IndexSet)]

    @cached_property
    def stated(self) -> list[Clause]:
        """The facts at hand beyond the standing hypotheses."""
        return [clause for clause in self.known if not clause.reason.routine]

    @cached_property
    def denials(self) -> list[Clause]:
        """The facts at hand that two things differ."""
        return [c for c in self._ground if c.literal.op == "ne"]

    @cached_property
    def same_indices(self) -> list[Clause]:
        """The facts at hand that an index is another one, in which it does not occur."""
        equations = (c for c in self._ground if c.literal.op == "eq")
        return [
            c
            for c in equations
            if not steps.of_numbers(c.literal)
            and c.literal.args[0] not in subterms(c.literal.args[1])
        ]

    @property
    def _ground(self) -> list[Clause]:
        return [c for c in self.known if not c.schematic and not c.premises]

    @cached_property
    def plainly_false(self) -> bool:
        constants = (c for c in self.known if not c.premises and set(c.poly) <= {()})
        return any(c.literal.op in RELATIONS and not _is_true(c) for c in constants)

    def assuming(self, statement: Term, reason: Reason) -> Context:
        return self.knowing(steps.step("assume", statement), reason)

    @cached_property
    def fixed(self) -> frozenset[Variable]:
        return frozenset().union(*(hypothesis.free for hypothesis in self.hypotheses))

    @cached_property
    def indices(self) -> list[Index]:
        return [(head(var(v)), ()) for v in in_order(self.variables) if is_index(v.sort)]

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.known)

    @cached_property
    def shelf(self) -> Shelf:
        return Shelf(clause for clause in self.known if clause.families)

    def solve(self, goal: Term, effort: int) -> Step | None:
        return self.session.solve(self, goal, effort)

    def settle(self, proof: Step, effort: int) -> Step:
        """The same conclusion from this context's hypotheses alone."""
        for need in sorted(conclude(proof).hypotheses - self.hypotheses, key=head):
            found = self.solve(need, effort)
            if found is None:
                raise KernelError(f"could not show that {need}")
            proof = steps.step("apply", steps.step("discharge", proof, need), found)
        return proof


def _is_true(constant: Clause) -> bool:
    value = constant.poly.get((), 0)
    return {"eq": value == 0, "le": value >= 0, "lt": value > 0}[constant.literal.op]
