"""From the two sides of a step to a claim, once for each plausible reading."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...claim import Claim, closed
from ...notation import is_running_index
from ...symbols import Actions, States
from ...terms import Term, forall, in_order, substitute, var
from ..syntax.tree import Node, Number, Relation
from . import doubts, indices, optima, relations, rules
from .attempts import Attempt, Attempts, Doubt, Force
from .doubts import Local
from .letters import has_path
from .scope import Scope, Setting

_OUTCOMES = "is any one of finitely many outcomes"
_UNUSED, _IN_GENERAL, _FIRST_TERMS = "is not used", "is used", "gives the first few members"


@dataclass(frozen=True)
class Reading:
    claim: Claim
    choices: Mapping[str, str]
    words: str
    doubts: tuple[Doubt, ...]
    unknown: int  # How many symbols had to be taken as arbitrary.
    force: Force

    @property
    def is_decisive(self) -> bool:
        """Whether it is an equation about whole trajectories, whose law and returns can be any."""
        return (
            _OUTCOMES in self.choices.values()
            and relation_of(self.claim).op == "eq"
            and not self.unknown
        )


def readings(
    left: Node, sign: str, right: Node, setting: Setting, hypotheses: Sequence[Relation] = ()
) -> Attempts[Reading]:
    return Attempts(partial(_read, left, relations.OPS[sign], right, setting, hypotheses))


def relation_of(claim: Claim) -> Term:
    statement = claim.statement
    return statement.args[0].args[0] if statement.op == "forall" else statement


def _read(
    left: Node,
    op: str,
    right: Node,
    setting: Setting,
    hypotheses: Sequence[Relation],
    attempt: Attempt,
) -> Reading:
    scope = Scope(attempt, setting)
    attempt.facts["bound"] = op != "eq"
    if (has_path(left) or has_path(right)) and attempt.choose(
        "a trajectory τ", [_OUTCOMES, "is a path of the MDP"]
    ) == _OUTCOMES:
        attempt.facts["paths are outcomes"] = True
        attempt.weaken(Force.GENERAL)
    if rules.has_recurrence((left, right), scope):
        use = attempt.choose("the recurrence", [_UNUSED, _IN_GENERAL, _FIRST_TERMS])
        attempt.facts["no recurrence"] = use == _UNUSED
        if use == _FIRST_TERMS:
            attempt.facts["first terms"] = 2 if hypotheses else 1
            attempt.note(f"each free index is {attempt.facts['first terms']}")
            attempt.weaken(Force.SPECIAL)
    sides = optima.compared(left, op, right, scope)
    loose: list[set[object]] = []
    if sides is None:
        sides = []
        for node, other in ((left, right), (right, left)):
            seen = len(attempt.visited)
            sides.append(relations.side(node, other, scope))
            named = {v for v in sides[-1].term.free if v.sort in (States, Actions)}
            loose.append({*named, *attempt.visited[seen:]})
        doubts.about_indices(loose, op, left, right, attempt)
    shapes = sorted((set(side.sorts) for side in sides), key=len)
    if (shapes[1] - shapes[0]) & {v.sort for side in sides for v in side.term.free}:
        attempt.doubt("one side is a whole table and the other a single entry")
    statement = relations.compared(op, *sides)
    given = [_hypothesis(node, scope) for node in hypotheses]
    doubts.about_terms(statement, given, attempt)
    claim = _claim(statement, [*given, *(Local(c) for c in attempt.conditions)])
    chosen = [
        f"{subject} {option}"
        for subject, option in attempt.choices.items()
        if len(attempt.options[subject]) > 1
    ]
    arbitrary = [f"{', '.join(attempt.unknown)} may be anything"] if attempt.unknown else []
    words = "; ".join([*chosen, *attempt.notes, *arbitrary])
    reasons = (*attempt.unknown.values(), *attempt.doubts)
    return Reading(
        claim, dict(attempt.choices), words, reasons, len(attempt.unknown), attempt.force
    )


def _hypothesis(node: Relation, scope: Scope) -> Term | Local:
    statement = relations.statement(node, scope)
    about_indices = any(
        indices.is_index(side, scope) and not isinstance(side, Number) for side in node.sides
    )
    return Local(statement) if about_indices else closed(statement)


def _claim(statement: Term, given: Sequence[Term | Local]) -> Claim:
    local = [part.statement for part in given if isinstance(part, Local)]
    local = [part for part in local if part.free & statement.free or not part.free]
    running = (v for part in local for v in part.free if is_running_index(v))
    fixed = {v: var(replace(v, kind="natural")) for v in running}
    hypotheses = [part for part in given if isinstance(part, Term)] + local
    statement, *hypotheses = (substitute(term, fixed) for term in (statement, *hypotheses))
    extra = in_order(v for v in statement.free - statement.args[0].free if is_running_index(v))
    return Claim(forall(extra, statement), dict.fromkeys(hypotheses))
