"""The unknowns that several topics share, beside those of `derive.symbols`."""

from __future__ import annotations

from ..notation import Family, Index, Lambda
from ..sorts import TIME
from ..symbols import Actions, Parameters, R, States, a, r, s, s1
from ..terms import Term

h = Index("h", TIME)
v, u = Family("V", States), Family("U", States)
q_table, u_table = Family("Q", States, Actions), Family("W", States, Actions)
w = Family("w", Parameters)
Delta = Family("Delta", Parameters, latex=r"\Delta")
delta = Family("delta", kind="positive", latex=r"\delta")
epsilon = Family("epsilon", kind="unit", latex=r"\varepsilon")
beta = Family("beta", kind="positive", latex=r"\beta")


def plain_rewards(statement: Term) -> Term:
    """The statement for rewards r(s, a), which keeps a counterexample small."""
    return statement.where({r: Lambda((s, a, s1), R(s, a))})
