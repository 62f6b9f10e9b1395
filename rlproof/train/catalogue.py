"""The algorithms that `rlproof train` runs, by what they learn."""

from enum import Enum, auto


class Kind(Enum):
    CONTROL = auto()
    PREDICTION = auto()
    MODEL = auto()
    POLICY = auto()


_NAMES = {
    Kind.CONTROL: ("q_learning", "sarsa", "expected_sarsa", "mc_control", "semi_gradient_sarsa"),
    Kind.PREDICTION: (
        "mc_prediction",
        "td0",
        "n_step_td",
        "td_lambda",
        "off_policy_mc",
        "off_policy_td",
        "gradient_mc",
        "semi_gradient_td",
        "semi_gradient_td_lambda",
    ),
    Kind.MODEL: ("plan_with_model",),
    Kind.POLICY: (
        "reinforce",
        "actor_critic",
        "advantage_actor_critic",
        "td_actor_critic",
        "compatible_actor_critic",
        "policy_gradient_ascent",
        "natural_policy_gradient",
        "trpo",
        "trpo_penalty",
        "ppo",
    ),
}
METHODS = {name: kind for kind, names in _NAMES.items() for name in names}
