"""The usual letters: one finite MDP, its policies and its paths."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .notation import Family, Index, Indicator, expectation
from .sorts import TIME, IndexSet
from .terms import Given, Term

States, Actions, Parameters, Outcomes = map(IndexSet, "SAKX")

s, s1, s2 = Index("s", States), Index("s'", States), Index("s''", States)
a, a1 = Index("a", Actions), Index("a'", Actions)
i, j = Index("i", Parameters), Index("j", Parameters)
x = Index("x", Outcomes)
t, k = Index("t", TIME), Index("k", TIME)
n = Family("n", values=TIME, kind="count")
H = Family("H", values=TIME, kind="count")

gamma = Family("gamma", kind="discount", latex=r"\gamma")
lam = Family("lambda", kind="discount", latex=r"\lambda")
P = Family("P", States, Actions, States, kind="distribution")
r = Family("r", States, Actions, States)
R = Family("R", States, Actions, latex="r")  # A reward that ignores the next state.
mu = Family("start", States, kind="distribution", latex=r"\mu")

pi = Family("pi", States, Actions, kind="distribution", latex=r"\pi")
pi_new = Family("pi_new", States, Actions, kind="distribution", latex=r"\pi'")
b = Family("b", States, Actions, kind="distribution")
theta = Family("theta", Parameters, latex=r"\theta")
pi_theta = Family(
    "pi_theta", States, Actions, kind="positive distribution", latex=r"\pi", smooth_in=theta
)
p = Family("p", Outcomes, kind="distribution")
q = Family("q", Outcomes, kind="distribution")

# Outside an expectation these are any two sequences, so a claim about them holds path by path.
state = Family("state", TIME, values=States, latex="s")
action = Family("action", TIME, values=Actions, latex="a")


@dataclass(frozen=True)
class Expectation:
    """`E[pi](x)` starts from μ; `E[pi](x | Eq(state(t), s), Eq(action(t), a))` from time t."""

    policy: Term = pi
    of_event: bool = False

    def __getitem__(self, policy: Term) -> Expectation:
        return Expectation(policy, self.of_event)

    def __call__(self, body: Any, *given: Term) -> Term:
        if self.of_event:
            event, *before = body.args if body.op == "or" else (body,)
            body = Given(Indicator(event), tuple(before))
        return expectation((state, action), self.policy, P, mu, (body, *given))


E = Expectation()
Pr = Expectation(of_event=True)  # `Pr[pi](Eq(state(t), s1) | Eq(state(0), s))`
