"""A claim: one statement with its hypotheses, and any hints for the prover."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .notation import is_running_index
from .signature import RELATIONS
from .sorts import PROP, ClaimError
from .standing import standing
from .terms import Term, forall, in_order, lift, subterms


@dataclass(frozen=True)
class Use:
    """Hint: use a lemma, given as a claim or by its id, with these values for its variables."""

    lemma: Claim | str | Term
    values: Mapping[Term, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Square:
    """Hint: this term's square is not negative, for every value of its indices."""

    term: Term


@dataclass(frozen=True)
class Induction:
    """Hint: go by induction on this time variable."""

    on: Term


@dataclass(frozen=True)
class Cases:
    """Hint: argue once with this statement, and once with its negation."""

    on: Term


@dataclass(frozen=True)
class Witness:
    """Hint: these values make an existence true, or attain a supremum or an infimum."""

    values: Mapping[Term, Any]


@dataclass(frozen=True)
class Obtain:
    """Hint: prove that something exists, then call it by its bound name in later hints."""

    statement: Term
    by: tuple[Hint, ...] = ()


@dataclass(frozen=True)
class Have:
    """Hint: prove this statement first, with hints of its own. A bare statement means the same."""

    statement: Term
    by: tuple[Hint, ...] = ()


Hint = Use | Square | Induction | Cases | Witness | Obtain | Have | Term


class Claim:
    """A statement about every finite MDP that meets the hypotheses.

    Each variable brings the standing hypotheses of its kind, and `given` adds more. An index
    left free in a hypothesis means "for every". So does one left free on the left side of the
    statement; one that first appears further right is taken for a slip, unless `ForAll` binds it.
    Hints in `by` only guide the search: no hint can make a false claim `proved`.
    `lines` are chains for readers. A derivation shows one in the place of the step that has the
    same two ends, once each link is proved. The search for the proof never sees them.
    """

    def __init__(
        self,
        statement: Any,
        given: Iterable[Any] = (),
        *,
        id: str | None = None,
        by: Iterable[Hint] = (),
        lines: Term | Iterable[Term] = (),
    ) -> None:
        self.id = id
        self.statement = _statement(statement)
        _require_bound_indices(self.statement)
        stated = [given] if isinstance(given, Term) else given
        self.given = tuple(closed(_statement(hypothesis)) for hypothesis in stated)
        mentioned = self.statement.free.union(*(hypothesis.free for hypothesis in self.given))
        self.standing = tuple(h for v in in_order(mentioned) for h in standing(v))
        self.by = tuple(by)
        self.lines = tuple(map(_chain, [lines] if isinstance(lines, Term) else lines))

    @property
    def hypotheses(self) -> tuple[Term, ...]:
        """All that the claim assumes: the standing hypotheses, then the given ones."""
        return self.standing + self.given

    @property
    def unread(self) -> str | None:
        """What in the claim lies outside the language, if anything does."""
        nodes = (node for term in (self.statement, *self.given) for node in subterms(term))
        return next((node.data for node in nodes if node.op == "foreign"), None)

    def changed(self, **fields: Any) -> Claim:
        """A copy with another `statement`, `standing`, `given`, `by` or `id`, taken as it is."""
        other = copy.copy(self)
        vars(other).update(fields)
        return other

    def without(self, hypothesis: Term) -> Claim:
        return self.changed(
            standing=tuple(h for h in self.standing if h is not hypothesis),
            given=tuple(h for h in self.given if h is not hypothesis),
        )

    def links(self) -> tuple[Claim, ...]:
        """One claim for each link of a chain; any other claim is its own only link."""
        if self.statement.op == "and" and self.statement.data == "chain":
            return tuple(self.changed(statement=link) for link in self.statement.args)
        return (self,)

    def __repr__(self) -> str:
        return f"Claim({self.id or self.statement})"


def closed(statement: Term) -> Term:
    """The statement for every value of its free indices."""
    seen = dict.fromkeys(node.data for node in subterms(statement) if node.op == "var")
    return forall((v for v in seen if v in statement.free and is_running_index(v)), statement)


def _statement(value: Any) -> Term:
    term = lift(value)
    if term.sort != PROP:
        raise ClaimError(f"{term} is not a statement: write Eq(left, right) or left <= right")
    return term


def _chain(value: Any) -> Term:
    if not isinstance(value, Term) or value.data != "chain":
        raise ClaimError(f"each of a claim's lines must be a Chain, but {value} is not")
    return value


def _require_bound_indices(statement: Term) -> None:
    chain = statement.op == "and" and statement.data == "chain"
    first = statement.args[0] if chain else statement
    if first.op in RELATIONS:
        left = first.args[0]
        loose = [str(v) for v in in_order(statement.free - left.free) if is_running_index(v)]
        if loose and left.op != "num":
            raise ClaimError(
                f"unbound index {', '.join(loose)}: it is not on the left side, and no sum binds "
                "it. Sum over it, or wrap the statement in ForAll if it holds for every value"
            )
    elif statement.op == "and":
        for part in statement.args:
            _require_bound_indices(part)
