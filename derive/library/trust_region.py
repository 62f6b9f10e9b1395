"""The surrogate objective, and how far the true one can fall below it."""

from __future__ import annotations

from sympy import oo

from ..claim import Claim, Have, Use
from ..definitions import (
    KL,
    TV,
    A,
    A_bar,
    A_bar_max,
    A_max,
    ForSmall,
    J,
    KL_max,
    L,
    P_pi,
    TV_max,
    V,
    d,
    dot,
    g,
    reward,
    rho,
)
from ..notation import And, Chain, Eq, Family, Grad, Implies, Lambda, Mean, Sum
from ..rules.policy import clipped_objective, trpo_penalty
from ..symbols import (
    E,
    P,
    Pr,
    States,
    a,
    action,
    b,
    gamma,
    i,
    pi,
    pi_new,
    pi_theta,
    s,
    s1,
    state,
    t,
    theta,
)
from ..terms import Term
from .entry import Origin, Topic
from .letters import at_theta, c, delta, m, mixture, moved, phi, pi_phi, plain_rewards, step_size
from .orders import direction, function, start
from .sources import BEYOND, slide

topic = Topic("Trust regions")

C = gamma / (1 - gamma) ** 2
TRAP = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]  # Action a leads to state a, but state 1 absorbs.
surrogate, alpha = L[pi, pi_new], TV_max[pi, pi_new]
_visit, _mean_advantage = Pr[pi_new](Eq(state(t), s)), Sum(pi_new(a | s) * A[pi](s, a), a)


def _discounted(term: Term) -> Term:
    return E[pi_new](Sum(gamma**t * term, (t, 0, oo)))


topic.theorem(
    "performance-difference",
    "The performance difference lemma",
    slide("Trust Region Policy Optimization"),
    Claim(
        Chain(
            J[pi_new] - J[pi],
            _along_paths := _discounted(A[pi](state(t), action(t))),
            _over_states := Sum(rho[pi_new](s) * A_bar[pi, pi_new](s), s),
        ),
        lines=[
            Chain(
                J[pi_new] - J[pi],
                _discounted(reward(t)) - E[pi_new](V[pi](state(0))),
                _discounted(reward(t) + gamma * V[pi](state(t + 1)) - V[pi](state(t))),
                _along_paths,
            ),
            Chain(
                _along_paths,
                Sum(Sum(_visit * Sum(pi_new(a | s) * gamma**t * A[pi](s, a), a), s), (t, 0, oo)),
                Sum(Sum(gamma**t * _visit * _mean_advantage, (t, 0, oo)), s),
                Sum(rho[pi_new](s) * _mean_advantage, s),
                _over_states,
            ),
        ],
    ),
)
topic.theorem(
    "surrogate-first-order",
    "The surrogate matches the objective to first order",
    slide("Why L(πθ)?"),
    Claim(
        And(
            Eq(L[pi_theta, pi_theta], J[pi_theta]),
            Eq(at_theta(Grad(L[pi_theta, pi_phi], phi(i))), Grad(J[pi_theta], theta(i))),
        )
    ),
    Origin.ANSWER,
    note="θ is the old parameter, and φ the new one.",
)

_curve = pi + step_size * (pi_new - pi) + step_size**2 * (b - pi)


def _at_start(term: Term, order: int) -> Term:
    return Grad(term, *[step_size] * order).where({step_size: 0})


topic.pitfall(
    "pitfall-surrogate-small-step",
    "Any small enough step that raises L raises J",
    slide("Why L(πθ)?"),
    Claim(
        plain_rewards(
            Implies(
                And(Eq(_at_start(L[pi, _curve], 1), 0), _at_start(L[pi, _curve], 2) > 0),
                _at_start(J[_curve], 2) >= 0,
            )
        )
    ),
    Origin.MISSING_HYPOTHESIS,
    why="Along a curve of policies that starts level, L and J share the slope 0 but not their "
    "curvature. L can curve up while J curves down, so every small step raises L and lowers J.",
    repair="Step along a fixed direction in which the gradient is positive.",
    repaired_by=("surrogate-small-step",),
    example={
        "gamma": "1/2",
        "P": TRAP,
        "R": [[0, 1], [0, -1]],
        "start": ["1/2", "1/2"],
        "pi": [[1, 0], [1, 0]],
        "pi_new": [[0, 1], [0, 1]],
        "b": [[0, 1], [1, 0]],
    },
)

_stepped, _uphill = moved(step_size * direction), dot(Lambda(i, g(i)), direction)


