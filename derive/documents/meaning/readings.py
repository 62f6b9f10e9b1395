"""From the two sides of a step to a claim, once for each plausible reading."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ... import symbols as usual
from ...claim import Claim, closed
from ...notation import Eq, Size, is_running_index
from ...sorts import REAL, TIME, Variable, domain_of, value_sort
from ...symbols import Actions, States
from ...terms import Term, forall, in_order, lift, substitute, subterms, var
from ..syntax.tree import Node, Number, Relation, Symbol, Terms, factors, row, symbols
from . import arrays, expressions, indices, model, policies, relations, rules
from .arrays import Array
from .attempts import Attempt, Attempts, Doubt, Force
from .letters import among, bound_by, has_path, mentions
from .scope import Scope, Setting

_OUTCOMES = "is any one of finitely many outcomes"
_SAME_OBJECTIVE, _ONE_ACTION = "have the same objective", "are compared with a single action"
_UNUSED, _IN_GENERAL, _FIRST_TERMS = "is not used", "is used", "gives the first few members"
_OPTIMA = {r"\max": 1, r"\sup": 1, r"\argmax": 1, r"\min": -1, r"\inf": -1, r"\argmin": -1}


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
            and _relation(self.claim).op == "eq"
            and not self.unknown
        )


def readings(
    left: Node, sign: str, right: Node, setting: Setting, hypotheses: Sequence[Relation] = ()
) -> Attempts[Reading]:
    return Attempts(partial(_read, left, relations.OPS[sign], right, setting, hypotheses))


def is_standard(reading: Reading) -> bool:
    """Whether every symbol has a meaning that it would keep in any other step."""
    finite = reading.choices.get("returns") == "stop at the horizon"
    return reading.force == Force.EXACT and not reading.unknown and not finite


def both_vanish(claim: Claim) -> Claim | None:
    """The claim that both sides are 0, unless the step itself says so of one."""
    bound, relation = (), claim.statement
    if relation.op == "forall":
        bound, relation = relation.args[0].data, relation.args[0].args[0]
    if lift(0) in relation.args or relation.args[0].sort != REAL:
        return None
    left, right = relation.args
    return claim.changed(statement=forall(bound, Eq(abs(left) + abs(right), 0)))


def shares_quantities(lemma: Claim, claim: Claim) -> bool:
    """Whether an earlier step speaks of nothing that a later one lacks, as a useful lemma does."""
    ours, theirs = (
        {node.data for node in subterms(c.statement) if node.op == "defined"}
        for c in (lemma, claim)
    )
    tables = {v for v in lemma.statement.free if domain_of(v.sort)}
    return tables <= claim.statement.free and bool(ours & theirs or not ours)


def restricts_policy(reading: Reading) -> bool:
    """Whether a reading has used what the document says about a policy."""
    assumed = (reading.claim.changed(statement=given) for given in reading.claim.given)
    defined = policies.AS_DEFINED in reading.choices.values()
    return defined or any("policy" in ingredients(claim) for claim in assumed)


def ingredients(claim: Claim) -> set[str]:
    """What a statement is made of, in the words of the `affects` in `data/prose.toml`."""
    found = {n.data.name if n.op == "defined" else n.op for n in subterms(claim.statement)}
    found |= {"anything", *map(_role, claim.statement.free)}
    return found | {"reward" for _ in _rewards(claim.statement)}


def singles_out_policy(reading: Reading) -> bool:
    """Whether a step has the form of a statement about an improved or an optimal policy."""
    relation = _relation(reading.claim)
    sides = [{v for v in side.free if _role(v) == "policy"} for side in relation.args]
    parts = [ingredients(reading.claim.changed(statement=side)) for side in relation.args]
    measured = {"abs", "KL", "TV", "log", "div", "max"} & (parts[0] | parts[1])
    if relation.op != "eq" and len(sides[0] | sides[1]) > 1 and not measured:
        return True
    best = [bool({"max", "argmax", "sup", "V*", "Q*"} & found) for found in parts]
    return bool(sides[0] - sides[1] and best[1]) or bool(sides[1] - sides[0] and best[0])


def _relation(claim: Claim) -> Term:
    statement = claim.statement
    return statement.args[0].args[0] if statement.op == "forall" else statement


def _role(variable: Variable) -> str:
    domain, value = domain_of(variable.sort), value_sort(variable.sort)
    if domain == (States,) and value == Actions:
        return "policy"
    if "distribution" not in variable.kind:
        return ""
    moves = domain == (States, Actions, States)
    return "transition" if moves else "policy" if domain[-1] == Actions else "start"


def hides_discount(reading: Reading, setting: Setting) -> bool:
    """Whether a step with no γ relates a discounted quantity to what happens over time."""
    if usual.gamma.data not in reading.claim.statement.free:
        return False
    timed = any(
        among(s, "rewards")
        or among(s, "transitions")
        or s.name in (r"\Pr", "d", r"\rho", r"\mu", r"\eta", "G", "J", r"\tau")
        for s in setting.symbols
    )
    return timed or "expect" in ingredients(reading.claim)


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
    if has_path(left) or has_path(right):
        if attempt.choose("a trajectory τ", [_OUTCOMES, "is a path of the MDP"]) == _OUTCOMES:
            attempt.facts["paths are outcomes"] = True
            attempt.weaken(Force.GENERAL)
    if rules.has_recurrence((left, right), scope):
        chosen = attempt.choose("the recurrence", [_UNUSED, _IN_GENERAL, _FIRST_TERMS])
        attempt.facts["no recurrence"] = chosen == _UNUSED
        if chosen == _FIRST_TERMS:
            attempt.facts["first terms"] = 2 if hypotheses else 1
            attempt.note(f"each free index is {attempt.facts['first terms']}")
            attempt.weaken(Force.SPECIAL)
    sides = _optima(left, op, right, scope)
    loose: list[set[object]] = []
    if sides is None:
        sides = []
        for node, other in ((left, right), (right, left)):
            seen = len(attempt.visited)
            sides.append(relations.side(node, other, scope))
            named = {v for v in sides[-1].term.free if v.sort in (States, Actions)}
            loose.append({*named, *attempt.visited[seen:]})
        _doubt_loose(loose, op, left, right, attempt)
    shapes = sorted((set(side.sorts) for side in sides), key=len)
    if (shapes[1] - shapes[0]) & {v.sort for side in sides for v in side.term.free}:
        attempt.doubt("one side is a whole table and the other a single entry")
    statement = relations.compared(op, *sides)
    given = [_hypothesis(node, scope) for node in hypotheses]
    _doubt_terms(statement, given, attempt)
    claim = _claim(statement, [*given, *(Local(c) for c in attempt.conditions)])
    chosen = [
        f"{subject} {option}"
        for subject, option in attempt.choices.items()
        if len(attempt.options[subject]) > 1
    ]
    arbitrary = [f"{', '.join(attempt.unknown)} may be anything"] if attempt.unknown else []
    words = "; ".join([*chosen, *attempt.notes, *arbitrary])
    doubts = (*attempt.unknown.values(), *attempt.doubts)
    return Reading(claim, dict(attempt.choices), words, doubts, len(attempt.unknown), attempt.force)


@dataclass(frozen=True)
class Local:
    """A hypothesis about the step's own indices, and not about all their values."""

    statement: Term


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


