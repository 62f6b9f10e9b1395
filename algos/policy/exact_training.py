"""Training on a known model: evaluate the policy exactly, update it, and repeat."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from gymnasium.vector import VectorEnv

from algos import formulas
from algos.approximation import Array, Table
from algos.environments import as_task
from algos.policy.distributions import Categorical
from algos.policy.evaluation import Evaluation, Objective
from algos.policy.natural_step import NaturalStep, line_search
from algos.policy.options import BatchOptions, RunOptions
from algos.policy.policies import Policy
from algos.policy.results import PolicyResult
from algos.policy.tilting import Tilts
from algos.policy.training import DEFAULT_GAMMA, Source, Trainer, Update
from algos.training import Interrupted, SettingError
from numeric import MDP

DEFAULT_UPDATES = 1000
SAMPLING_ONLY = BatchOptions.__annotations__.keys() - RunOptions.__annotations__.keys()
# No logit falls further below its state's largest: a probability of exactly 0 could never recover.
LOGIT_RANGE = 200.0


def known_model(source: Source, options: RunOptions, exact: bool | None) -> MDP | None:
    """The model to compute from, or None to sample. By default, any MDP or built-in model."""
    if exact is not None and not exact:
        return None
    mdp, gamma = None, options.get("gamma")
    if isinstance(source, MDP):
        mdp = source
    elif not isinstance(source, VectorEnv) and (exact or isinstance(source, str)):
        task = as_task(source, gamma, default_gamma=DEFAULT_GAMMA)
        mdp = task.mdp
        if mdp is None and exact and hasattr(task.env.unwrapped, "P"):
            mdp = MDP.from_gymnasium(source, task.gamma)
        if isinstance(source, str):
            task.env.close()
    if mdp is None and exact:
        raise SettingError(
            "an exact method needs a known model: an MDP, a built-in model, or an environment with "
            "a table of transitions; reinforce, trpo and ppo learn from samples"
        )
    return mdp if mdp is None or gamma is None else mdp.with_gamma(gamma)


class ExactTrainer(Trainer):
    """Each ``*_update`` changes the policy and returns its Update, or None if it cannot improve."""

    def __init__(self, mdp: MDP, options: RunOptions, average_reward: bool = False) -> None:
        for name in sorted(options.keys() & SAMPLING_ONLY):
            raise SettingError(f"{name} applies only to learning from samples: pass exact=False")
        super().__init__(options, RunOptions, DEFAULT_UPDATES)
        self.goal = Objective(mdp, options.get("horizon"), average_reward)
        horizon = self.goal.horizon
        observations: Space = spaces.Discrete(mdp.n_states)
        actions: Space = spaces.Discrete(mdp.n_actions)
        timed = spaces.Tuple([spaces.Discrete(horizon or 1), observations])
        form = options.get("policy")
        if isinstance(form, Policy) and form.observation_space == timed:
            self._make_policy(timed, actions, self.goal.available)
        else:
            self._make_policy(observations, actions, mdp.available, default_form="tabular")
        self.is_tabular = isinstance(self.policy.approximator, Table)
        if horizon and self.is_tabular and self.policy.observation_space != timed:
            logits = np.tile(self.policy.parameters.reshape(mdp.rewards.shape), (horizon, 1))
            self.options = {**options, "policy": logits, "initial": None}
            self._make_policy(timed, actions, self.goal.available)
        self._records = np.arange(len(self.goal.available)) % self.policy.inputs.record.states

    def train(self, update: Callable[[Evaluation], Update | None]) -> PolicyResult:
        now = self.evaluate()
        returns = [now.objective]

        def reached() -> bool:
            return self.target is not None and returns[-1] >= self.target

        def result() -> PolicyResult:
            return PolicyResult(self.policy, np.array(returns), len(returns) - 1, reached(), True)

        try:
            while len(returns) <= self.limit and not (reached() or now.is_optimal):
                if (report := update(now)) is None:
                    break
                now = self.evaluate()
                returns.append(now.objective)
                if self._stops(len(returns) - 1, returns, report):
                    break
        except KeyboardInterrupt:
            raise Interrupted(result()) from None
        return result()

    def distributions(self) -> Categorical:
        return self.policy.categorical(self._records)

    def evaluate(self) -> Evaluation:
        return self.goal.evaluate(self.distributions().log_probabilities)

    def gradient(self, now: Evaluation) -> Array:
        return self.distributions().logits.vjp(now.gradient)

    def search(self, step: Array, accepts: Callable[[Array], Any], *arguments: Any) -> bool:
        """``line_search``, with a test of the new log-probabilities."""
        return line_search(
            self.policy, self._records, step, lambda new: accepts(new.log_probabilities), *arguments
        )

    def natural_update(self, now: Evaluation, step: NaturalStep) -> Update | None:
        gradient = self.gradient(now)
        if self.is_tabular:
            # F⁺g is ∝ A in the visited states, and with that direction gᵀF⁺g is ∝ E_{d,π}[A²].
            direction = np.where(now.visits[:, None] > 0, now.advantages, 0)
            direction /= np.abs(direction).max()
            curvature = now.weights @ (now.policy * direction**2).sum(axis=1)
            scale = formulas.npg_scale(2 * step.max_kl, max(curvature, 1e-200))
            best = np.where(now.available, direction, -np.inf).max(axis=1, keepdims=True)
            proposal = self._table_step(scale * (direction - best))
        else:
            proposal = step.proposal(self.distributions(), now.weights, gradient, checked=False)
        if not proposal.any():
            return None
        self.policy.move(proposal)
        return Update(gradient, now.kl(self.distributions().log_probabilities, "mean"))

    def constrained_update(
        self, now: Evaluation, step: NaturalStep, kind: str, trials: int
    ) -> Update | None:
        gradient, limit = self.gradient(now), step.max_kl
        if self.is_tabular:
            tilts = Tilts(now)
            solve = tilts.within_mean_kl if kind == "mean" else tilts.within_max_kl
            proposal = self._table_step(solve(limit))
        else:
            old = self.distributions()
            proposal = step.proposal(old, now.weights, gradient, checked=True)
            if kind == "max":
                proposal *= min(1, formulas.npg_scale(limit, _largest_kl(old, proposal) or limit))

        def accepts(new: Array) -> bool:
            # A table's proposal maximises L, even where the gain is too small to see in floats.
            return (self.is_tabular or now.gain(new) > 0) and now.kl(new, kind) <= limit

        if not self.search(proposal, accepts, trials):
            return None
        return Update(gradient, now.kl(self.distributions().log_probabilities, kind))

    def penalised_update(self, now: Evaluation, step: NaturalStep) -> Update | None:
        gradient, epsilon = self.gradient(now), float(np.abs(now.advantages).max())
        penalty = formulas.trpo_penalty(epsilon, self.goal.mdp.gamma, 1.0)
        if self.is_tabular:
            proposal = self._table_step(Tilts(now).with_max_kl_penalty(penalty))
        else:
            # Along x, the bound is c·gᵀx − c²·penalty·KLmax(x) to second order.
            old = self.distributions()
            proposal = step.proposal(old, now.weights, gradient, checked=True)
            cost = 2 * penalty * _largest_kl(old, proposal)
            proposal *= min(1, gradient @ proposal / cost) if cost else 1

        def accepts(new: Array) -> bool:
            # The bound alone guarantees a gain; looking at J as well keeps rounding from a loss.
            promised = now.gain(new) - penalty * now.kl(new, "max")
            return promised > 0 and self.goal.evaluate(new).objective >= now.objective

        if not self.search(proposal, accepts, 10, 0.5):
            return None
        return Update(gradient, now.kl(self.distributions().log_probabilities, "max"))

    def _table_step(self, change: Array) -> Array:
        """The shortest step to the policy of logits + ``change``, held within LOGIT_RANGE."""
        available = self.goal.available
        logits = self.policy.parameters.reshape(available.shape)
        top = np.where(available, logits + change, -np.inf).max(axis=1, keepdims=True)
        moves = (change * available).any(axis=1, keepdims=True) & available
        change = np.where(moves, np.maximum(change, top - LOGIT_RANGE - logits), 0)
        mean = change.sum(axis=1, keepdims=True) / available.sum(axis=1, keepdims=True)
        return np.where(moves, change - mean, 0).reshape(-1)


def _largest_kl(old: Categorical, step: Array) -> float:
    """KLmax after ``step``, to second order."""
    change = old.centred(old.logits.jvp(step))
    return float((old.probabilities * change**2).sum(axis=1).max() / 2)
