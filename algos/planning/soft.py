"""Value iteration with an entropy bonus."""

import numpy as np

from algos.formulas import span_bound
from algos.training.progress import asks_to_stop
from algos.training.settings import POSITIVE
from numeric.mdp import MDP
from numeric.mdp.checks import EPSILON

from . import arguments
from .arguments import TOL
from .certificate import too_large
from .linear import largest
from .problem import problem_of
from .results import Answer, Callback, Solution, Step, action_values, conclude
from .undiscounted import solve_undiscounted


def soft_value_iteration(
    mdp: MDP,
    temperature: float = 1.0,
    tol: float = TOL,
    *,
    max_iter: int = 100_000,
    callback: Callback | None = None,
) -> Solution:
    """Repeat V ← β log Σ_a exp(Q/β), with β the temperature; the policy is softmax(Q/β).

    That backup is a γ-contraction, so the residual bounds the distance from its fixed point.
    At γ = 1 there is no bound, and the sweeps go on until only rounding moves them.
    """
    tol, max_iter = arguments.limits(mdp, tol, max_iter)
    beta, problem = POSITIVE.check("temperature", temperature), problem_of(mdp)
    if mdp.gamma == 1:
        solve_undiscounted(problem, tol, max_iter)  # infinite without the bonus, infinite with it
    reward_error, precision, mass_error = problem.rounding()
    modulus = mdp.gamma * (1 + mass_error)
    in_softmax = beta * (mdp.n_actions + 8) * EPSILON * (1 + np.log(mdp.n_actions))
    values = np.zeros(mdp.n_states)
    for iteration in range(1, max_iter + 1):
        with np.errstate(over="ignore", invalid="ignore"):
            q = action_values(mdp, values)
            best = q.max(axis=1, keepdims=True)
            weights = np.exp((q - best) / beta)
            total = weights.sum(axis=1, keepdims=True)
            previous, values = (
                values,
                np.where(mdp.terminal, 0, (best + beta * np.log(total))[:, 0]),
            )
            policy, residual = weights / total, largest(values - previous)
        noise = 2 * precision * (largest(values) + residual + in_softmax) + in_softmax
        if not np.isfinite(noise):
            raise too_large()
        slack = noise + reward_error
        bound = span_bound(modulus, residual + slack) + slack if modulus < 1 else np.inf
        stopped = asks_to_stop(callback, Step(iteration, values.copy(), policy, q, bound))
        if stopped or bound <= tol or residual <= noise:
            break
    accurate = mdp.gamma == 1 and bool(residual <= noise)
    answer = Answer(values, policy, float(bound), iteration, "soft value iteration", accurate)
    return conclude(mdp, answer, tol, max_iter, stopped)._replace(final_q=q)
