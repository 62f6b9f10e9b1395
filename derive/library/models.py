"""Learning a model, planning in a wrong one, and changing its rewards."""

from __future__ import annotations

from sympy import oo

from ..claim import Cases, Claim, Have, Use
from ..definitions import A, Estimates, Q, V, V_star, lookahead, r_max, r_mean, reward
from ..notation import (
    And,
    Eq,
    Family,
    ForAll,
    Implies,
    Indicator,
    Lambda,
    Max,
    Mean,
    Ne,
    Sum,
    define,
    log,
)
from ..sorts import TIME
from ..symbols import (
    Actions,
    E,
    H,
    Outcomes,
    P,
    Pr,
    R,
    States,
    a,
    a1,
    action,
    gamma,
    p,
    pi,
    q,
    r,
    s,
    s1,
    state,
    t,
    x,
)
from ..terms import Term
from .entry import Origin, Topic
from .letters import at_s, c, norm, plain_rewards, this_action, this_state, v, values_of
from .optimality import optimal
from .sources import BEYOND, slide

topic = Topic("Models")

P_hat = Family("P_hat", States, Actions, States, kind="distribution", latex=r"\hat{P}")
r_hat = Family("r_hat", States, Actions, States, latex=r"\hat{r}")
reward_law = Family("K", States, Actions, Outcomes, kind="distribution")
joint = P(s1 | s, a) * reward_law(x | s, a)


def chance(event: Term) -> Term:
    return Pr[pi](event | at_s, Eq(action(t), a))


def independent(value: Term) -> Term:
    """Given s and a, the next state is independent of the reward having this value."""
    arrives, pays = Eq(state(t + 1), s1), Eq(reward(t), value)
    return Eq(chance(And(arrives, pays)), chance(arrives) * chance(pays))


topic.pitfall(
    "pitfall-model-independence",
    "The reward is independent of the next state",
    slide("Learn a model"),
    Claim(independent(r(s, a, s1))),
    Origin.MISSING_HYPOTHESIS,
    why="A reward r(s, a, s') is a function of the next state, so it tells which one came.",
    repair="The reward's law must depend on s and a alone.",
    repaired_by=("model-factorisation",),
)
topic.theorem(
    "model-factorisation",
    "A model's transitions and rewards factorise",
    slide("Learn a model"),
    Claim(And(plain_rewards(independent(c)), Eq(joint, Sum(joint, x) * Sum(joint, s1)))),
    Origin.REPAIRED,
    note="First for a reward r(s, a), then for a random one whose law K ignores the next state.",
)

end = Family("T", values=TIME, kind="count")
observed = Family("observed", TIME, latex="r")


def over_visits(body: Term | int) -> Term:
    """The sum over the times at which the data s_1, a_1, r_2, …, s_T visits s and a."""
    visit = Indicator(Eq(state(t), s)) * Indicator(Eq(action(t), a))
    return Sum(visit * body, (t, 1, end - 1))


visits = define("N", "N(#s, #a)", [], [s, a], over_visits(1))
moves = define(
    "N_next", "N(#s, #a, #s')", [], [s, a, s1], over_visits(Indicator(Eq(state(t + 1), s1)))
)
_counted = define(
    "P_counted", r"\hat{P}(#s' \mid #s, #a)", [], [s, a, s1], moves(s, a, s1) / visits(s, a), True
)
counted = _counted(s, a, s1)


def log_likelihood(model: Term) -> Term:
    return visits(s, a) * Mean(log(model), (s1, counted))


def squared_error(guess: Term) -> Term:
    return over_visits((observed(t + 1) - guess) ** 2)