def _optima(left: Node, op: str, right: Node, scope: Scope) -> list[Array] | None:
    """Two optima over policies or parameters, which are compared through their objectives."""
    (ours, first), (theirs, second) = _optimum(left), _optimum(right)
    if ours is None or theirs is None or ours.subs != theirs.subs:
        return None
    variable = bound_by(ours)[0]
    kinds = indices.kinds(variable, scope)
    places = ["arg" in symbol.name for symbol in (ours, theirs)]
    if kinds not in (("policy",), ("parameter",)) or places[0] != places[1]:
        return None
    attempt, alike = scope.attempt, _OPTIMA[ours.name] == _OPTIMA[theirs.name]
    options = [_SAME_OBJECTIVE] * (alike or places[0]) + [_ONE_ACTION] * (
        not places[0] and kinds == ("policy",)
    )
    if not options:
        return None
    x, y = (expressions.value(body, scope) for body in (first, second))
    if attempt.choose("the two optima", options) == _ONE_ACTION:
        attempt.weaken(Force.SPECIAL)
        attempt.note(f"with a single action there is one policy, so each optimum is its objective")
        attempt.conditions[Eq(Size(Actions), 1)] = None
        return [x, y]
    attempt.weaken(Force.GENERAL)
    attempt.note("the objectives themselves are compared")
    if places[0]:  # The best point is the same under a positive factor, or a sign with min for max.
        scales = {"1": lift(1)} | {
            str(s): c for c, s in attempt.constants.items() if c.data.kind == "positive"
        }
        scales |= {f"1/{name}": 1 / c for name, c in scales.items() if name != "1"}
        scale = scales[attempt.choose("the right one is scaled by", list(scales))]
        y = y if scale is lift(1) else arrays.times(Array(scale), y)
        y = y if alike else y.map(Term.__neg__)
    return [x, y]


