"""The reward per step in the long run."""

from __future__ import annotations

from ..claim import Cases, Claim, Have, Induction, Use
from ..definitions import J_H, J_avg, P_pi, Q, Q_avg, Tends, V_avg, r_pi, reward, stationary
from ..notation import (
    And,
    ArgMax,
    Eq,
    Family,
    ForAll,
    Grad,
    Identity,
    Implies,
    Indicator,
    Lambda,
    MatrixPower,
    Max,
    Min,
    Ne,
    Sum,
)
from ..symbols import (
    Actions,
    E,
    H,
    P,
    Pr,
    R,
    States,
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
from .analysis import M, stepped
from .entry import Origin, Topic
from .episodes import injective, invertible, matrix
from .letters import c, h, m, mixture, norm, plain_rewards, this_action, this_state, u, v
from .limits import bound, scale, sequence
from .sources import slide
from .values import chain

topic = Topic("Average reward")

SOURCE = slide("Measure the equality of a policy πθ")


def arrives(policy: Term, time: Term) -> Term:
    return Pr[policy](Eq(state(time), this_state) | Eq(state(0), s))


def after(time: Term | int, start: Term = s) -> Term:
    """The mean of V after some steps of the chain M."""
    return Sum(MatrixPower(M, time)(start, s1) * v(s1), s1)


def one_recurrent_class(policy: Term) -> Term:
    """Every state can reach one and the same state."""
    return Sum(arrives(policy, k), (k, 0, n)) > 0


def weighted_gradient(value: Term) -> Term:
    return Sum(stationary[pi_theta](s) * Sum(Grad(pi_theta(a | s), theta(i)) * value, a), s)


def is_stationary(policy: Term) -> Term:
    p = stationary[policy]
    return And(Eq(Sum(p(s) * P_pi[policy](s, s1), s), p(s1)), Eq(Sum(p(s), s), 1))


weight = Family("w", States, kind="distribution")
_top, _bottom, _peak = Max(v(s), s), Min(v(s), s), ArgMax(v(s), s)
_system = Identity(States) - M + 1


def reaches(kernel: Term, start: Term = s, last: Term = n) -> Term:
    return Sum(MatrixPower(kernel, k)(start, this_state), (k, 0, last))


def row(time: Term) -> Term:
    return Lambda(s1, MatrixPower(M, time)(s, s1))


topic.lemma(
    "one-entry-of-a-mean",
    Claim(
        Sum(weight(s) * v(s), s) <= c - weight(this_state) * (c - v(this_state)),
        given=[v(s) <= c],
        by=[Sum((1 - Indicator(Eq(s, this_state))) * weight(s) * (c - v(s)), s) >= 0],
    ),
)
topic.lemma(
    "harmonic-maximum",
    Claim(
        v(s) <= v(this_state),
        given=[reaches(M) > 0, Eq(v(s), stepped)],
        by=[
            Have(
                MatrixPower(M, t)(_peak, this_state) * (_top - v(this_state)) <= 0,
                (
                    Have(Eq(after(t), v(s)), (Induction(t),)),
                    Use("one-entry-of-a-mean", {weight: row(t).where({s: _peak}), c: _top}),
                ),
            ),
            reaches(M, _peak) * (_top - v(this_state)) <= 0,
            Have(
                _top <= v(this_state),
                (
                    Implies(_top > v(this_state), reaches(M, _peak) * (_top - v(this_state)) > 0),
                    Cases(_top > v(this_state)),
                ),
            ),
        ],
    ),
)
topic.lemma(
    "one-class-solution",
    Claim(
        Eq(v(s), 0),
        given=[reaches(M) > 0, Eq(_system @ v, 0)],
        by=[
            Have(
                Sum(v(s), s) <= 0,
                (Eq(Sum(v(s), s), stepped.where({s: _peak}) - _top), stepped <= _top),
            ),
            Have(
                Sum(v(s), s) >= 0,
                (
                    Eq(Sum(v(s), s), stepped.where({s: ArgMax(-v(s), s)}) - _bottom),
                    stepped >= _bottom,
                ),
            ),
            Have(
                Eq(Sum(v(s), s), 0),
                (Use("antisymmetry", {Family("x"): Sum(v(s), s), Family("y"): 0}),),
            ),
            Have(
                Eq(v(s), v(this_state)), (Use("harmonic-maximum"), Use("harmonic-maximum", {v: -v}))
            ),
        ],
    ),
)


def system(policy: Term) -> Term:
    return _system.where({M: chain.where({pi: policy})})


def solvable(policy: Term) -> Have:
    return Have(invertible(system(policy)), (Use("one-class-inverse", {pi: policy}),))


topic.lemma(
    "one-class-inverse",
    Claim(
        invertible(system(pi)),
        given=[one_recurrent_class(pi)],
        by=[
            Have(injective(system(pi)), (Use("one-class-solution", {M: chain}),)),
            Use("left-inverse", {matrix: system(pi)}),
        ],
    ),
)
topic.lemma("stationary-law", Claim(is_stationary(pi), given=[one_recurrent_class(pi)]))
topic.lemma(
    "differential-bellman",
    Claim(Eq(V_avg[pi](s), Sum(pi(a | s) * Q_avg[pi](s, a), a)), given=[one_recurrent_class(pi)]),
)


def highest(time: Term) -> Term:
    return Max(after(time), s)


def lowest(time: Term) -> Term:
    return Min(after(time), s)


def spread(time: Term) -> Term:
    return highest(time) - lowest(time)


_overlap = Min(MatrixPower(M, n)(s, this_state), s)
_later = Lambda(s, after(t))
_size = Sum(abs(u(s)), s)

topic.lemma(
    "mean-of-a-difference",
    Claim(
        Sum(u(s) * v(s), s) <= c,
        given=[Eq(Sum(u(s), s), 0), Eq(c, _size * (_top - _bottom))],
        by=[u(s) * (v(s) - _bottom) <= abs(u(s)) * (_top - _bottom)],
    ),
)
topic.lemma(
    "mixing-limit",
    Claim(
        Tends(sequence(t), t, c),
        given=[
            MatrixPower(M, n)(s, this_state) >= 1 - gamma,
            Eq(Sum(u(s), s), 0),
            Eq(sequence(t) - c, Sum(u(s) * after(t), s)),
        ],
        by=[
            Have(
                spread(t) >= 0,
                (after(t, this_state) <= highest(t), after(t, this_state) >= lowest(t)),
            ),
            Have(
                spread(t + 1) <= spread(t),
                (highest(t + 1) <= highest(t), lowest(t + 1) >= lowest(t)),
            ),
            Have(
                spread(t + n) <= gamma * spread(t),
                (
                    Have(
                        after(n + t)
                        <= highest(t) - (1 - gamma) * (highest(t) - after(t, this_state)),
                        (Use("one-entry-of-a-mean", {weight: row(n), v: _later, c: highest(t)}),),
                    ),
                    Have(
                        after(n + t)
                        >= lowest(t) + (1 - gamma) * (after(t, this_state) - lowest(t)),
                        (Use("one-entry-of-a-mean", {weight: row(n), v: -_later, c: -lowest(t)}),),
                    ),
                ),
            ),
            Have(
                abs(sequence(t) - c) <= _size * spread(t),
                tuple(
                    Use("mean-of-a-difference", {u: sign * u, v: _later, c: _size * spread(t)})
                    for sign in (1, -1)
                ),
            ),
            Use("shrinking-limit", {bound: Lambda(t, spread(t)), scale: _size}),
        ],
    ),
)
_law = Lambda(s, stationary[pi](s))
_least = Min(arrives(pi, n), s)
topic.lemma(
    "long-run-mean",
    Claim(
        Tends(sequence(t), t, c),
        given=[
            arrives(pi, n) > 0,
            Eq(sequence(t), E[pi](v(state(t)))),
            Eq(c, Sum(_law(s) * v(s), s)),
        ],
        by=[
            one_recurrent_class(pi),
            is_stationary(pi),
            Have(Eq(Sum(_law(s) * after(t).where({M: chain}), s), c), (Induction(t),)),
            _least > 0,
            Have(
                _least <= 1,
                (
                    Use(
                        "one-entry-of-a-mean",
                        {weight: row(n).where({M: chain}), v: Lambda(s, 0), c: 1},
                    ),
                ),
            ),
            Use("mixing-limit", {M: chain, u: mu - _law, gamma: 1 - _least}),
        ],
    ),
)
_excess, _limit = Family("x"), Family("y")
_telescoped = Eq(J_H[pi], H * c + Sum(mu(s) * v(s), s) - E[pi](v(state(H))))
_any_horizon = Eq(
    E[pi](Sum(reward(h), (h, 0, t - 1))), t * c + Sum(mu(s) * v(s), s) - E[pi](v(state(t)))
)
topic.lemma(
    "horizon-average",
    Claim(
        And(_excess <= _limit, -_excess <= _limit),
        given=[
            Eq(v(s), r_pi[pi](s) - c + Sum(chain(s, s1) * v(s1), s1)),
            Eq(_excess, J_H[pi] / H - c),
            Eq(_limit, 2 * norm(v(s)) / H),
        ],
        by=[
            Have(
                _telescoped,
                (Have(_any_horizon, (Induction(t),)), Use(ForAll(t, _any_horizon), {t: H})),
            ),
            And(*(sign * Sum(mu(s) * v(s), s) <= norm(v(s)) for sign in (1, -1))),
            And(*(sign * E[pi](v(state(H))) <= norm(v(s)) for sign in (1, -1))),
        ],
    ),
)


def in_the_long_run(mean: Term, values: Term, limit: Term) -> Use:
    return Use("long-run-mean", {sequence: Lambda(t, mean), v: values, c: limit})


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
            solvable(pi),
            Have(
                Tends(Pr[pi](Eq(state(t), s)), t, stationary[pi](s)),
                (
                    in_the_long_run(
                        Pr[pi](Eq(state(t), s)), Lambda(s1, Indicator(Eq(s1, s))), stationary[pi](s)
                    ),
                ),
            ),
            in_the_long_run(
                E[pi](reward(t)), Lambda(s, r_pi[pi](s)), Sum(stationary[pi](s) * r_pi[pi](s), s)
            ),
            Use(
                "horizon-average",
                {
                    v: Lambda(s, V_avg[pi](s)),
                    c: J_avg[pi],
                    _excess: J_H[pi] / H - J_avg[pi],
                    _limit: 2 * norm(V_avg[pi](s)) / H,
                },
            ),
        ],
    ),
    Origin.REPAIRED,
    note="A chain has one recurrent class, an aperiodic one, exactly if for some n every state can reach one and the same state in n steps. The last part is about the mean over H steps.",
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
_start = Family("s_start", values=States, latex="s_0")
_positive = Family("pi", States, Actions, kind="positive distribution", latex=r"\pi")
_other = Family("L", States, States, kind="distribution")
topic.lemma(
    "reaching-with-less",
    Claim(
        c > 0,
        given=[
            m > 0,
            M(s, s1) >= m * _other(s, s1),
            reaches(_other, _start) > 0,
            Eq(c, reaches(M, _start)),
        ],
        by=[
            Have(MatrixPower(M, t)(s, s1) >= m**t * MatrixPower(_other, t)(s, s1), (Induction(t),)),
            Have(reaches(M, s, t) >= m**t * reaches(_other, s, t), (Induction(t),)),
            m**n * reaches(_other, _start) > 0,
        ],
    ),
)


