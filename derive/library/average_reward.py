"""The reward per step in the long run."""

from __future__ import annotations

from ..claim import Claim, Have, Induction, Use
from ..definitions import J_H, J_avg, P_pi, Q, Q_avg, Tends, V_avg, r_pi, reward, stationary
from ..notation import (
    And,
    Eq,
    ForAll,
    Grad,
    Implies,
    Indicator,
    Lambda,
    Min,
    Ne,
    Sum,
)
from ..symbols import (
    E,
    H,
    P,
    Pr,
    R,
    a,
    a1,
    b,
    gamma,
    i,
    k,
    mu,
    n,
    pi,
    pi_theta,
    s,
    s1,
    state,
    t,
    theta,
)
from ..terms import Term
from .analysis import M
from .chains import ahead, injective, invertible, matrix, origin, other_chain, row, system, weight
from .entry import Origin, Topic
from .letters import c, h, m, mixture, norm, plain_rewards, this_action, this_state, u, v
from .limits import sequence
from .sources import slide
from .values import chain

topic = Topic("Average reward")

SOURCE = slide("Measure the equality of a policy πθ")


def arrives(policy: Term, time: Term) -> Term:
    return Pr[policy](Eq(state(time), this_state) | Eq(state(0), s))


def one_recurrent_class(policy: Term) -> Term:
    """Every state can reach one and the same state."""
    return Sum(arrives(policy, k), (k, 0, n)) > 0


def weighted_gradient(value: Term) -> Term:
    return Sum(stationary[pi_theta](s) * Sum(Grad(pi_theta(a | s), theta(i)) * value, a), s)


def is_stationary(policy: Term) -> Term:
    p = stationary[policy]
    return And(Eq(Sum(p(s) * P_pi[policy](s, s1), s), p(s1)), Eq(Sum(p(s), s), 1))


def _system(policy: Term) -> Term:
    return system.where({M: chain.where({pi: policy})})


topic.lemma(
    "one-class-inverse",
    Claim(
        invertible(_system(pi)),
        given=[one_recurrent_class(pi)],
        by=[
            Have(injective(_system(pi)), (Use("one-class-solution", {M: chain}),)),
            Use("left-inverse", {matrix: _system(pi)}),
        ],
    ),
)
topic.lemma("stationary-law", Claim(is_stationary(pi), given=[invertible(_system(pi))]))
topic.lemma(
    "differential-bellman",
    Claim(Eq(V_avg[pi](s), Sum(pi(a | s) * Q_avg[pi](s, a), a)), given=[invertible(_system(pi))]),
)

_law, _values = Lambda(s, stationary[pi](s)), Lambda(s, V_avg[pi](s))
_least = Min(arrives(pi, n), s)
_row_of_pi = {weight: row(n).where({M: chain}), v: Lambda(s, 0), c: 1}

topic.lemma(
    "long-run-mean",
    Claim(
        Tends(sequence(t), t, c),
        given=[arrives(pi, n) > 0, Eq(sequence(t), E[pi](v(state(t)))), Eq(c, _law @ v)],
        by=[
            one_recurrent_class(pi),
            invertible(_system(pi)),
            is_stationary(pi),
            Have(Eq(Sum(_law(s) * ahead(t).where({M: chain}), s), c), (Induction(t),)),
            _least > 0,
            Have(_least <= 1, (Use("one-entry-of-a-mean", _row_of_pi),)),
            Use("mixing-limit", {M: chain, u: mu - _law, gamma: 1 - _least}),
        ],
    ),
)

_first, _last = mu @ _values, E[pi](_values(state(t)))
_telescoped = ForAll(t, Eq(E[pi](Sum(reward(h), (h, 0, t - 1))), t * J_avg[pi] + _first - _last))