def _rising(value: Term) -> Have:
    lemma = Use("step-uphill", {function: Lambda(phi, value), start: J[pi_theta], c: _uphill})
    rises = value.where({phi: theta + step_size * direction}) > J[pi_theta]
    slope = Eq(at_theta(Grad(value, phi(i))), g(i))
    return Have(ForSmall(step_size, rises), (slope, lemma))


topic.theorem(
    "surrogate-small-step",
    "A short step uphill raises both L and J",
    slide("Why L(πθ)?"),
    Claim(
        ForSmall(step_size, And(L[pi_theta, _stepped] > J[pi_theta], J[_stepped] > J[pi_theta])),
        given=[_uphill > 0],
        by=[_rising(L[pi_theta, pi_phi]), _rising(J[pi_phi])],
    ),
    Origin.REPAIRED,
)

_shift = rho[pi_new](s) - rho[pi](s)
_distance = TV(pi(a | s), pi_new(a | s), a)

topic.lemma(
    "surrogate-gap", Claim(Eq(J[pi_new] - surrogate, Sum(_shift * A_bar[pi, pi_new](s), s)))
)
topic.lemma(
    "visitation-shift",
    Claim(
        (1 - gamma) * Sum(abs(_shift), s) <= 2 * gamma * Sum(rho[pi](s) * _distance, s),
        by=[
            abs(_shift.where({s: s1}))
            <= gamma
            * Sum(
                abs(_shift) * P_pi[pi_new](s, s1)
                + rho[pi](s) * Sum(abs(pi(a | s) - pi_new(a | s)) * P(s1 | s, a), a),
                s,
            )
        ],
    ),
)
topic.lemma("mean-advantage-bound", Claim(abs(A_bar[pi, pi_new](s)) <= 2 * A_max[pi] * _distance))
_within = abs(A_bar[pi, pi_new](s)) <= c
topic.lemma(
    "surrogate-error",
    Claim(
        abs(J[pi_new] - surrogate) <= 2 * gamma * c * Sum(rho[pi](s) * _distance, s) / (1 - gamma),
        given=[_within],
        by=[
            c >= 0,
            abs(_shift * A_bar[pi, pi_new](s)) <= c * abs(_shift),
            Use("surrogate-gap"),
            Use("visitation-shift"),
        ],
    ),
)
topic.lemma(
    "surrogate-error-nearby",
    Claim(
        J[pi_new] >= surrogate - 2 * C * c * m,
        given=[_within, _distance <= m],
        by=[c >= 0, Sum(rho[pi](s) * _distance, s) <= m / (1 - gamma), Use("surrogate-error")],
    ),
)
topic.theorem(
    "cpo-bound",
    "The surrogate's error, by the mean total variation",
    slide("Why L(πθ)?"),
    Claim(
        abs(J[pi_new] - surrogate)
        <= 2 * C * A_bar_max[pi, pi_new] * Mean(_distance, (s, d[pi](s))),
        by=[Use("surrogate-error", {c: A_bar_max[pi, pi_new]})],
    ),
    Origin.REPAIRED,
    note="Achiam et al., Constrained Policy Optimization (2017).",
)
topic.theorem(
    "mixture-bound",
    "The bound for a mixture of two policies",
    slide("Why L(πθ)?"),
    Claim(
        J[mixture] >= L[pi, mixture] - 2 * C * m**2 * A_bar_max[pi, pi_new],
        by=[
            Eq(A_bar[pi, mixture](s), m * A_bar[pi, pi_new](s)),
            abs(A_bar[pi, mixture](s)) <= m * A_bar_max[pi, pi_new],
            Have(
                _distance.where({pi_new: mixture}) <= m,
                (abs(pi(a | s) - mixture(a | s)) <= m * (pi(a | s) + pi_new(a | s)),),
            ),
            Use("surrogate-error-nearby", {pi_new: mixture, c: m * A_bar_max[pi, pi_new]}),
        ],
    ),
    Origin.REPAIRED,
    note="Kakade and Langford (2002). The mean advantage is that of the policy mixed in, π'.",
)
topic.pitfall(
    "pitfall-trpo-bound-tv",
    "The TRPO bound in total variation, as printed",
    slide("Why L(πθ)?"),
    Claim(plain_rewards(J[pi_new] >= surrogate - 2 * A_bar_max[pi, pi_new] * C * alpha**2)),
    Origin.MISPRINT,
    why="This ε, the largest mean advantage of the new policy, itself shrinks with α. "
    "So the penalty is of order α³, while J − L is of order α².",
    repair="Take ε = max |A(s, a)| and the constant 4, or keep this ε and one factor of α.",
    repaired_by=("trpo-bound-tv", "cpo-bound", "mixture-bound"),
)
topic.pitfall(
    "pitfall-trpo-constant-two",
    "The TRPO bound with the constant 2",
    slide("Why L(πθ)?"),
    Claim(plain_rewards(J[pi_new] >= surrogate - 2 * A_max[pi] * C * alpha**2)),
    Origin.TEMPTATION,
    why="Repairing ε is not enough: the mean advantage can reach 2αε, which doubles the constant.",
    repair="Use the constant 4.",
    repaired_by=("trpo-bound-tv",),
    example={
        "gamma": "1/2",
        "P": TRAP,
        "R": [[0, 1], [1, 0]],
        "start": [1, 0],
        "pi": [["1/2", "1/2"], ["1/2", "1/2"]],
        "pi_new": [[1, 0], [1, 0]],
    },
)
topic.theorem(
    "trpo-bound-tv",
    "The TRPO bound in total variation",
    slide("Why L(πθ)?"),
    Claim(
        J[pi_new] >= surrogate - 4 * A_max[pi] * C * alpha**2,
        by=[
            abs(A_bar[pi, pi_new](s)) <= 2 * A_max[pi] * alpha,
            Use("surrogate-error-nearby", {c: 2 * A_max[pi] * alpha, m: alpha}),
        ],
    ),
    Origin.REPAIRED,
    note="ε is the largest |A(s, a)|, and the constant is 4.",
)
topic.pitfall(
    "pitfall-trpo-bound-kl",
    "The TRPO bound in KL, as printed",
    slide("Lower bound"),
    Claim(
        plain_rewards(J[pi_new] >= surrogate - 2 * A_bar_max[pi, pi_new] * C * KL_max[pi, pi_new])
    ),
    Origin.MISPRINT,
    why="This ε shrinks with the step, so the penalty is of third order in it, "
    "while J − L is of second order.",
    repair="Take ε = max |A(s, a)|.",
    repaired_by=("trpo-bound-kl",),
)
topic.lemma(
    "pinsker-for-policies", Claim(And(2 * alpha**2 <= KL_max[pi, pi_new], KL_max[pi, pi_new] >= 0))
)
topic.theorem(
    "trpo-bound-kl",
    "The TRPO bound in KL",
    slide("Lower bound"),
    Claim(
        And(
            J[pi_new] >= surrogate - trpo_penalty(A_max[pi], gamma, KL_max[pi, pi_new]),
            J[pi_new] >= surrogate - 2 * A_max[pi] * C * KL_max[pi, pi_new],
        ),
        by=[Use("trpo-bound-tv"), Use("pinsker-for-policies")],
    ),
    Origin.REPAIRED,
    note="ε is the largest |A(s, a)|. Pinsker's inequality lowers the constant from 4 to 2.",
)


