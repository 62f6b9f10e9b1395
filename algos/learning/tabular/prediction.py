"""Tabular prediction: estimate the value of a fixed policy.

``env`` is an MDP, a built-in's name, a Gymnasium environment or id, or recorded episodes. A policy
is one action for each state, an (S, A) table of probabilities, or a function from an observation
to either; None is uniform. ``initial`` is a number or an (S,) table. ``Options`` lists the other
keywords.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

import numpy as np

from algos.approximation import Array
from algos.environments import StateIndex
from algos.formulas import importance_ratio
from algos.learning.policies import Policy, tabulate
from algos.learning.run import GROWTH_LIMIT, UNUSED, Options, Run
from algos.learning.source import Origin, Replay, masks, open_source
from algos.learning.tabular import agents
from algos.learning.tabular.loops import feed
from algos.learning.tabular.sampling import actor
from algos.learning.tabular.setup import StepSize, initial_table, read_step_size, state_index
from algos.learning.tabular.tables import estimates
from algos.training import UNIT, CoverageError, PerVisit, SettingError, one_of, whole_number

SAMPLE_MEAN = PerVisit()


@dataclass(frozen=True, eq=False)
class Prediction:
    """``values`` (S,) estimates V. Methods that learn from whole episodes also give ``q``."""

    values: Array
    q: Array | None
    visits: Array  # updates of each state; for weighted importance sampling, their total weight
    returns: Array  # undiscounted, one for each finished episode of the behaviour policy
    steps: int
    index: StateIndex = field(repr=False)  # from an observation to its row

    def value(self, observation: Any) -> float:
        return float(self.values[self.index(observation)])


def mc_prediction(
    env: Origin,
    policy: Policy = None,
    *,
    first_visit: bool = True,
    step_size: StepSize = SAMPLE_MEAN,
    initial: Any = None,
    **options: Unpack[Options],
) -> Prediction:
    """V(s) += (G − V(s))/N(s), or α(G − V(s)), at the first or at every visit of an episode.

    A truncated return ends in the estimated value of its last state.
    """
    return _Evaluation(env, policy, step_size, initial, options).returns(first_visit=first_visit)


def td0(
    env: Origin,
    policy: Policy = None,
    *,
    step_size: StepSize = 0.1,
    initial: Any = None,
    **options: Unpack[Options],
) -> Prediction:
    """V(s) += α(r + γV(s') − V(s))."""
    return _Evaluation(env, policy, step_size, initial, options).one_step()


def n_step_td(
    env: Origin,
    policy: Policy = None,
    *,
    n: int = 4,
    step_size: StepSize = 0.1,
    initial: Any = None,
    **options: Unpack[Options],
) -> Prediction:
    """V(s) += α(G − V(s)), where G has n rewards and then γⁿV. At n = 1 it is TD(0)."""
    n = whole_number("n", n)
    work = _Evaluation(env, policy, step_size, initial, options)
    return work.learn(agents.NStepTD, agents.new_memory(min(n, work.source.horizon)))


def td_lambda(
    env: Origin,
    policy: Policy = None,
    *,
    lam: float = 0.8,
    view: Literal["traces", "replacing", "forward"] = "traces",
    step_size: StepSize = 0.1,
    initial: Any = None,
    **options: Unpack[Options],
) -> Prediction:
    """V(s) += α(G^λ − V(s)).

    The "forward" view computes the λ-returns after each episode, with V held fixed; at λ = 1 it
    is every-visit Monte Carlo. The others update at every step, through accumulating ("traces")
    or "replacing" eligibility traces; at λ = 0 they are TD(0).
    """
    lam = UNIT.check("lam", lam)
    one_of("view", view, ("traces", "replacing", "forward"))
    work = _Evaluation(env, policy, step_size, initial, options)
    if view == "forward":
        return work.returns(lam=lam, first_visit=False)
    traces, live = agents.new_traces(work.index.size), np.zeros(1, np.int64)
    return work.learn(agents.Traces, lam, view == "replacing", traces, live)


def off_policy_mc(
    env: Origin,
    target: Policy,
    behaviour: Policy = None,
    *,
    weighted: bool = False,
    first_visit: bool = True,
    step_size: StepSize = SAMPLE_MEAN,
    initial: Any = None,
    **options: Unpack[Options],
) -> Prediction:
    """Evaluate ``target`` from the episodes of ``behaviour``: V(s) += α(G·Π π/b − V(s)).

    That is ordinary importance sampling, which is unbiased. ``weighted`` divides by the sum of
    the ratios instead of their number: a little bias, for far less variance.
    """
    if weighted and step_size != SAMPLE_MEAN:
        raise SettingError("weighted importance sampling sets its own step sizes: omit step_size")
    work = _Evaluation(env, behaviour, step_size, initial, options, target)
    work.aim_at(target, behaviour)
    return work.returns(first_visit=first_visit, weighted=weighted)


def off_policy_td(
    env: Origin,
    target: Policy,
    behaviour: Policy = None,
    *,
    step_size: StepSize = 0.01,
    initial: Any = None,
    **options: Unpack[Options],
) -> Prediction:
    """Evaluate ``target`` from the steps of ``behaviour``: V(s) += α((π/b)(r + γV(s')) − V(s))."""
    work = _Evaluation(env, behaviour, step_size, initial, options, target)
    work.aim_at(target, behaviour)
    return work.one_step()


class _Evaluation:
    """The checked arguments of a prediction method, from which its agent is built."""

    def __init__(
        self,
        env: Origin,
        behaviour: Policy,
        step_size: StepSize,
        initial: Any,
        options: Options,
        target: Policy = None,
    ) -> None:
        sizes, self.power = read_step_size(step_size)
        self.run = Run(options, sizes, UNUSED)
        self.source = open_source(env, options, (np.size(initial), 1), behaviour, target)
        self.index = state_index(self.source)
        self.available, self.terminal = masks(self.source, self.index.size)
        self.behaviour = tabulate(behaviour, self.source, self.index)
        self.ratios = np.ones(self.behaviour.shape)
        self.values = initial_table(initial, np.ones(self.index.size, bool), self.terminal)
        self.growth_limit = GROWTH_LIMIT

    def aim_at(self, target: Policy, given_behaviour: Policy) -> None:
        """Weight by π/b, having checked that b covers π."""
        table, behaviour = tabulate(target, self.source, self.index), self.behaviour
        uncovered = (table > 0) & (behaviour == 0) & ~self.terminal[:, None]
        for state, action in np.argwhere(uncovered):
            raise CoverageError(
                f"the behaviour policy does not cover the target: in state {state} it never takes "
                f"action {action}, which the target takes with probability {table[state, action]:g}"
            )
        if isinstance(self.source, Replay):
            if given_behaviour is None:
                raise SettingError("pass the behaviour policy that the episodes were recorded with")
            self._check_recording(self.source)
        taken = behaviour > 0
        self.ratios[taken] = importance_ratio(table[taken], behaviour[taken])
        self.growth_limit = np.inf  # a product of ratios can be huge and still right

    def _check_recording(self, source: Replay) -> None:
        for number, episode in enumerate(source.experience):
            states = [self.index(state) for state in episode.states[:-1]]
            for time in np.flatnonzero(self.behaviour[states, episode.actions] == 0):
                raise CoverageError(
                    f"episode {number} takes action {episode.actions[time]} in state "
                    f"{states[time]}, which the behaviour policy never does"
                )

    def one_step(self) -> Prediction:
        return self.learn(agents.TD, self.ratios)

    def returns(self, first_visit: bool, lam: float = 1.0, weighted: bool = False) -> Prediction:
        n_states, n_actions = self.behaviour.shape
        q = np.where(self.available, self.values[:, None], -np.inf)
        memory = agents.new_memory(self.source.horizon)
        seen = np.zeros((n_states, n_actions + 1), bool)
        form = lam, self.ratios, bool(weighted), bool(first_visit)
        return self.learn(agents.Returns, estimates(q, self.power), *form, memory, seen, q=q)

    def learn(self, kind: Any, *fields: Any, q: Array | None = None) -> Prediction:
        """Run the agent whose fields, after the policy, V and γ, are ``fields``."""
        run, v = self.run, estimates(self.values, self.power)
        agent = kind(actor(self.behaviour, run.rng), v, self.source.gamma, *fields)
        run.watch(self.values, self.growth_limit)
        return run.complete(
            lambda: feed(run, self.source, agent, self.index),
            lambda: Prediction(self.values, q, v.visits, run.returns.copy(), run.steps, self.index),
        )
