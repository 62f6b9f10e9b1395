"""What examining a claim returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derive.sorts import Variable
    from derive.terms import Term


@dataclass(frozen=True)
class Quantity:
    """A subterm's value in a counterexample: nested lists, one level for each of `indices`."""

    term: Term
    indices: tuple[Variable, ...]
    value: Any


@dataclass(frozen=True)
class Counterexample:
    """A case that meets the hypotheses and breaks the statement, confirmed without rounding.

    Numbers are strings: "1/3", "inf", or "0.189540…" for one known only to lie in an interval,
    whose digits are all certain. States, actions and times are integers from 0. `values` holds
    nested lists by variable name. `notes` says how to read those that are not plain tables, such
    as a sequence or a function of θ. `relation` is the part of the statement that fails, at
    `indices`; `lhs` and `rhs` are its two sides, or None if it is no comparison.
    """

    sizes: dict[str, int]
    values: dict[str, Any]
    variables: dict[str, Variable]
    indices: dict[str, int]
    relation: Term
    lhs: str | None
    rhs: str | None
    exact: bool = True
    quantities: tuple[Quantity, ...] = ()
    notes: dict[str, str] = field(default_factory=dict)
    stored: bool = False


@dataclass(frozen=True)
class Evidence:
    """The outcome of testing a claim.

    `cases` met the hypotheses and the statement; `nondegenerate` of them have at least two
    elements in every set and every bounded number strictly inside its range. `undefined` is a
    subterm that had no value in some case that met the hypotheses. `reason` is set when the
    claim has neither passed nor been refuted: it cannot be evaluated, no case meets its
    hypotheses, or a violation seen in floats stayed `unconfirmed`.
    """

    cases: int
    counterexample: Counterexample | None = None
    reason: str | None = None
    nondegenerate: int = 0
    undefined: Term | None = None
    unconfirmed: bool = False
    met_hypotheses: int = 0