def _optimum(node: Node) -> tuple[Symbol | None, Node]:
    """The operator that a side starts with, and the objective, which is all that follows."""
    rows = node.rows if isinstance(node, Terms) and node.signs[0] == "+" else (node,)
    first, *rest = factors(rows[0])
    if (
        not isinstance(first, Symbol)
        or first.name not in _OPTIMA
        or len(bound_by(first)) != 1
        or not rest
    ):
        return None, node
    body = row(tuple(rest))
    return first, replace(node, rows=(body, *rows[1:])) if isinstance(node, Terms) else body


def _doubt_loose(
    loose: list[set[object]], op: str, left: Node, right: Node, attempt: Attempt
) -> None:
    """A state or an action on one side only is often a sample, or tied to the others in prose."""
    moments = [{place[1] for place in side if isinstance(place, tuple)} for side in loose]
    random = [len(found) > 1 or any(not _is_free(t, attempt) for t in found) for found in moments]
    if all(random):
        return
    if any(random):
        attempt.doubt("one side is a sample and the other is not, so it may hold only on average")
        return
    for item in sorted(loose[0] ^ loose[1], key=str):
        if isinstance(item, Variable):
            name, later = item.latex, "'" in item.latex
        else:
            assert isinstance(item, tuple)
            name, later = f"{'s' if item[0] == States else 'a'}_{{{item[1]}}}", False
        own, other = (left, right) if item in loose[0] else (right, left)
        if name == "s_{0}" and model.FIRST_STATE in attempt.choices or _escapes(name, own, other):
            continue
        against_number = isinstance(left, Number) or isinstance(right, Number)
        if later or not mentions(own, frozenset([name])) or (op == "eq" and not against_number):
            attempt.doubt(f"{name} is on one side only, and may be a sample or a particular choice")


def _escapes(name: str, own: Node, other: Node) -> bool:
    """Whether an index is written free on one side, although the step sums over it elsewhere.

    One that follows its sum does not count: that sum may be meant to reach further.
    """
    for symbol in symbols(own):
        if name in map(str, bound_by(symbol)):
            return False
        if str(symbol) == name:
            binds = (name in map(str, bound_by(s)) for side in (own, other) for s in symbols(side))
            return any(binds)
    return False


def _is_free(time: Term, attempt: Attempt) -> bool:
    return time.free <= {index.data for index in attempt.free.values()}


def _doubt_terms(statement: Term, given: Sequence[Term | Local], attempt: Attempt) -> None:
    left, right = statement.args
    assumed = frozenset().union(*(term.free for term in given if isinstance(term, Term)))
    bounded = frozenset().union(*(t.free for t in given if isinstance(t, Term) and len(t.free) > 1))
    for constant, symbol in attempt.constants.items():
        both = constant.data in left.free and constant.data in right.free
        if constant.data in statement.free - bounded and not (both and statement.op == "eq"):
            attempt.doubt(f"what {symbol} stands for is not known", f"let {symbol} = …")
    paid = [not side.free.isdisjoint(_rewards(side)) for side in (left, right)]
    if statement.op != "eq" and paid[0] != paid[1] and not _rewards(statement) & assumed:
        if not any(side is lift(0) for side in (left, right)):
            attempt.doubt("the bound may rest on a range of rewards", r"assume 0 \le r(s,a) \le 1")
    times = [v for v in statement.free if v.sort == TIME and v.kind == "real"]
    if len(times) > 1:
        attempt.doubt(
            f"the order of the times {' and '.join(sorted(v.latex for v in times))} is not known"
        )
    if statement.op in ("lt", "gt", "ne"):
        attempt.doubt("a strict inequality or ≠ may be meant of typical cases only")
    if left.op == "argmax" and right.op != "argmax" or right.op == "argmax" and left.op != "argmax":
        attempt.doubt("argmax may be a set of several actions")


def _rewards(term: Term) -> set[Variable]:
    return {v for v in term.free if v.latex == "r" and v.name in ("r", "R")}