topic.pitfall(
    "pitfall-model-reward-index",
    "The model's reward averages r_t",
    slide("Example: Table Lookup Model"),
    Claim(
        plain_rewards(
            Implies(visits(s, a) > 0, Eq(over_visits(reward(t - 1)) / visits(s, a), R(s, a)))
        )
    ),
    Origin.MISPRINT,
    why="r_t was paid for the step before, so it belongs to another state and action.",
    repair="Average r_{t+1}.",
    repaired_by=("table-model-mle",),
)
topic.lemma(
    "counts-add-up",
    Claim(And(moves(s, a, s1) >= 0, Eq(Sum(moves(s, a, s1), s1), visits(s, a)))),
)
_count, _size = (
    Family("count", Outcomes, kind="nonnegative", latex="n"),
    Family("N", kind="positive"),
)
_share, _counted_all = _count(x) / _size, Eq(Sum(_count(x), x), _size)
_total, _weight = Family("total", latex="G"), Family("weight", latex="n")

topic.lemma(
    "frequencies-are-likeliest",
    Claim(
        _size * Mean(log(q(x)), (x, _share)) <= _size * Mean(log(_share), (x, _share)),
        given=[_counted_all, Implies(_count(x) > 0, q(x) > 0)],
        by=[Use("likelihood-is-largest", {p: Lambda(x, _share)})],
    ),
)
topic.lemma(
    "mean-fits-best",
    Claim(
        _weight * (_total / _size) ** 2 - 2 * _total * _total / _size
        <= _weight * c**2 - 2 * _total * c,
        given=[Eq(_weight, _size)],
        by=[Have(_size * (c - _total / _size) ** 2 >= 0)],
    ),
)
topic.theorem(
    "table-model-mle",
    "Counts and means fit the data best",
    slide("Example: Table Lookup Model"),
    Claim(
        Implies(
            visits(s, a) > 0,
            And(
                Eq(Sum(counted, s1), 1),
                Implies(
                    ForAll(s1, Implies(moves(s, a, s1) > 0, P(s1 | s, a) > 0)),
                    log_likelihood(P(s1 | s, a)) <= log_likelihood(counted),
                ),
                squared_error(over_visits(observed(t + 1)) / visits(s, a)) <= squared_error(c),
            ),
        ),
        by=[
            Use("counts-add-up"),
            Have(Implies(Ne(counted, 0), moves(s, a, s1) > 0), (Cases(moves(s, a, s1) > 0),)),
            Have(
                Implies(
                    ForAll(s1, Implies(moves(s, a, s1) > 0, P(s1 | s, a) > 0)),
                    log_likelihood(P(s1 | s, a)) <= log_likelihood(counted),
                ),
                (
                    Use(
                        "frequencies-are-likeliest",
                        {
                            _count: Lambda(s1, moves(s, a, s1)),
                            _size: visits(s, a),
                            q: Lambda(s1, P(s1 | s, a)),
                        },
                    ),
                ),
            ),
            Use(
                "mean-fits-best",
                {
                    _weight: over_visits(1),
                    _size: visits(s, a),
                    _total: over_visits(observed(t + 1)),
                },
            ),
        ],
    ),
    Origin.REPAIRED,
    note="P̂ = N(s, a, s')/N(s, a). The log-likelihood is a sum over the pairs s, a, so each is "
    "fitted alone. A model that rules out an observed step has likelihood 0.",
)

seen = (
    Indicator(t < H) * Indicator(Eq(state(t), this_state)) * Indicator(Eq(action(t), this_action))
)

topic.theorem(
    "table-model-consistent",
    "The table model converges to the true one",
    slide("Example: Table Lookup Model"),
    Claim(
        And(
            Estimates(Indicator(Eq(state(t + 1), s1)), seen, t, P(s1 | this_state, this_action)),
            Estimates(reward(t), seen, t, r_mean(this_state, this_action)),
        ),
        given=[E[pi](seen.where({t: Family("m", values=TIME)})) > 0],
    ),
    Origin.IMPLICIT,
    note="The data are independent episodes of any length H. "
    "N(s, a) grows without bound exactly if some step m can visit the pair. "
    "Data from one endless path, or from a policy that changes, are not covered.",
)


