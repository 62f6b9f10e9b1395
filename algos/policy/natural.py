"""TRPO and the natural policy gradient: one step, with and without a check on the true KL."""

from typing import Any, Literal, Unpack

import numpy as np

from algos.policy.distributions import Distributions
from algos.policy.exact_training import ExactTrainer, known_model
from algos.policy.natural_step import EXACT_SOLVE, SAMPLED_SOLVE, NaturalStep, line_search
from algos.policy.results import PolicyResult
from algos.policy.rollouts import Batch
from algos.policy.training import RunOptions, SampledTrainer, Source, Update, standardised
from algos.training import UNIT, SettingError, whole_number


def trpo(
    env: Source,
    *,
    max_kl: float = 0.02,
    kl: Literal["mean", "max"] = "mean",
    exact: bool | None = None,
    damping: float | None = None,
    cg_iterations: int | None = None,
    line_search_trials: int = 15,
    batch_steps: int | None = None,
    lam: float = 0.95,
    critic: Any = None,
    critic_step_size: float | None = None,
    critic_epochs: int = 5,
    discount_states: bool = False,
    normalise_advantages: bool = True,
    **options: Unpack[RunOptions],
) -> PolicyResult:
    """Maximise the surrogate L subject to a KL(old‖new) of at most ``max_kl``, again and again.

    Conjugate gradients on Fisher-vector products give the direction, and a line search takes the
    longest step that raises L within the true KL. If none does, the policy stays exactly as it was.

    On an MDP everything is computed from the model, unless ``exact=False``. There ``kl="max"``
    bounds the KL in every state, and a tabular policy takes the true maximiser of L.

    From samples the defaults depart from the policy gradient theorem, as the usual TRPO does:
    ``discount_states=True`` restores γ^t, ``normalise_advantages=False`` keeps the advantages as
    they are, and ``lam=1`` takes the critic's bias out of all but the ends of a batch.
    ``RunOptions`` lists the other options.
    """
    if kl not in ("mean", "max"):
        raise SettingError(f"kl must be 'mean' or 'max', got {kl!r}")
    trials = whole_number("line_search_trials", line_search_trials)
    model = known_model(env, options, exact)
    step = _step(model is not None, max_kl, damping, cg_iterations)
    if model is not None:
        solver = ExactTrainer(model, options)
        return solver.train(lambda now: solver.constrained_update(now, step, kl, trials))
    if kl == "max":
        raise SettingError("kl='max' needs every state, so an MDP and exact=True; use kl='mean'")
    trainer = SampledTrainer(env, options)
    trainer.add_critic(critic, critic_step_size)
    return _from_samples(
        trainer,
        step,
        trials,
        batch_steps,
        lam,
        critic_epochs,
        discount_states,
        normalise_advantages,
    )


def natural_policy_gradient(
    env: Source,
    *,
    max_kl: float = 0.02,
    exact: bool | None = None,
    damping: float | None = None,
    cg_iterations: int | None = None,
    batch_steps: int | None = None,
    lam: float = 0.95,
    critic: Any = None,
    critic_step_size: float | None = None,
    critic_epochs: int = 5,
    discount_states: bool = False,
    normalise_advantages: bool = True,
    **options: Unpack[RunOptions],
) -> PolicyResult:
    """θ += √(δ/gᵀF⁺g)·F⁺g with δ = 2·max_kl, so that the KL is ``max_kl`` to second order.

    Nothing checks the true KL, which can be larger: ``trpo`` does, and takes the same options, with
    the same departures from the theorem when it samples. F is never built. For an exact tabular
    policy F⁺g is the advantage, with no damping, and with ``horizon=H`` its states are (h, s).
    """
    model = known_model(env, options, exact)
    step = _step(model is not None, max_kl, damping, cg_iterations)
    if model is not None:
        solver = ExactTrainer(model, options)
        return solver.train(lambda now: solver.natural_update(now, step))
    trainer = SampledTrainer(env, options)
    trainer.add_critic(critic, critic_step_size)
    return _from_samples(
        trainer, step, 0, batch_steps, lam, critic_epochs, discount_states, normalise_advantages
    )


def _step(exact: bool, max_kl: float, damping: float | None, iterations: int | None) -> NaturalStep:
    usual_damping, usual_iterations = EXACT_SOLVE if exact else SAMPLED_SOLVE
    return NaturalStep(
        max_kl,
        usual_damping if damping is None else damping,
        usual_iterations if iterations is None else iterations,
    )


def _from_samples(
    trainer: SampledTrainer,
    step: NaturalStep,
    trials: int,
    batch_steps: int | None,
    lam: float,
    critic_epochs: int,
    discount_states: bool,
    normalise_advantages: bool,
) -> PolicyResult:
    """With no ``trials``, each step is taken unchecked."""
    policy, lam = trainer.policy, UNIT.check("lam", lam)
    critic_epochs = whole_number("critic_epochs", critic_epochs)

    def update(batch: Batch) -> Update:
        advantages = trainer.advantages(batch, lam, critic_epochs)
        if normalise_advantages:
            advantages = standardised(advantages)
        weights = trainer.weights(batch, discount_states)
        weights /= weights.sum() or 1
        old = policy.distributions(batch.records)
        old_log_probs = old.log_prob(batch.choices)
        gradient = old.gradient(batch.choices, weights, advantages)
        proposal = step.proposal(old, weights, gradient, safe=trials > 0)

        def accepts(new: Distributions) -> bool:
            ratios = np.exp(new.log_prob(batch.choices) - old_log_probs)
            gain = weights @ ((ratios - 1) * advantages)
            return gain > 0 and weights @ old.kl(new) <= step.max_kl

        if trials:
            line_search(policy, batch.records, proposal, accepts, trials)
        else:
            policy.move(proposal)
        return Update(gradient, float(weights @ old.kl(policy.distributions(batch.records))))

    if batch_steps is None:
        batch_steps = 2048 if trainer.is_continuous else 1024
    return trainer.train(update, batch_steps)