topic.lemma(
    "horizon-average",
    Claim(
        Eq(J_H[pi], H * J_avg[pi] + _first - _last.where({t: H})),
        given=[invertible(_system(pi))],
        by=[
            Eq(_values(s), r_pi[pi](s) - J_avg[pi] + (chain @ _values)(s)),
            Have(_telescoped, (Induction(t),)),
            Use(_telescoped, {t: H}),
        ],
    ),
)


def _settles(mean: Term, values: Term, limit: Term) -> Have:
    lemma = Use("long-run-mean", {sequence: Lambda(t, mean), v: values, c: limit})
    return Have(Tends(mean, t, limit), (lemma,))


_there = _settles(Pr[pi](Eq(state(t), s)), Lambda(s1, Indicator(Eq(s1, s))), _law(s))
_earns = _settles(E[pi](reward(t)), Lambda(s, r_pi[pi](s)), Sum(_law(s) * r_pi[pi](s), s))
_largest = norm(_values(s))

topic.pitfall(
    "pitfall-stationary-limit",
    "The stationary law is the limit of the state's law",
    SOURCE,
    Claim(
        Eq(stationary[pi](s), mu(s)),
        given=[one_recurrent_class(pi), Eq(Pr[pi](Eq(state(2), s)), mu(s))],
    ),
    Origin.MISSING_HYPOTHESIS,
    why="If the law of s_t is μ again after two steps, it is μ at every even time, so a limit "
    "could only be μ. In a periodic chain μ need not be stationary, and there is no limit.",
    repair="The chain must be aperiodic, with one recurrent class.",
    repaired_by=("stationary-distribution",),
)
topic.theorem(
    "stationary-distribution",
    "The stationary law and the average reward",
    SOURCE,
    Claim(
        And(
            is_stationary(pi),
            Tends(Pr[pi](Eq(state(t), s)), t, stationary[pi](s)),
            Tends(E[pi](reward(t)), t, Sum(stationary[pi](s) * r_pi[pi](s), s)),
            abs(J_H[pi] / H - J_avg[pi]) <= 2 * norm(V_avg[pi](s)) / H,
        ),
        given=[arrives(pi, n) > 0],
        by=[
            one_recurrent_class(pi),
            invertible(_system(pi)),
            _there,
            _earns,
            Have(
                abs(J_H[pi] / H - J_avg[pi]) <= 2 * _largest / H,
                (
                    Have(
                        Eq(J_H[pi] / H - J_avg[pi], (_first - _last.where({t: H})) / H),
                        (Use("horizon-average"),),
                    ),
                    And(_first <= _largest, -_first <= _largest),
                    And(_last <= _largest, -_last <= _largest),
                ),
            ),
        ],
    ),
    Origin.REPAIRED,
    note="A chain has one recurrent class, an aperiodic one, exactly if for some n every state can "
    "reach one and the same state in n steps. The last part is about the mean over H steps.",
)
topic.pitfall(
    "pitfall-average-reward-q",
    "The average reward's gradient from the discounted Q",
    slide("Policy Gradient Theorem"),
    Claim(
        plain_rewards(Eq(Grad(J_avg[pi_theta], theta(i)), weighted_gradient(Q[pi_theta](s, a)))),
        given=[one_recurrent_class(b)],
    ),
    Origin.MISPRINT,
    why="The discounted Q shrinks what an action gains later, and the average reward does not.",
    repair="Use the differential Q̃ = r − J_avg + PṼ.",
    repaired_by=("policy-gradient-average-reward",),
)

# Where every state that can be entered absorbs, the law of s_1 is the limit.
_settled = Pr[mixture](Eq(state(1), s))
_average = Sum(_settled * r_pi[mixture](s), s)
_differential = R(s, a) - _average + Sum(P(s1 | s, a) * v(s1), s1)

