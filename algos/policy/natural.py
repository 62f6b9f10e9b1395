"""TRPO and the natural policy gradient: one step, with and without a check on the true KL."""

from typing import Literal, Unpack

from algos.policy.exact_training import ExactTrainer, known_model
from algos.policy.natural_step import EXACT_SOLVE, SAMPLED_SOLVE, NaturalStep, line_search
from algos.policy.options import BatchOptions
from algos.policy.results import PolicyResult
from algos.policy.sampled_surrogate import SampledSurrogate, train_on_surrogates
from algos.policy.training import SampledTrainer, Source
from algos.training import SettingError, whole_number


def trpo(
    env: Source,
    *,
    max_kl: float = 0.02,
    kl: Literal["mean", "max"] = "mean",
    exact: bool | None = None,
    damping: float | None = None,
    cg_iterations: int | None = None,
    line_search_trials: int = 15,
    **options: Unpack[BatchOptions],
) -> PolicyResult:
    """Maximise the surrogate L subject to a KL(old‖new) of at most ``max_kl``, again and again.

    Conjugate gradients on Fisher-vector products give the direction, and a line search takes the
    longest step that raises L within the true KL. If none does, the policy stays exactly as it was.

    On an MDP everything is computed from the model, unless ``exact=False``. There ``kl="max"``
    bounds the KL in every state, and a tabular policy takes the true maximiser of L.

    From samples the defaults depart from the policy gradient theorem: they drop γ^t, normalise the
    advantages, trust the critic and correlate Gaussian noise. ``discount_states=True``,
    ``normalise_advantages=False``, ``lam=1`` and ``noise_correlation=0`` give the exact form.
    ``BatchOptions`` lists the other options.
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

    def improve(surrogate: SampledSurrogate) -> None:
        line_search(
            surrogate.policy,
            surrogate.batch.records,
            step.proposal(surrogate.old, surrogate.weights, surrogate.gradient, checked=True),
            lambda new: surrogate.gain(new) > 0 and surrogate.kl(new) <= max_kl,
            trials,
        )

    return train_on_surrogates(SampledTrainer(env, options, BatchOptions), options, improve)


def natural_policy_gradient(
    env: Source,
    *,
    max_kl: float = 0.02,
    exact: bool | None = None,
    damping: float | None = None,
    cg_iterations: int | None = None,
    **options: Unpack[BatchOptions],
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

    def improve(surrogate: SampledSurrogate) -> None:
        surrogate.policy.move(
            step.proposal(surrogate.old, surrogate.weights, surrogate.gradient, checked=False)
        )

    return train_on_surrogates(SampledTrainer(env, options, BatchOptions), options, improve)


def _step(exact: bool, max_kl: float, damping: float | None, iterations: int | None) -> NaturalStep:
    usual_damping, usual_iterations = EXACT_SOLVE if exact else SAMPLED_SOLVE
    return NaturalStep(
        max_kl,
        usual_damping if damping is None else damping,
        usual_iterations if iterations is None else iterations,
    )
