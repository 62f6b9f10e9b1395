"""What policy optimisation reports, while it runs and when it ends."""

from dataclasses import dataclass

from algos.approximation import Array
from algos.policy.critics import Critic
from algos.policy.policies import Policy
from algos.training import Progress


@dataclass(frozen=True)
class PolicyProgress(Progress):
    """Passed to the callback after each update.

    ``gradient`` is the estimate that the update followed; for ``reinforce`` and the actor-critics,
    the batch's sum Σ γ^t ψ·value. ``kl`` is what a trust-region update or PPO measured.
    """

    policy: Policy
    gradient: Array
    kl: float | None


@dataclass(frozen=True, eq=False)
class PolicyResult:
    """A trained policy, with the record of its training.

    From samples, ``returns`` has the undiscounted return of each episode and ``steps`` counts the
    environment's steps. If ``exact``, ``returns`` has J at the start and after each update, and
    ``steps`` counts the updates. ``reached`` says whether the run met its ``target_return``.
    """

    policy: Policy
    returns: Array
    steps: int
    reached: bool
    exact: bool = False
    critic: Critic | None = None
