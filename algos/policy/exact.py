"""J and its derivatives for a tabular softmax policy in a known model.

``logits`` has shape (S, A). With ``horizon=H``, J is the return of H steps under the model's γ
(undiscounted at γ = 1), and logits of shape (H, S, A) give each step a policy of its own.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from algos.approximation import Array
from algos.policy.arrays import finite_array, float_array
from algos.policy.distributions import log_softmax
from algos.policy.evaluation import Evaluation, Objective
from algos.training import POSITIVE, SettingError
from numeric import MDP


def objective(
    mdp: MDP, logits: Any, *, horizon: int | None = None, average_reward: bool = False
) -> float:
    """J: the expected return from the start distribution, or the average reward."""
    return _evaluate(mdp, logits, horizon, average_reward).objective


def policy_gradient(
    mdp: MDP, logits: Any, *, horizon: int | None = None, average_reward: bool = False
) -> Array:
    """∇J = ρ(s)π(a|s)A(s,a), shaped like ``logits``. ρ is not normalised: it has mass 1/(1−γ)."""
    gradient = _evaluate(mdp, logits, horizon, average_reward).gradient
    return gradient.reshape(-1, *np.shape(logits)).sum(axis=0)


def fisher_matrix(
    mdp: MDP, logits: Any, *, horizon: int | None = None, average_reward: bool = False
) -> sparse.csr_array:
    """F = E_{d,π}[ψψᵀ] over the flattened logits: sparse, with one block for each state."""
    now = _evaluate(mdp, logits, horizon, average_reward)
    rows = np.size(logits) // mdp.n_actions
    policy, weights = now.policy[:rows], now.weights.reshape(-1, rows).sum(axis=0)
    blocks = -weights[:, None, None] * policy[:, :, None] * policy[:, None, :]
    # Rows sum to zero. Unlike π − π², that stays accurate when π is nearly 1.
    diagonal = np.arange(mdp.n_actions)
    blocks[:, diagonal, diagonal] = 0
    blocks[:, diagonal, diagonal] = -blocks.sum(axis=2)
    return sparse.bsr_array((blocks, np.arange(rows), np.arange(rows + 1))).tocsr()


def surrogate(mdp: MDP, logits: Any, new_logits: Any, *, horizon: int | None = None) -> float:
    """L(π') = J(π) + Σ_s ρ(s) Σ_a π'(a|s)A(s,a), with ρ and A those of the old policy π."""
    goal = Objective(mdp, horizon)
    now = goal.evaluate(_log_policy(goal, "logits", logits))
    return now.objective + now.gain(_log_policy(goal, "new_logits", new_logits))


def finite_difference_gradient(
    function: MDP | Callable[[Array], float],
    parameters: Any,
    h: float = 1e-6,
    *,
    central: bool = False,
    horizon: int | None = None,
    average_reward: bool = False,
) -> Array:
    """g_k ≈ (J(θ + h·e_k) − J(θ))/h, with an error of O(h); ``central`` differences have O(h²).

    J is any ``function`` of the parameters, or an MDP's ``objective`` of its logits.
    """
    h, parameters = POSITIVE.check("h", h), finite_array("parameters", parameters)
    if callable(function) and (horizon is not None or average_reward):
        raise SettingError("horizon and average_reward apply to an MDP, not to a function")

    def shifted(place: tuple[int, ...], shift: float) -> float:
        point = parameters.copy()
        point[place] += shift
        if callable(function):
            return float(finite_array("the function's value", function(point)))
        return objective(function, point, horizon=horizon, average_reward=average_reward)

    gradient, here = np.empty_like(parameters), shifted((), 0)
    for place in np.ndindex(parameters.shape):
        behind = shifted(place, -h) if central else here
        gradient[place] = (shifted(place, h) - behind) / (2 * h if central else h)
    return gradient


def _evaluate(mdp: MDP, logits: Any, horizon: int | None, average_reward: bool) -> Evaluation:
    goal = Objective(mdp, horizon, average_reward)
    return goal.evaluate(_log_policy(goal, "logits", logits))


def _log_policy(goal: Objective, name: str, logits: Any) -> Array:
    logits, table = float_array(name, logits), goal.mdp.rewards.shape
    shapes = [table] if goal.horizon is None else [table, (goal.horizon, *table)]
    if logits.shape not in shapes:
        raise SettingError(
            f"{name} must have shape {' or '.join(map(str, shapes))}, got {logits.shape}"
        )
    finite_array(name, logits, ignore=logits == -np.inf)
    rows = np.broadcast_to(logits, shapes[-1]).reshape(goal.available.shape)
    stuck = ~(goal.available & (rows > -np.inf)).any(axis=1)
    if stuck.any():
        state = stuck.argmax() % table[0]
        raise SettingError(f"{name} is -inf for every available action of state {state}")
    return log_softmax(rows, goal.available)
