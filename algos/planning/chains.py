"""Where a policy spends its time, and what it earns per step."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from algos.formulas import backup, flow
from algos.training.settings import whole_number
from numeric.mdp import MDP
from numeric.mdp.checks import Floats

from . import arguments
from .linear import solve_chain
from .problem import problem_of
from .reachability import Graph, closed_classes, reachable
from .results import PlanningError


class AverageReward(NamedTuple):
    """A policy's long-run behaviour. The differential values average 0 under ``distribution``."""

    gain: float
    distribution: Floats
    values: Floats
    q: Floats


def visitation(
    mdp: MDP, policy: Any, *, normalised: bool = True, horizon: int | None = None
) -> Floats:
    """Return ρ(s) = Σ_t γᵗ Pr(s_t = s) from ``mdp.start``, by default scaled to sum to 1.

    The sum runs over t < ``horizon`` if that is given. Terminal states, in which no action is
    taken, count for nothing. Without any end to episodes or horizon, the scale is 1 − γ.
    """
    arguments.model(mdp)
    P, start = mdp.chain(policy)[0], mdp.start
    if horizon is not None:
        visits = np.zeros(mdp.n_states)
        for _ in range(whole_number("horizon", horizon)):
            visits = flow(start, mdp.gamma, visits @ P)
    elif mdp.gamma < 1:
        visits = solve_chain(P.T, mdp.gamma, start, transposed=True)
    else:
        visits = _undiscounted_visits(mdp, P)
    visits = np.where(mdp.terminal, 0.0, np.maximum(visits, 0))
    if normalised and not visits.any():
        raise PlanningError("every start state is terminal, so no state is ever visited")
    return visits / visits.sum() if normalised else visits


def _undiscounted_visits(mdp: MDP, P: Any) -> Floats:
    met = reachable(P, mdp.start > 0)
    for loop in closed_classes(P, _ends(mdp, P) | ~met)[:1]:
        raise PlanningError(
            f"the policy visits state {loop[0]} for ever, so at γ = 1 the visits are infinite; "
            "use γ < 1, a horizon or the stationary distribution"
        )
    visits = np.zeros(mdp.n_states)
    visits[met] = solve_chain(P[met][:, met].T, 1.0, mdp.start[met], transposed=True)
    return visits


def _ends(mdp: MDP, P: Any) -> Any:
    return Graph(P, (1 + mdp.n_actions) * problem_of(mdp).mass_error).ends[:, 0]


def _without(P: Any, state: int) -> Any:
    """Return the chain that ends on entering ``state``."""
    kept = (np.arange(P.shape[0]) != state).astype(float)
    return P @ sp.diags_array(kept)


def stationary_within(P: Any) -> Floats:
    """Return p = pP for an irreducible chain, from the visits between returns to one state.

    That state is a frequent one: returns to a rare one take too long for floating point.
    """
    n_states = P.shape[0]
    pin = int(solve_chain(P.T, 1 - 1e-9, np.ones(n_states), transposed=True).argmax())
    begin = (np.arange(n_states) == pin).astype(float)
    visits = np.maximum(solve_chain(_without(P, pin).T, 1.0, begin, transposed=True), 0)
    return visits / visits.sum()


def stationary_distribution(mdp: MDP, policy: Any) -> Floats:
    """Return the long-run share of time in each state: p = pP_π. The chain may be periodic."""
    arguments.model(mdp)
    P = mdp.chain(policy)[0]
    ends = _ends(mdp, P)
    if ends.any():
        raise PlanningError(
            f"episodes end in state {ends.argmax()}, so there is no stationary distribution; "
            "use visitation instead"
        )
    recurrent, *others = closed_classes(P, ends)
    if others:
        raise PlanningError(
            f"the stationary distribution is not unique: under this policy, states {recurrent[0]} "
            f"and {others[0][0]} lie in different recurrent classes"
        )
    shares = np.zeros(mdp.n_states)
    shares[recurrent] = stationary_within(P[recurrent][:, recurrent])
    return shares


def average_reward(mdp: MDP, policy: Any) -> AverageReward:
    """Return the reward per step, and the differential values V = r_π − gain + P_πV."""
    shares = stationary_distribution(mdp, policy)
    P, rewards = mdp.chain(policy)
    gain = float(shares @ rewards)
    values = solve_chain(_without(P, int(shares.argmax())), 1.0, rewards - gain)
    values -= shares @ values
    return AverageReward(gain, shares, values, backup(mdp.rewards - gain, 1.0, mdp.expect(values)))
