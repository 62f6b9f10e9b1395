"""Random claims of three kinds. Each depends only on its seed, so a failure can be run alone."""

from random import Random

from derive.claim import Claim, closed
from derive.mutate import mutants, rewrites
from derive.notation import Implies, Indicator, Max, Mean, Sum, exp
from derive.symbols import k
from derive.terms import Term

from .laws import AREAS
from .terms import Terms

TRUE, NEAR_MISS, RANDOM = KINDS = ("true by construction", "near miss", "random")


def generated(kind: str, seed: int) -> Claim:
    random = Random(f"{kind} {seed}")
    if kind == RANDOM:
        new = Terms(random, careless=random.random() < 0.3)
        statement = new.pick(new.statement, lambda: new.comparison(2))
        return _claim(new.pick(statement, lambda: Implies(new.statement(0), statement)), random)
    careless = kind == NEAR_MISS and random.random() < 0.5
    claim = _lawful(Terms(random, careless))
    if kind == NEAR_MISS and not careless and (found := mutants(claim)):
        return random.choice(found).claim
    return claim


def _lawful(new: Terms) -> Claim:
    """A law, rewritten in ways that keep it true."""
    statement = new.random.choice(AREAS)(new)
    while statement.op in ("eq", "le", "ge") and new.random.random() < 0.25:
        statement = _on_both_sides(statement, new)
    claim = _claim(statement, new.random)
    if new.random.random() < 0.4 and (found := rewrites(claim)):
        return new.random.choice(found).claim
    return claim


def _on_both_sides(relation: Term, new: Terms) -> Term:
    """The same operation on both sides. For an inequality, it is one that keeps the order."""
    index, other, scale, last = new.index(), new.real(0), new.positive(0), new.time()
    chance = new.chance(index)
    operations = [
        lambda side: side + other,
        lambda side: side * scale,
        lambda side: side / scale,
        lambda side: Sum(side, index),
        lambda side: Max(side, index),
        lambda side: Mean(side, (index, chance)),
        lambda side: Sum(side, (k, 0, last)),
        exp,
    ]
    if relation.op == "eq":
        operations += [abs, lambda side: other * side, lambda side: Indicator(side <= other)]
    return Term(relation.op, tuple(map(new.random.choice(operations), relation.args)))


def _claim(statement: Term, random: Random) -> Claim:
    """The claim, often with its premise as a hypothesis, if that says the same."""
    if statement.op == "implies" and random.random() < 0.7:
        premise, conclusion = statement.args
        if closed(premise) is premise:
            return Claim(closed(conclusion), given=[premise])
    return Claim(closed(statement))
