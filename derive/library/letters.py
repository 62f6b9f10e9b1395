"""The unknowns and phrases that several topics share, beside those of `derive.symbols`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..definitions import V, softmax
from ..notation import ArgMax, Eq, Family, ForAll, Implies, Index, Indicator, Lambda, Max, define
from ..sorts import TIME
from ..symbols import (
    Actions,
    Parameters,
    R,
    States,
    a,
    a1,
    b,
    k,
    pi,
    pi_new,
    pi_theta,
    r,
    s,
    s1,
    state,
    t,
    theta,
)
from ..terms import Term

h = Index("h", TIME)
v, u = Family("V", States), Family("U", States)
q_table, u_table = Family("Q", States, Actions), Family("W", States, Actions)
w = Family("w", Parameters)
c = Family("c")
Delta = Family("Delta", Parameters, latex=r"\Delta")
phi = Family("phi", Parameters, latex=r"\phi")
delta = Family("delta", kind="positive", latex=r"\delta")
epsilon = Family("epsilon", kind="unit", latex=r"\varepsilon")
beta = Family("beta", kind="positive", latex=r"\beta")
m = Family("m", kind="unit")
step_size = Family("h")
logits = Family("logits", States, Actions, latex=r"\theta")

# One state or action that stays the same in the hypotheses and the statement.
this_state = Family("s_fixed", values=States, latex=r"\bar{s}")
this_action = Family("a_fixed", values=Actions, latex=r"\bar{a}")

v_k = Family("V_k", TIME, States, latex="V")
q_k = Family("Q_k", TIME, States, Actions, latex="Q")
current_v, current_q = Lambda(s, v_k(k, s)), Lambda((s, a), q_k(k, s, a))

at_s = Eq(state(t), s)
coverage = Implies(pi(a | s) > 0, b(a | s) > 0)
pi_phi = pi_theta.where({theta: phi})
tabular = Lambda((s, a), softmax(logits, s, a))
mixture = Lambda((s, a), (1 - m) * pi(a | s) + m * pi_new(a | s))


def plain_rewards(statement: Term) -> Term:
    """The statement for rewards r(s, a), which keeps a counterexample small."""
    return statement.where({r: Lambda((s, a, s1), R(s, a))})


def norm(entry: Term, *indices: Term) -> Term:
    """The sup norm over the indices, or over the states if none is given."""
    return Max(abs(entry), *(indices or (s,)))


def values_of(policy: Term) -> Term:
    """V^π as a table."""
    return Lambda(s, V[policy](s))


def deterministic(choice: Term) -> Term:
    """The policy that takes one action, given as a term in s."""
    return Lambda((s, a), Indicator(Eq(a, choice)))


def named_policy(name: str, latex: str, policy: Term, *arguments: Term) -> Callable[..., Term]:
    """A policy that prints by name. It is made from values for the arguments, if it has any."""
    entry = define(name, latex + r"(#a \mid #s)", [], [*arguments, s, a], policy(a | s), True)
    return lambda *values: Lambda((s, a), entry(*values, s, a))


def best_action(score: Term) -> Term:
    """The first action with the largest score, a term in s and a."""
    return ArgMax(score.where({a: a1}), a1)


def is_greedy(policy: Term, score: Term) -> Term:
    """The policy takes only actions with the largest score, however it breaks or shares ties."""
    best = Max(score.where({a: a1}), a1)
    return ForAll((s, a), Implies(policy(a | s) > 0, Eq(score, best)))


def moved(step: Any) -> Term:
    """The smooth policy at θ + step."""
    return pi_theta.where({theta: theta + step})


def at_theta(term: Term) -> Term:
    """A term in a second parameter φ, such as a derivative by it, taken at φ = θ."""
    return term.where({phi: theta})
