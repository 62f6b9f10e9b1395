"""The keyword arguments that families of trainers share, with their defaults in brackets."""

from collections.abc import Callable
from typing import Any, TypedDict

from algos.policy.optimisers import OptimiserName
from algos.policy.results import PolicyProgress
from algos.training import Schedule


class RunOptions(TypedDict, total=False):
    """What every trainer takes, exact or sampled.

    steps: the most steps of the environment (100,000), or the most exact updates (1,000).
    seed: the same seed gives the same result (0).
    gamma: the discount; by default the model's own, or else 0.99.
    horizon: truncates episodes. An exact method maximises the return of that many steps.
    policy: "tabular", "linear", "network", a table of logits, an approximator, a PyTorch module, or
        a Policy to go on from. It is copied. By default, a table for discrete observations.
    initial: the initial θ.
    normalise_observations: standardise vectors by their running mean and deviation. By default,
        only for a policy or critic that is given by name, and has no ``initial`` θ.
    target_return: stop once the last 20 episodes average this, or once the exact J reaches it.
    callback: called with a PolicyProgress after each update; returning True stops the run.
    """

    steps: int | None
    seed: int | None
    gamma: float | None
    horizon: int | None
    policy: Any
    initial: Any
    normalise_observations: bool | None
    target_return: float | None
    callback: Callable[[PolicyProgress], object] | None


class ActorOptions(RunOptions, total=False):
    """``RunOptions``, and:

    step_size: α, a constant or a function of the step number.
    optimiser: "sgd" is the rule as written, and the default for a table with a ``step_size``.
        Otherwise "adam" rescales each coordinate of the same gradient, to suit any rewards.
    batch_steps: the steps whose terms are summed into one update; 1 is fully online.
    discount_states: keep γ^t (the default). Without it the update can point downhill.
    critic_step_size: 0 holds the critic fixed.

    By default, the episodes of an MDP that never ends them are cut where γ^t falls to 1e-4.
    """

    step_size: Schedule | None
    optimiser: OptimiserName | None
    batch_steps: int | None
    discount_states: bool
    critic_step_size: float | None


class BatchOptions(RunOptions, total=False):
    """``RunOptions``, and for ``trpo``, ``natural_policy_gradient`` and ``ppo`` from samples:

    batch_steps: steps between updates (1,024 for discrete actions, 2,048 for continuous ones).
    critic: the form of V, in any of the ways that ``policy`` can be given.
    critic_step_size, critic_epochs: how V is fitted to each batch (5 passes); 0 holds it fixed.

    Four defaults depart from the policy gradient theorem:

    discount_states: True restores γ^t (False).
    normalise_advantages: False keeps the advantages as they are (True).
    lam: GAE's λ (0.95). 1 leaves the critic's bias only where a batch or an episode is cut short.
    noise_correlation: of successive Gaussian noise in training (0.5). It explores tasks with
        inertia; 0 draws each action independently, as the theorem assumes.
    """

    batch_steps: int | None
    critic: Any
    critic_step_size: float | None
    critic_epochs: int
    discount_states: bool
    normalise_advantages: bool
    lam: float
    noise_correlation: float