def at_most_one(policy: Term) -> Have:
    return Have(policy(a | s) <= 1, (Sum(Indicator(Ne(a1, a)) * policy(a1 | s), a1) >= 0,))


_rarest = Min(_positive(a | s), s, a)
topic.lemma(
    "trying-every-action",
    Claim(
        c > 0,
        given=[one_recurrent_class(b), Eq(c, reaches(chain.where({pi: _positive}), _start))],
        by=[
            _rarest > 0,
            Have(
                _rarest <= 1,
                (at_most_one(_positive), _rarest <= _positive(this_action | this_state)),
            ),
            Have(_positive(a | s) >= _rarest * b(a | s), (at_most_one(b),)),
            Use(
                "reaching-with-less",
                {M: chain.where({pi: _positive}), _other: chain.where({pi: b}), m: _rarest},
            ),
        ],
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
            Have(
                ForAll((theta, s), one_recurrent_class(pi_theta)),
                (
                    Use(
                        "trying-every-action",
                        {_positive: pi_theta, _start: s, c: one_recurrent_class(pi_theta).args[0]},
                    ),
                ),
            ),
            Have(
                ForAll(theta, invertible(system(pi_theta))),
                (Use("one-class-inverse", {pi: pi_theta}),),
            ),
            is_stationary(pi_theta),
        ],
    ),
    Origin.REPAIRED,
    note="π_θ tries every action, so it has one recurrent class exactly if some policy b does. The last parts show that p and Ṽ are the stationary law and a differential value.",
)
