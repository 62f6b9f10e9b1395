"""The surrogate objective, and how far the true one can fall below it."""

from __future__ import annotations

from sympy import oo

from ..claim import Claim
from ..definitions import A, A_bar, A_bar_max, A_max, J, KL_max, L, TV_max, rho
from ..notation import And, Chain, Sum
from ..rules.policy import trpo_penalty
from ..symbols import E, action, gamma, pi, pi_new, s, state, t
from .entry import Origin, Topic
from .letters import plain_rewards
from .sources import slide

topic = Topic("Trust regions")

C = gamma / (1 - gamma) ** 2
surrogate, alpha = L[pi, pi_new], TV_max[pi, pi_new]

topic.theorem(
    "performance-difference",
    "The performance difference lemma",
    slide("Trust Region Policy Optimization"),
    Claim(
        Chain(
            J[pi_new] - J[pi],
            E[pi_new](Sum(gamma**t * A[pi](state(t), action(t)), (t, 0, oo))),
            Sum(rho[pi_new](s) * A_bar[pi, pi_new](s), s),
        )
    ),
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
topic.theorem(
    "trpo-bound-tv",
    "The TRPO bound in total variation",
    slide("Why L(πθ)?"),
    Claim(J[pi_new] >= surrogate - 4 * A_max[pi] * C * alpha**2),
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
topic.theorem(
    "trpo-bound-kl",
    "The TRPO bound in KL",
    slide("Lower bound"),
    Claim(
        And(
            J[pi_new] >= surrogate - trpo_penalty(A_max[pi], gamma, KL_max[pi, pi_new]),
            J[pi_new] >= surrogate - 2 * A_max[pi] * C * KL_max[pi, pi_new],
        )
    ),
    Origin.REPAIRED,
    note="ε is the largest |A(s, a)|. Pinsker's inequality lowers the constant from 4 to 2.",
)