def penalised(policy: Term) -> Term:
    return L[pi, policy] - trpo_penalty(A_max[pi], gamma, KL_max[pi, policy])


topic.lemma("penalised-at-start", Claim(Eq(penalised(pi), J[pi])))
topic.theorem(
    "trpo-monotonic",
    "Maximising the penalised surrogate never lowers J",
    slide("Lower bound"),
    Claim(J[pi_new] >= J[pi], given=[penalised(pi_new) >= penalised(pi)]),
    Origin.IMPLICIT,
    note="A maximiser over any class that holds π scores at least as much as π does.",
)

_mean_kl = Mean(KL(pi(a | s), pi_new(a | s), a), (s, d[pi](s)))
_any_mean_kl = Mean(
    KL(pi(a | s), pi_new(a | s), a),
    (s, Family("weight", States, kind="distribution", latex="p")(s)),
)

topic.theorem(
    "mean-kl-relaxation",
    "The mean KL is a looser constraint than the largest",
    slide("Practical algorithm (TRPO)"),
    Claim(
        And(
            _mean_kl <= KL_max[pi, pi_new],
            Implies(KL_max[pi, pi_new] <= delta, _mean_kl <= delta),
            _any_mean_kl <= KL_max[pi, pi_new],
        )
    ),
    Origin.IMPLICIT,
    note="The last part is for any distribution p over the states.",
)

_ratio, _advantage = Family("ratio", latex="w"), Family("advantage", latex="A")

topic.theorem(
    "ppo-clip-lower-bound",
    "PPO's clipped objective is pessimistic",
    BEYOND,
    Claim(
        clipped_objective(_ratio, _advantage, Family("epsilon", latex=r"\varepsilon"))
        <= _ratio * _advantage
    ),
)
