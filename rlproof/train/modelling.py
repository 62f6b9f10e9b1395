"""`plan_with_model` as a trainer: explore at random, count, and plan."""

from typing import Unpack

import numpy as np

import algos
from algos.environments import Environment, StateIndex, as_task, discrete_actions
from algos.learning import Control, Experience
from algos.learning.run import Options
from algos.training import Interrupted


def model_and_plan(
    env: Environment, *, method: str = "solve", **options: Unpack[Options]
) -> Control:
    """The plan, in the form of a learner's result. Its returns are those of the exploring."""
    with as_task(env, options.get("gamma")).env as sample:
        index, actions = StateIndex(sample.observation_space), discrete_actions(sample.action_space)

    def planned(experience: Experience) -> Control:
        model = algos.fit_table_model(experience)
        plan = algos.plan_with_model(model, method)
        returns = np.array([episode.rewards.sum() for episode in experience])
        steps = sum(map(len, experience))
        return Control(plan.q, plan.policy, model.counts, returns, steps, index, actions)

    try:
        experience = algos.record_episodes(env, **options)
    except Interrupted as stop:
        raise Interrupted(planned(stop.result)) from None
    return planned(experience)
