"""Learn a model from experience, then plan in it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np

from algos import planning
from algos.approximation import Array
from algos.environments import StateIndex
from algos.formulas import running_mean
from algos.learning.approximate.estimators import fresh, is_regressor
from algos.learning.experience import as_experience, is_recorded
from algos.learning.policies import Policy
from algos.learning.recording import record
from algos.learning.run import Options
from algos.learning.source import Origin, Replay, masks, open_live
from algos.learning.tabular import control
from algos.learning.tabular.setup import state_index
from algos.training import SettingError, SpaceError, one_of, whole_number
from algos.training.limits import MODEL_PREDICTIONS
from numeric import MDP

DYNAMIC_PROGRAMMING = ("solve", "value_iteration", "policy_iteration")
SAMPLING = ("mc_control", "sarsa", "expected_sarsa", "q_learning")

Outcomes = list[tuple[float, int, float, bool]]


class FittedModel(MDP):
    """An MDP estimated from data. ``counts`` (S, A) says how often each pair was seen."""

    counts: Array


class _Transitions(NamedTuple):
    """All the steps of some episodes, with states as numbers."""

    pairs: Array  # state * n_actions + action
    rewards: Array
    outcomes: Array  # 2 * next state + terminated
    states: StateIndex
    available: Array
    start: Array
    gamma: float

    @property
    def n_actions(self) -> int:
        return self.available.shape[1]

    def model(self, outcomes: dict[int, Outcomes]) -> FittedModel:
        """The MDP with these outcomes for each pair. A state that has none is terminal."""
        n_states, n_actions = self.available.shape
        allowed = self.available.ravel().tolist()
        rows = [outcomes.get(pair, ()) if ok else () for pair, ok in enumerate(allowed)]
        table = [rows[first : first + n_actions] for first in range(0, len(rows), n_actions)]
        model = FittedModel.from_outcomes(
            table, self.gamma, self.start, [not any(a) for a in table]
        )
        counts = np.bincount(self.pairs, minlength=n_states * n_actions)
        vars(model)["counts"] = counts.reshape(n_states, n_actions)
        return model


def _transitions(
    source: Origin, policy: Policy, n_states: int, n_actions: int, options: Options
) -> _Transitions:
    if not is_recorded(source):
        live = open_live(source, options)
        state_index(live)  # refuses a space that has no table, before any step is taken
        source = record(live, policy, options)
    elif unused := sorted(options.keys() - {"gamma"}) + ["policy"] * (policy is not None):
        raise SettingError(f"{unused[0]} applies to environments; recorded episodes are used whole")
    sizes = whole_number("n_states", n_states), whole_number("n_actions", n_actions)
    replay = Replay(as_experience(source, *sizes), options.get("gamma"))
    index, experience = state_index(replay), replay.experience
    pairs, outcomes, start = [], [], np.zeros(index.size)
    for episode in experience:
        states = np.array([index(state) for state in episode.states])
        start[states[0]] += 1 / len(experience)
        pairs.append(states[:-1] * experience.n_actions + episode.actions)
        outcomes.append(2 * states[1:])
        outcomes[-1][-1] += bool(episode.terminated)
    columns = pairs, [episode.rewards for episode in experience], outcomes
    joined_pairs, rewards, joined_outcomes = map(np.concatenate, columns)
    available, terminal = masks(replay, index.size)
    available = available & ~terminal[:, None]
    return _Transitions(
        joined_pairs, rewards, joined_outcomes, index, available, start, replay.gamma
    )


def fit_table_model(
    source: Origin,
    policy: Policy = None,
    *,
    unseen: float | None = None,
    n_states: int = 1,
    n_actions: int = 1,
    **options: Unpack[Options],
) -> FittedModel:
    """P̂ = N(s,a,s')/N(s,a), and r̂ is the mean of the rewards that followed (s,a).

    ``source`` is recorded episodes, or an environment to record by following ``policy``. A pair
    that was never seen is unavailable, so that no plan relies on it, and a state that was never
    left is terminal. With ``unseen``, such a pair ends the episode with that reward instead.
    ``n_states`` and ``n_actions`` add those that a bare list of episodes does not show.
    """
    data = _transitions(source, policy, n_states, n_actions, options)
    seen: dict[tuple[int, int], tuple[int, float]] = {}
    for pair, outcome, reward in zip(
        data.pairs.tolist(), data.outcomes.tolist(), data.rewards.tolist(), strict=True
    ):
        count, mean = seen.get((pair, outcome), (0, 0.0))
        seen[pair, outcome] = count + 1, running_mean(mean, count + 1, reward)
    totals = np.bincount(data.pairs, minlength=data.states.size * data.n_actions)
    outcomes: dict[int, Outcomes] = defaultdict(list)
    for (pair, outcome), (count, mean) in sorted(seen.items()):
        outcomes[pair].append((count / totals[pair], outcome // 2, mean, outcome % 2 == 1))
    if unseen is not None:
        for pair in np.flatnonzero(totals == 0).tolist():
            outcomes[pair].append((1.0, pair // data.n_actions, unseen, True))
    return data.model(outcomes)


def fit_model(
    source: Origin,
    regressor: Any = None,
    classifier: Any = None,
    policy: Policy = None,
    *,
    features: Callable[[Array, Array], Any] | None = None,
    n_states: int = 1,
    n_actions: int = 1,
    **options: Unpack[Options],
) -> FittedModel:
    """Learn r̂(s,a) by regression, and P̂(s', terminated | s,a) with a probabilistic classifier.

    Both are scikit-learn estimators, decision trees by default, and generalise to pairs that were
    never seen. ``features(states, actions)`` gives their inputs from arrays of numbers; by default
    each coordinate of the state, and the action, is one-hot. The model draws the next state
    independently of the reward. Other arguments are as for ``fit_table_model``.
    """
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    regressor = fresh(DecisionTreeRegressor() if regressor is None else regressor)
    classifier = fresh(DecisionTreeClassifier() if classifier is None else classifier)
    if not is_regressor(regressor):
        raise SettingError(f"the regressor needs fit and predict; got {regressor!r:.80}")
    if not (hasattr(classifier, "fit") and hasattr(classifier, "predict_proba")):
        raise SettingError(f"the classifier needs fit and predict_proba; got {classifier!r:.80}")
    data = _transitions(source, policy, n_states, n_actions, options)
    labels, n_pairs = np.unique(data.outcomes), data.states.size * data.n_actions
    if n_pairs * max(len(labels), 1 if features else sum(data.states.shape)) > MODEL_PREDICTIONS:
        raise SpaceError(
            f"tabulating this model of {n_pairs:,} pairs takes more than {MODEL_PREDICTIONS:,} "
            "numbers; use fit_table_model"
        )
    rows = _pair_inputs(data, features)
    regressor.fit(rows[data.pairs], data.rewards)
    rewards = np.ravel(regressor.predict(rows))
    chances = np.ones((n_pairs, 1))
    if len(labels) > 1:  # most classifiers refuse a single class
        classifier.fit(rows[data.pairs], data.outcomes)
        chances, labels = classifier.predict_proba(rows), getattr(classifier, "classes_", labels)
    outcomes: dict[int, Outcomes] = defaultdict(list)
    for pair, column in np.argwhere(chances).tolist():
        state, terminated = divmod(int(labels[column]), 2)
        outcomes[pair].append((chances[pair, column], state, rewards[pair], bool(terminated)))
    return data.model(outcomes)


def _pair_inputs(data: _Transitions, features: Callable[[Array, Array], Any] | None) -> Array:
    """One row for each pair."""
    shape = *data.states.shape, data.n_actions
    pairs = np.arange(data.states.size * data.n_actions)
    if features is None:
        parts = zip(np.unravel_index(pairs, shape), shape, strict=True)
        return np.hstack([part[:, None] == np.arange(size) for part, size in parts]).astype("f4")
    rows = np.asarray(features(*np.divmod(pairs, data.n_actions)))
    if rows.ndim != 2 or len(rows) != len(pairs):
        raise SettingError(
            f"features must return a row for each of its {len(pairs)} pairs, not shape {rows.shape}"
        )
    return rows


@dataclass(frozen=True, eq=False)
class Plan:
    """``values`` and ``q`` are the model's, so ``policy`` is only as good as the model."""

    policy: Array
    values: Array
    q: Array
    details: Any  # the result of the method itself


def plan_with_model(model: MDP, method: str = "solve", **options: Any) -> Plan:
    """Plan by dynamic programming, or by a learner on the model's samples.

    ``method`` is "solve", "value_iteration", "policy_iteration", "mc_control", "sarsa",
    "expected_sarsa" or "q_learning", and ``options`` go to that function.
    """
    one_of("method", method, DYNAMIC_PROGRAMMING + SAMPLING)
    if not isinstance(model, MDP):
        raise SettingError(
            f"expected an MDP, such as fit_table_model returns; got {type(model).__name__}"
        )
    found = getattr(control if method in SAMPLING else planning, method)(model, **options)
    return Plan(found.policy, found.values, found.q, found)
