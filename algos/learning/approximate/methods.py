"""Learning V̂ or Q̂ from experience.

``approximator`` is a ``Table``, ``Linear``, ``PairLinear`` or ``Network``, whose parameters are
the initial ones and are left unchanged; or any regressor with ``fit`` and ``predict``, which is
refitted in batches (see ``BatchFit``); "table", "tiles", "fourier", "wavelets" or "network";
or None, to choose one from the observation space.
``step_size`` is α itself; by default it is 0.1 divided by the largest ‖∇V̂‖² so far. ``initial``
replaces the approximator's parameters: a number for all of them, or an array.

The prediction methods learn Q̂ if ``action_values`` is set or the approximator has an output for
each action. They take policies and recorded episodes as the tabular methods do.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

import numpy as np

from algos.approximation import Approximator, Array
from algos.environments import Environment, discrete_actions
from algos.learning.approximate import agents
from algos.learning.approximate.estimators import Batch, BatchFit, Estimator, Gradient
from algos.learning.approximate.inputs import Inputs, named_approximator, numbered_states
from algos.learning.approximate.sparse import SparseGradient, is_sparse
from algos.learning.policies import Policy, sampler
from algos.learning.run import Options, Run
from algos.learning.source import Origin, Replay, Source, action_count, open_live, open_source
from algos.training import POSITIVE, UNIT, Schedule, Setting, SettingError, one_of

DEFAULT_SHARE = 0.1  # of the error, removed by one step at the steepest input

View = Literal["traces", "forward"] | None


@dataclass(frozen=True, eq=False)
class Approximation:
    """``approximator`` is the trained copy, which maps a batch of inputs to (batch, outputs)."""

    approximator: Any
    returns: Array  # undiscounted, one for each finished episode
    steps: int
    inputs: Inputs = field(repr=False)  # from an observation to a batch of one
    actions: range | None = field(repr=False)  # None if it is V̂ that was learned
    available: Array | None = field(repr=False)

    @property
    def parameters(self) -> Array:
        return self.approximator.parameters

    def value(self, observation: Any) -> Any:
        """V̂ as a number, or Q̂ as an array with an entry for each action."""
        values = self.approximator(self.inputs(observation))[0]
        if self.actions is None:
            return float(values[0])
        if self.available is None:
            return values
        return np.where(self.available[observation], values, -np.inf)

    def act(self, observation: Any) -> int:
        """The greedy action, as the environment takes it."""
        if self.actions is None:
            raise SettingError("state values give no action: learn with action_values=True")
        return self.actions[int(self.value(observation).argmax())]


def gradient_mc(
    env: Origin,
    approximator: Any = None,
    policy: Policy = None,
    *,
    action_values: bool = False,
    step_size: Schedule | None = None,
    initial: Any = None,
    **options: Unpack[Options],
) -> Approximation:
    """w += α(G − V̂)∇V̂ for each step of a finished episode: true gradient descent."""
    return _predict(
        env, approximator, policy, action_values, 1.0, "forward", step_size, initial, options
    )


def semi_gradient_td(
    env: Origin,
    approximator: Any = None,
    policy: Policy = None,
    *,
    action_values: bool = False,
    step_size: Schedule | None = None,
    initial: Any = None,
    **options: Unpack[Options],
) -> Approximation:
    """w += α(r + γV̂(s') − V̂(s))∇V̂(s). On data that the policy did not produce, it can diverge."""
    return _predict(
        env, approximator, policy, action_values, 0.0, None, step_size, initial, options
    )


def semi_gradient_td_lambda(
    env: Origin,
    approximator: Any = None,
    policy: Policy = None,
    *,
    lam: float = 0.8,
    view: View = None,
    action_values: bool = False,
    step_size: Schedule | None = None,
    initial: Any = None,
    **options: Unpack[Options],
) -> Approximation:
    """w += α(G^λ − V̂)∇V̂: through "traces", or "forward", after each episode.

    Traces are the default, except for a regressor, which has no gradient to trace.
    """
    return _predict(
        env, approximator, policy, action_values, lam, view, step_size, initial, options
    )


def semi_gradient_sarsa(
    env: Environment,
    approximator: Any = None,
    *,
    epsilon: Schedule = 0.05,
    lam: float = 0.0,
    step_size: Schedule | None = None,
    initial: Any = None,
    **options: Unpack[Options],
) -> Approximation:
    """w += α(r + γQ̂(s',a') − Q̂(s,a))∇Q̂(s,a), acting ε-greedily; Sarsa(λ) if ``lam`` > 0."""
    work = _Training(open_live(env, options), step_size, epsilon, options)
    work.prepare(approximator, initial, True, lam, None)
    choose = agents.epsilon_greedy_chooser(
        work.estimator, action_count(work.source), work.available, work.run.rng
    )
    return work.learn(choose)


def _predict(
    env: Origin,
    approximator: Any,
    policy: Policy,
    action_values: bool,
    lam: float,
    view: View,
    step_size: Schedule | None,
    initial: Any,
    options: Options,
) -> Approximation:
    outputs = getattr(approximator, "outputs", 1)
    at_least = numbered_states(approximator) or 1, outputs
    work = _Training(open_source(env, options, at_least, policy), step_size, 0.0, options)
    work.prepare(approximator, initial, action_values or outputs > 1, lam, view)
    if isinstance(work.source, Replay) and work.actions is None:
        return work.learn(lambda state, epsilon: 0)
    draw = sampler(policy, work.source, work.run.rng)
    return work.learn(lambda state, epsilon: draw(state.observation))


class _Training:
    """The checked arguments of a method, from which its agent is built."""

    def __init__(
        self, source: Source, step_size: Schedule | None, epsilon: Schedule, options: Options
    ) -> None:
        self.source, self.normalised = source, step_size is None
        sizes = Setting("step_size", DEFAULT_SHARE if step_size is None else step_size, POSITIVE)
        self.run = Run(options, sizes, Setting("epsilon", epsilon, UNIT))
        masked = source.rules is not None and not source.rules.available.all()
        self.available = source.rules.available if source.rules and masked else None

    def prepare(
        self, approximator: Any, initial: Any, of_pairs: bool, lam: float, view: View
    ) -> None:
        source, self.lam = self.source, UNIT.check("lam", lam)
        if view is not None:
            one_of("view", view, ("traces", "forward"))
        self.actions = discrete_actions(source.action_space) if of_pairs else None
        outputs = 1 if self.actions is None else len(self.actions)
        if approximator is None or isinstance(approximator, str):
            approximator = named_approximator(approximator, source, outputs, self.run.rng)
        self.inputs = Inputs(source.observation_space, approximator)
        self.estimator: Estimator
        if isinstance(approximator, Approximator):
            if approximator.outputs != outputs:
                raise SettingError(
                    f"the approximator needs an output for each of the {outputs} actions, "
                    f"but has {approximator.outputs}"
                )
            if initial is not None:
                approximator = approximator.with_parameters(initial)
            self.forward = view == "forward"
            decay = 0.0 if self.forward else source.gamma * self.lam
            kind: Any = SparseGradient if is_sparse(approximator) else Gradient
            self.estimator = gradient = kind(approximator, self.normalised, decay)
            self.trained: Any = gradient.model
            return
        plan = approximator if isinstance(approximator, BatchFit) else BatchFit(approximator)
        if view == "traces" or not self.normalised or initial is not None:
            raise SettingError(
                "a regressor is refitted in batches: it has no traces, step_size or initial"
            )
        self.forward = self.lam > 0
        self.estimator = batch = Batch(plan, outputs)
        self.trained = batch.regressors

    def learn(self, choose: agents.Chooser) -> Approximation:
        run, source, inputs, encode = self.run, self.source, self.inputs, self.estimator.encode
        parts = self.estimator, choose, source.gamma, self.actions is not None
        online = agents.Replaying if isinstance(source, Replay) else agents.Online
        agent = agents.Forward(*parts, lam=self.lam) if self.forward else online(*parts)
        run.watch(self.estimator.parameters)

        def loop() -> None:
            with np.errstate(over="ignore", invalid="ignore"):  # the run reports divergence
                source.feed(run, agent, lambda seen: agents.Seen(seen, encode(inputs(seen))))
                self.estimator.finish()

        return run.complete(
            loop,
            lambda: Approximation(
                self.trained, run.returns.copy(), run.steps, inputs, self.actions, self.available
            ),
        )
