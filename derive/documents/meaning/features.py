"""Questions about a finished reading, on which its verdict depends."""

from __future__ import annotations

from ... import symbols as usual
from ...claim import Claim
from ...notation import Eq
from ...sorts import REAL, Variable, domain_of, value_sort
from ...symbols import Actions, States
from ...terms import forall, lift, subterms
from . import policies
from .attempts import Force
from .doubts import rewards_in
from .letters import among
from .readings import Reading, relation_of
from .scope import Setting

_VALUED = {"reward", "V", "Q", "A", "J"}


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
    return found | {"reward" for _ in rewards_in(claim.statement)}


def singles_out_policy(reading: Reading) -> bool:
    """Whether a step has the form of a statement about an improved or an optimal policy."""
    relation = relation_of(reading.claim)
    sides = [{v for v in side.free if _role(v) == "policy"} for side in relation.args]
    parts = [ingredients(reading.claim.changed(statement=side)) for side in relation.args]
    measured = {"abs", "KL", "TV", "log", "div", "max"} & (parts[0] | parts[1])
    if relation.op != "eq" and len(sides[0] | sides[1]) > 1 and not measured:
        return True
    best = [
        bool({"V*", "Q*"} & found or ({"max", "argmax", "sup"} & found and _VALUED & found))
        for found in parts
    ]
    return bool(sides[0] - sides[1] and best[1]) or bool(sides[1] - sides[0] and best[0])


def policies_in(reading: Reading) -> set[Variable]:
    return {v for v in reading.claim.statement.free if _role(v) == "policy"}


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