def in_model(term: Term) -> Term:
    return term.where({P: P_hat, r: r_hat})


def same_rewards(term: Term) -> Term:
    return plain_rewards(term).where({P: P_hat})


gap = plain_rewards(Q[pi](s, a)) - same_rewards(Q[pi](s, a))
surprise = Sum((P(s1 | s, a) - P_hat(s1 | s, a)) * plain_rewards(V[pi](s1)), s1)
per_step = Family("f", States, Actions)
discounted_in_model = E[pi](
    Sum(gamma**t * per_step(state(t), action(t)), (t, 0, oo)) | Eq(state(0), s), Eq(action(0), a)
).where({P: P_hat})

topic.theorem(
    "simulation-lemma",
    "The simulation lemma",
    BEYOND,
    Claim(
        And(
            Eq(
                gap
                - gamma * Sum(P_hat(s1 | s, a) * pi(a1 | s1) * gap.where({s: s1, a: a1}), s1, a1),
                gamma * surprise,
            ),
            Eq(gap, gamma * discounted_in_model.where({per_step: Lambda((s, a), surprise)})),
        )
    ),
    note="The first part multiplies by I − γP̂^π, a matrix on pairs s, a. "
    "The second applies its inverse, the series Σ γ^t (P̂^π)^t.",
)

reward_error = norm(r_mean(s, a) - in_model(r_mean(s, a)), s, a)
transition_error = Max(Sum(abs(P(s1 | s, a) - P_hat(s1 | s, a)), s1), s, a)
model_error = (reward_error + gamma * transition_error * r_max / (1 - gamma)) / (1 - gamma)

topic.lemma(
    "model-value-error",
    Claim(
        abs(V[pi](s) - in_model(V[pi](s))) <= model_error,
        by=[
            abs((P(s1 | s, a) - P_hat(s1 | s, a)) * V[pi](s1))
            <= abs(P(s1 | s, a) - P_hat(s1 | s, a)) * r_max / (1 - gamma),
            abs(Sum((P(s1 | s, a) - P_hat(s1 | s, a)) * V[pi](s1), s1))
            <= transition_error * r_max / (1 - gamma),
            abs(Q[pi](s, a) - in_model(lookahead(v(s1))).where({v: values_of(pi)}))
            <= (1 - gamma) * model_error,
            Use("value-from-above", {P: P_hat, r: r_hat, v: values_of(pi) + model_error}),
            Use("value-from-below", {P: P_hat, r: r_hat, v: values_of(pi) - model_error}),
        ],
    ),
)
topic.theorem(
    "model-planning-limit",
    "What planning in a wrong model can lose",
    slide("Planning with a model"),
    Claim(
        And(V_star(s) - V[pi](s) >= 0, V_star(s) - V[pi](s) <= 2 * model_error),
        given=[in_model(Eq(V[pi](s), V_star(s)))],
        by=[
            Use("model-value-error"),
            Use("model-value-error", {pi: optimal}),
            Use("optimum-is-attained"),
            Use("optimal-value-bounds-values", {pi: optimal, P: P_hat, r: r_hat}),
        ],
    ),
    Origin.IMPLICIT,
    note="π is optimal in the model, whose errors are measured at the worst state and action.",
)

potential = Family("Phi", States, latex=r"\Phi")
shaped = {r: Lambda((s, a, s1), r(s, a, s1) + gamma * potential(s1) - potential(s))}

topic.lemma("shaped-value", Claim(Eq(V[pi](s).where(shaped), V[pi](s) - potential(s))))
topic.theorem(
    "reward-shaping",
    "Shaping by a potential leaves the advantages alone",
    BEYOND,
    Claim(
        And(
            Eq(Q[pi](s, a).where(shaped), Q[pi](s, a) - potential(s)),
            Eq(A[pi](s, a).where(shaped), A[pi](s, a)),
        )
    ),
)