topic.pitfall(
    "pitfall-average-reward-multichain",
    "The average reward's gradient in every MDP",
    slide("Policy Gradient Theorem"),
    Claim(
        plain_rewards(
            Eq(
                Grad(_average, m),
                Sum(_settled * Sum(Grad(mixture(a | s), m) * _differential, a), s),
            )
        ),
        given=[Implies(P(s1 | s, a) > 0, Eq(P(s1 | s1, a1), 1))],
    ),
    Origin.MISSING_HYPOTHESIS,
    why="Here the first step ends in a state that absorbs. The choice of that state sets the "
    "average reward, but the formula gives the first state no weight, whatever Ṽ is. "
    "The parameter m mixes two policies.",
    repair="The chain must have one recurrent class.",
    repaired_by=("policy-gradient-average-reward",),
    example={
        "P": [[[0, 1, 0], [0, 0, 1]], [[0, 1, 0], [0, 1, 0]], [[0, 0, 1], [0, 0, 1]]],
        "R": [[0, 0], [0, 0], [1, 1]],
        "start": [1, 0, 0],
        "pi": [[1, 0], [1, 0], [1, 0]],
        "pi_new": [[0, 1], [0, 1], [0, 1]],
        "m": "1/2",
        "V": [0, 0, 0],
    },
)

_rarest = Min(pi_theta(a | s), s, a)
_compared = {
    M: chain.where({pi: pi_theta}),
    other_chain: chain.where({pi: b}),
    m: _rarest,
    origin: s,
    c: one_recurrent_class(pi_theta).args[0],
}


def _at_most_one(policy: Term) -> Have:
    return Have(policy(a | s) <= 1, (Sum(Indicator(Ne(a1, a)) * policy(a1 | s), a1) >= 0,))


topic.lemma(
    "trying-every-action",
    Claim(
        invertible(_system(pi_theta)),
        given=[one_recurrent_class(b)],
        by=[
            _rarest > 0,
            Have(
                _rarest <= 1,
                (_at_most_one(pi_theta), _rarest <= pi_theta(this_action | this_state)),
            ),
            Have(pi_theta(a | s) >= _rarest * b(a | s), (_at_most_one(b),)),
            Have(one_recurrent_class(pi_theta), (Use("reaching-by-comparison", _compared),)),
            Use("one-class-inverse", {pi: pi_theta}),
        ],
    ),
)
_slopes = Lambda(s, Grad(V_avg[pi_theta](s), theta(i)))
_gain = Sum(Grad(pi_theta(a | s), theta(i)) * Q_avg[pi_theta](s, a), a)

_always_invertible = ForAll(theta, invertible(_system(pi_theta)))
_differential_value = Have(
    ForAll(theta, Eq(V_avg[pi_theta](s), Sum(pi_theta(a | s) * Q_avg[pi_theta](s, a), a))),
    (Use("differential-bellman", {pi: pi_theta}),),
)
topic.lemma(
    "differential-slope",
    Claim(
        Eq(
            _slopes(s) + Grad(J_avg[pi_theta], theta(i)),
            _gain + Sum(P_pi[pi_theta](s, s1) * _slopes(s1), s1),
        ),
        given=[_always_invertible],
        by=[_differential_value],
    ),
)
topic.theorem(
    "policy-gradient-average-reward",
    "The policy gradient theorem for the average reward",
    slide("Policy Gradient Theorem"),
    Claim(
        And(
            Eq(Grad(J_avg[pi_theta], theta(i)), weighted_gradient(Q_avg[pi_theta](s, a))),
            is_stationary(pi_theta),
            Eq(V_avg[pi_theta](s), Sum(pi_theta(a | s) * Q_avg[pi_theta](s, a), a)),
        ),
        given=[one_recurrent_class(b)],
        by=[
            Have(_always_invertible, (Use("trying-every-action"),)),
            Have(is_stationary(pi_theta), (Use("stationary-law", {pi: pi_theta}),)),
            _differential_value,
            Use("differential-slope"),
        ],
    ),
    Origin.REPAIRED,
    note="π_θ tries every action, so it has one recurrent class exactly if some policy b does. "
    "The last parts show that p and Ṽ are the stationary law and a differential value.",
)
