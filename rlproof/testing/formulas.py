"""What each function should return, built from the verified rules, and the usual slips in it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlproof.rules import compiled_rules
from rlproof.testing.cases import Array, Rollout, TrustRegion


@dataclass(frozen=True)
class Flow:
    """A rollout, with the steps that bootstrap, and those that draw on the steps after them."""

    rollout: Rollout
    bootstraps: Array
    carries: Array

    @classmethod
    def of(cls, rollout: Rollout) -> Flow:
        return cls(rollout, ~rollout.terminated, ~rollout.ended)

    def changed(self, **fields: Any) -> Flow:
        return replace(self, rollout=replace(self.rollout, **fields))

    def ending(self, terminated: Array, truncated: Array) -> Flow:
        return Flow.of(replace(self.rollout, terminated=terminated, truncated=truncated))

    @property
    def discounts(self) -> Array:
        return self.rollout.gamma * self.bootstraps

    @property
    def traces(self) -> Array:
        """λ where a later step belongs to the same episode, and otherwise 0."""
        return np.append(self.rollout.lam * self.carries[:-1], 0)


Reference = Callable[[Any], Array]
Slip = Callable[[Reference], Reference]


@dataclass(frozen=True)
class Formula:
    """`reference` takes what `prepare` makes of a case. A slip turns it into a wrong version."""

    claim: str
    cases: type[Rollout] | type[TrustRegion]
    prepare: Callable[[Any], Any]
    reference: Reference
    slips: Mapping[str, Slip]
    constants: tuple[str, ...]
    stepwise: bool = False  # Each step's answer needs that step alone.


def _backwards(size: int, step: Callable[[int, float], float]) -> Array:
    answers = np.zeros(size + 1)
    for t in reversed(range(size)):
        answers[t] = step(t, answers[t + 1])
    return answers[:-1]


def _lambda_returns(flow: Flow) -> Array:
    x, discounts, traces = flow.rollout, flow.discounts, flow.traces
    rule = compiled_rules().lambda_return
    return _backwards(
        len(x.rewards),
        lambda t, later: rule(x.rewards[t], discounts[t], traces[t], x.next_values[t], later),
    )


def _returns(flow: Flow) -> Array:
    return _lambda_returns(flow.changed(lam=1.0))


def _gae(flow: Flow) -> Array:
    x, traces, rules = flow.rollout, flow.traces, compiled_rules()
    deltas = rules.td_error(x.rewards, flow.discounts, x.next_values, x.values)
    return _backwards(
        len(deltas), lambda t, later: rules.gae_step(deltas[t], x.gamma, traces[t], later)
    )


def _td_target(flow: Flow) -> Array:
    return compiled_rules().backup(flow.rollout.rewards, flow.discounts, flow.rollout.next_values)


def chosen_values(rollout: Rollout) -> Array:
    return rollout.next_q[np.arange(len(rollout.rewards)), rollout.next_actions]


def best_values(rollout: Rollout) -> Array:
    return rollout.next_q.max(axis=1)


def _valued(next_values: Callable[[Rollout], Array]) -> Callable[[Rollout], Flow]:
    return lambda rollout: Flow.of(replace(rollout, next_values=next_values(rollout)))


def _scaled(problem: TrustRegion, direction: Array) -> Array:
    return compiled_rules().npg_scale(problem.delta, problem.g @ direction) * direction


def _natural(problem: TrustRegion) -> Array:
    return np.linalg.solve(problem.F, problem.g)


def _npg_step(problem: TrustRegion) -> Array:
    return _scaled(problem, _natural(problem))


def _before(change: Callable[[Any], Any]) -> Slip:
    return lambda reference: lambda given: reference(change(given))


def _after(change: Callable[[Array, Any], Array]) -> Slip:
    return lambda reference: lambda given: change(reference(given), given)


def _next_values(values: Callable[[Rollout], Array]) -> Slip:
    return _before(lambda flow: flow.changed(next_values=values(flow.rollout)))


def _endings(flags: Callable[[Rollout], tuple[Array, Array]]) -> Slip:
    return _before(lambda flow: flow.ending(*flags(flow.rollout)))


def _shifted(by: int) -> Slip:
    def shift(flags: Array) -> Array:
        return np.roll(np.append(flags, False), by)[:-1]

    return _endings(lambda x: (shift(x.terminated), shift(x.truncated)))


def _rates(rates: Callable[[float, float], tuple[float, float]]) -> Slip:
    def change(flow: Flow) -> Flow:
        gamma, lam = rates(flow.rollout.gamma, flow.rollout.lam)
        return flow.changed(gamma=gamma, lam=lam)

    return _before(change)


def _normalised(ddof: int) -> Slip:
    def change(answer: Array, _: Flow) -> Array:
        deviation = answer.std(ddof=ddof) if len(answer) > ddof else np.nan
        return (answer - answer.mean()) / (deviation + 1e-8)

    return _after(change)


_SIGN = {"the sign is flipped": _after(lambda answer, _: -answer)}
_TARGET_SLIPS = {
    "truncation is taken for termination: a truncated step must still bootstrap": _endings(
        lambda x: (x.ended, x.truncated)
    ),
    "a step that is both terminated and truncated bootstraps: termination must win": _endings(
        lambda x: (x.terminated & ~x.truncated, x.truncated)
    ),
    "a terminated step bootstraps: no value follows termination": _before(
        lambda flow: replace(flow, bootstraps=np.ones_like(flow.bootstraps))
    ),
    "the termination flag is inverted": _endings(lambda x: (~x.terminated, x.truncated)),
    "the discount γ is missing": _rates(lambda gamma, lam: (1.0, lam)),
    "the reward is discounted too": _before(
        lambda flow: flow.changed(rewards=flow.rollout.gamma * flow.rollout.rewards)
    ),
    "it bootstraps from this state's value, not the next one's": _next_values(lambda x: x.values),
    "γ is fixed at 0.99, and its argument is ignored": _rates(lambda gamma, lam: (0.99, lam)),
    "the value is subtracted: this is an error or an advantage, not a target": _after(
        lambda answer, flow: answer - flow.rollout.values
    ),
    **_SIGN,
}
_RETURN_SLIPS = {
    **_TARGET_SLIPS,
    "the sum leaks between episodes: it must stop at a truncated step too": _before(
        lambda flow: replace(flow, carries=flow.bootstraps)
    ),
    "the sum leaks between episodes: it must stop wherever an episode ends": _before(
        lambda flow: replace(flow, carries=np.ones_like(flow.carries))
    ),
    "the ends of episodes are ignored, so the sum leaks between episodes": _endings(
        lambda x: (np.zeros_like(x.terminated), np.zeros_like(x.truncated))
    ),
    "a truncated step bootstraps from the next episode's first value, not its own final one": (
        _next_values(lambda x: np.append(x.values[1:], x.next_values[-1]))
    ),
    "the last step does not bootstrap, though its episode goes on": _next_values(
        lambda x: np.append(x.next_values[:-1], 0)
    ),
    "the flags are off by one: a flag ends the episode before its own step": _shifted(-1),
    "the flags are off by one: a flag ends the episode a step late": _shifted(1),
    **{
        f"the result is normalised{how}: check it before that": _normalised(ddof)
        for ddof, how in enumerate(("", " by its sample deviation"))
    },
    "the result is in reverse order": _after(lambda answer, _: answer[::-1]),
}
_TRACE_SLIPS = {
    **_RETURN_SLIPS,
    "λ is missing": _rates(lambda gamma, lam: (gamma, 1.0)),
    "later steps are left out, as if λ were 0": _rates(lambda gamma, lam: (gamma, 0.0)),
    "λ is fixed at 0.95, and its argument is ignored": _rates(lambda gamma, lam: (gamma, 0.95)),
    "λ and 1 − λ are swapped": _rates(lambda gamma, lam: (gamma, 1 - lam)),
    "γ and λ are swapped": _rates(lambda gamma, lam: (lam, gamma)),
}
_GAE_SLIPS = {
    **_TRACE_SLIPS,
    "the sum decays by λ, not by γλ: a γ is missing": _rates(
        lambda gamma, lam: (gamma, lam / gamma if gamma else lam)
    ),
    "these are λ-returns: the values are not subtracted": _after(
        lambda answer, flow: answer + flow.rollout.values
    ),
}
_CONTROL_SLIPS = {
    **_TARGET_SLIPS,
    "it takes the best next action, as Q-learning does": _next_values(best_values),
    "it takes the next action that was chosen, as Sarsa does": _next_values(chosen_values),
    "it averages over the next actions": _next_values(lambda x: x.next_q.mean(axis=1)),
    "it takes the worst next action": _next_values(lambda x: x.next_q.min(axis=1)),
    "the maximum runs over the whole batch, not over each step's actions": _next_values(
        lambda x: np.full(len(x.rewards), x.next_q.max())
    ),
}
_RADIUS = "`delta` means xᵀFx ≤ δ, and an argument called `max_kl` means ½xᵀFx ≤ max_kl"
_NPG_SLIPS = {
    f"a factor of 2 under the root, from the half in the trust region ½xᵀFx ≤ δ: {_RADIUS}": _after(
        lambda step, _: step * 2**0.5
    ),
    f"a factor of 2 is missing under the root, from the half in the trust region: {_RADIUS}": (
        _after(lambda step, _: step / 2**0.5)
    ),
    "the square root is missing": _after(
        lambda step, x: step * (x.delta / (x.g @ _natural(x))) ** 0.5
    ),
    "F⁻¹g is not scaled to the trust region": _after(lambda step, x: _natural(x)),
    "δ is used as a learning rate": _after(lambda step, x: x.delta * _natural(x)),
    "F is used in place of its inverse": _after(lambda step, x: _scaled(x, x.F @ x.g)),
    "F is ignored: this is the plain gradient": _after(lambda step, x: _scaled(x, x.g)),
    "the length comes from gᵀFg, not from gᵀF⁻¹g": _after(
        lambda step, x: step * (x.g @ _natural(x) / (x.g @ x.F @ x.g)) ** 0.5
    ),
    **_SIGN,
}

_GAMMA, _BOTH = ("gamma",), ("gamma", "lam")
FORMULAS = {
    "returns": Formula("return-recursion", Rollout, Flow.of, _returns, _RETURN_SLIPS, _GAMMA),
    "lambda_returns": Formula(
        "lambda-return-limits", Rollout, Flow.of, _lambda_returns, _TRACE_SLIPS, _BOTH
    ),
    "gae": Formula("gae-unbiased", Rollout, Flow.of, _gae, _GAE_SLIPS, _BOTH),
    "td_target": Formula("bellman-v", Rollout, Flow.of, _td_target, _TARGET_SLIPS, _GAMMA, True),
    "sarsa_target": Formula(
        "bellman-q", Rollout, _valued(chosen_values), _td_target, _CONTROL_SLIPS, _GAMMA, True
    ),
    "q_learning_target": Formula(
        "bellman-optimality-q",
        Rollout,
        _valued(best_values),
        _td_target,
        _CONTROL_SLIPS,
        _GAMMA,
        True,
    ),
    "npg_step": Formula("npg-step", TrustRegion, lambda x: x, _npg_step, _NPG_SLIPS, ("delta",)),
}
ALIASES = {
    **dict.fromkeys(("return", "discounted_returns"), "returns"),
    **dict.fromkeys(("lambda_return", "td_lambda"), "lambda_returns"),
    **dict.fromkeys(("td", "td0"), "td_target"),
    "sarsa": "sarsa_target",
    "q_learning": "q_learning_target",
    "npg": "npg_step",
}
