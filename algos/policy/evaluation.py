"""A policy's exact J, advantages and visits in a known model: all that the exact methods need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algos import formulas, planning
from algos.approximation import Array
from algos.policy.distributions import categorical_kl
from algos.training import SettingError, whole_number
from algos.training.limits import TABLE_ENTRIES
from numeric import MDP

TIE = 1e-12  # Q values this close, relatively, differ by rounding alone
OPTIMAL = 1e-10  # an advantage this small next to the largest Q is not worth another update


@dataclass(frozen=True)
class Evaluation:
    """Tables have one row for each state, or for each (h, s) under a finite horizon."""

    objective: float  # J
    log_policy: Array
    q: Array  # −inf where an action is unavailable
    visits: Array  # ρ, without terminal states; for the average reward, the stationary law

    @cached_property
    def policy(self) -> Array:
        return np.exp(self.log_policy)

    @cached_property
    def available(self) -> Array:
        return self.q > -np.inf

    @cached_property
    def weights(self) -> Array:
        """d: the visits, normalised."""
        return self.visits / (self.visits.sum() or 1)

    @cached_property
    def advantages(self) -> Array:
        """A, with 0 for unavailable actions.

        The natural step rescales any gradient to full length, so rounding must not look like one:
        Q is measured from the likeliest action's, and ties are made exact.
        """
        usual = np.take_along_axis(self.q, self.log_policy.argmax(axis=1)[:, None], axis=1)
        gaps = np.where(self.available, self.q - usual, 0)
        gaps[np.abs(gaps) <= TIE * np.abs(usual)] = 0
        mean = (self.policy * gaps).sum(axis=1, keepdims=True)
        return np.where(self.available, formulas.advantage(gaps, mean), 0)

    @cached_property
    def gradient(self) -> Array:
        """∇J in the logits: ρ(s)π(a|s)A(s,a)."""
        return formulas.gradient_term(self.visits[:, None], self.policy, self.advantages)

    @property
    def is_optimal(self) -> bool:
        """Whether no action in a visited state is noticeably better than the policy."""
        best = self.advantages[self.visits > 0].max(initial=0)
        return bool(best <= OPTIMAL * np.abs(self.q[self.available]).max())

    def gain(self, log_policy: Array) -> float:
        """L(new policy) − J."""
        change = np.exp(log_policy) - self.policy
        return float(self.visits @ (change * self.advantages).sum(axis=1))

    def kl(self, log_policy: Array, kind: str) -> float:
        """The "mean" of KL(old‖new) under d, or its "max" over all states."""
        by_state = categorical_kl(self.log_policy, log_policy)
        return float(self.weights @ by_state if kind == "mean" else by_state.max())


class Objective:
    """The discounted return, the return of ``horizon`` steps, or the average reward."""

    def __init__(self, mdp: MDP, horizon: int | None = None, average_reward: bool = False) -> None:
        if not isinstance(mdp, MDP):
            raise SettingError(
                f"an exact method needs an MDP, got {type(mdp).__name__}; "
                "MDP.from_gymnasium reads an environment's table"
            )
        if horizon is not None:
            horizon = whole_number("horizon", horizon)
            if average_reward:
                raise SettingError("the average reward has no horizon: pass one or the other")
            if horizon * mdp.rewards.size > TABLE_ENTRIES:
                raise SettingError(
                    f"horizon × states × actions is {horizon * mdp.rewards.size:,}; "
                    f"the limit is {TABLE_ENTRIES:,}"
                )
        self.mdp, self.horizon, self.average_reward = mdp, horizon, average_reward
        self.available = np.tile(mdp.available, (horizon or 1, 1))

    def evaluate(self, log_policy: Array) -> Evaluation:
        mdp, policy = self.mdp, np.exp(log_policy)
        if self.horizon is not None:
            objective, q, visits = _finite_horizon(mdp, policy.reshape(-1, *mdp.rewards.shape))
        elif self.average_reward:
            average = planning.average_reward(mdp, policy)
            objective, q, visits = average.gain, average.q, average.distribution
        else:
            solved = planning.solve_bellman(mdp, policy)
            objective, q = float(mdp.start @ solved.values), solved.q
            visits = planning.visitation(mdp, policy, normalised=False)
        visits = (np.maximum(visits, 0) * ~mdp.terminal).reshape(-1)
        return Evaluation(float(objective), log_policy, q.reshape(policy.shape), visits)


def _finite_horizon(mdp: MDP, policy: Array) -> tuple[float, Array, Array]:
    """J, Q_h backwards from the horizon, and γ^h·Pr(s_h = s) forwards from the start."""
    q, values = np.empty_like(policy), np.zeros(mdp.n_states)
    for h in reversed(range(len(policy))):
        q[h] = formulas.backup(mdp.rewards, mdp.gamma, mdp.expect(values))
        values = (policy[h] * np.where(mdp.available, q[h], 0)).sum(axis=1)
    visits, backwards = np.empty(policy.shape[:2]), mdp.transitions.T
    visits[0] = mdp.start
    for h in range(1, len(policy)):
        inflow = backwards @ (visits[h - 1, :, None] * policy[h - 1]).reshape(-1)
        visits[h] = formulas.flow(0.0, mdp.gamma, inflow)
    return float(mdp.start @ values), q, visits
