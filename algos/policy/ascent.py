"""Two methods that need a known model: plain gradient ascent, and TRPO with its proved penalty."""

from typing import Unpack

import numpy as np

from algos import formulas
from algos.approximation import Array
from algos.policy.evaluation import Evaluation
from algos.policy.exact_training import ExactTrainer, known_model
from algos.policy.natural_step import EXACT_SOLVE, NaturalStep
from algos.policy.options import RunOptions
from algos.policy.results import PolicyResult
from algos.policy.training import Source, Update
from algos.training import POSITIVE, Schedule, Setting, SettingError

ENOUGH = 1e-4  # of the gain that the gradient promises, for a step to be accepted (Armijo)


def policy_gradient_ascent(
    model: Source,
    *,
    step_size: Schedule | None = None,
    radius: float | None = None,
    average_reward: bool = False,
    **options: Unpack[RunOptions],
) -> PolicyResult:
    """θ += α∇J, with the exact gradient of the return or of the ``average_reward``.

    α is ``step_size``, or whatever gives ½|Δθ|² = ``radius``. With neither, α is found by
    backtracking from a step that moves no parameter by more than 1, so J never falls.
    ``RunOptions`` lists the other options.
    """
    if step_size is not None and radius is not None:
        raise SettingError("pass step_size or radius, not both")
    step_sizes = None if step_size is None else Setting("step_size", step_size, POSITIVE)
    radius = None if radius is None else POSITIVE.check("radius", radius)
    trainer, updates = _trainer(model, options, average_reward), 0

    def update(now: Evaluation) -> Update | None:
        nonlocal updates
        gradient, updates = trainer.gradient(now), updates + 1
        if not gradient.any():
            return None
        direction = gradient / np.abs(gradient).max()
        if step_sizes is not None:
            trainer.policy.move(step_sizes(updates - 1) * gradient)
        elif radius is not None:
            trainer.policy.move(formulas.npg_scale(2 * radius, direction @ direction) * direction)
        elif not _backtrack(trainer, now, gradient, direction):
            return None
        return Update(gradient)

    return trainer.train(update)


def _backtrack(trainer: ExactTrainer, now: Evaluation, gradient: Array, step: Array) -> bool:
    start = trainer.policy.parameters

    def accepts(new: Array) -> bool:
        promised = gradient @ (trainer.policy.parameters - start)
        return trainer.goal.evaluate(new).objective - now.objective > ENOUGH * promised

    return trainer.search(step, accepts, 30, 0.5)


def trpo_penalty(model: Source, **options: Unpack[RunOptions]) -> PolicyResult:
    """Maximise the lower bound L − 4εγ/(1−γ)²·KLmax, where ε = max |A|. J never falls.

    A tabular policy takes the bound's true maximiser; any other, a natural-gradient step that
    raises it. The steps are tiny when γ is near 1, which is why ``trpo`` uses a constraint.
    ``RunOptions`` lists the options.
    """
    trainer = _trainer(model, options)
    if trainer.goal.mdp.gamma == 1:
        raise SettingError("the penalty 4εγ/(1−γ)² is infinite at gamma = 1: lower it, or use trpo")
    step = NaturalStep(0.5, *EXACT_SOLVE)
    return trainer.train(lambda now: trainer.penalised_update(now, step))


def _trainer(model: Source, options: RunOptions, average_reward: bool = False) -> ExactTrainer:
    mdp = known_model(model, options, exact=True)
    assert mdp is not None
    return ExactTrainer(mdp, options, average_reward)
