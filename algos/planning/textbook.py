"""The textbook methods. Each can hand every iterate to a callback, which stops it with True."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from algos.training.progress import asks_to_stop
from numeric.mdp import MDP
from numeric.mdp.checks import EPSILON, Floats

from . import arguments
from .arguments import MAX_ITER, TOL
from .certificate import Iterate
from .improvement import iterate_policies
from .linear import largest
from .policies import explore
from .problem import Problem, compressed, mixture, problem_of, problem_under
from .refinement import certified
from .results import Actions, Answer, Callback, Solution, Step, action_values, conclude
from .undiscounted import TotalReward, solve_undiscounted

# Takes the iteration, the values, the values that Q is formed from, the policy and the bound.
Report = Callable[[int, Floats, Floats, Actions, float], bool]


def value_iteration(
    mdp: MDP,
    tol: float = TOL,
    *,
    max_iter: int = MAX_ITER,
    initial: Any = None,
    callback: Callback | None = None,
) -> Solution:
    """Repeat V ← T*V from ``initial`` (0 by default) until V is surely within ``tol`` of V*."""
    tol, max_iter = arguments.limits(mdp, tol, max_iter)
    watcher = _Watcher(mdp, callback)
    answer, _ = _sweep(problem_of(mdp), tol, max_iter, watcher.values(initial), watcher.report)
    return watcher.conclude(answer, tol, max_iter)


def q_value_iteration(
    mdp: MDP, tol: float = TOL, *, max_iter: int = MAX_ITER, callback: Callback | None = None
) -> Solution:
    """Repeat Q ← r + γP max_a Q from Q = 0. The result's ``q`` is the last iterate."""
    tol, max_iter = arguments.limits(mdp, tol, max_iter)
    watcher = _Watcher(mdp, callback)
    # The next iterate depends on Q through max_a Q alone, so only that is kept between sweeps.
    answer, previous = _sweep(problem_of(mdp), tol, max_iter, None, watcher.report)
    return watcher.conclude(answer, tol, max_iter)._replace(final_q=action_values(mdp, previous))


def policy_evaluation(
    mdp: MDP,
    policy: Any,
    tol: float = TOL,
    *,
    max_iter: int = MAX_ITER,
    initial: Any = None,
    callback: Callback | None = None,
) -> Solution:
    """Repeat V ← T^πV until V is surely within ``tol`` of V^π. Each step's ``q`` is Q ← T^πQ."""
    tol, max_iter = arguments.limits(mdp, tol, max_iter)
    table = mdp.policy_table(policy)
    given = table.argmax(axis=1) if np.ndim(policy) == 1 else table
    watcher = _Watcher(mdp, callback, lambda _: given)
    problem = problem_under(mdp, table)
    answer, _ = _sweep(problem, tol, max_iter, watcher.values(initial), watcher.report)
    return watcher.conclude(answer._replace(method="policy evaluation"), tol, max_iter)


def policy_iteration(
    mdp: MDP,
    tol: float = TOL,
    *,
    epsilon: float = 0.0,
    max_iter: int = MAX_ITER,
    initial: Any = None,
    callback: Callback | None = None,
) -> Solution:
    """Evaluate the policy exactly, act greedily, and repeat, from the actions ``initial``.

    An action changes only for a gain beyond rounding, so ties cannot cycle. With ``epsilon``
    above 0 the result is the best ε-soft policy, as probabilities, and its values.
    """
    tol, max_iter = arguments.limits(mdp, tol, max_iter)
    problem, watcher = problem_of(mdp), _Watcher(mdp, callback)
    if epsilon != 0:
        one_hot = np.eye(mdp.n_actions)
        watcher.policy = lambda greedy: explore(one_hot[greedy], mdp.available, epsilon)
        problem = _exploring(mdp, epsilon)
    problem, report = compressed(problem), watcher.report
    first = None if initial is None else mdp.policy_table(initial).argmax(axis=1)
    if mdp.gamma == 1:
        first = problem.R.argmax(axis=1) if first is None else first

        def stop(iteration: int, values: Floats, policy: Actions) -> bool:
            return report is not None and report(iteration, values, values, policy, np.inf)

        answer = TotalReward(problem).iterate(first, tol, max_iter, report and stop)
        return watcher.conclude(answer, tol, max_iter)

    def stops(now: Iterate) -> bool:
        assert report is not None
        return report(now.iterations, now.values, now.values, now.policy, now.distance)

    iterate = Iterate(problem)
    if first is not None:
        iterate.policy[:] = first
    iterate_policies(iterate, tol, max_iter, exact=True, stop=report and stops)
    cap = iterate.iterations if watcher.stopped else max_iter
    return watcher.conclude(certified(iterate, tol, cap, "policy iteration"), tol, max_iter)


def _exploring(mdp: MDP, epsilon: float) -> Problem:
    """Return the problem in which action a means: be ε-greedy, with a as the greedy action."""
    available = mdp.available[:, None, :]
    weights = explore(np.eye(mdp.n_actions), available, epsilon) * mdp.available[:, :, None]
    state, greedy, action = np.nonzero(weights)
    where = state * mdp.n_actions + greedy, state * mdp.n_actions + action
    shape = mdp.rewards.size, mdp.rewards.size
    return mixture(mdp, sp.csr_array((weights[state, greedy, action], where), shape))


def _sweep(
    problem: Problem, tol: float, max_iter: int, initial: Floats | None, report: Report | None
) -> tuple[Answer, Floats]:
    """Run value iteration; also return the iterate before the last."""
    problem = compressed(problem)
    if problem.gamma == 1:
        return _sweep_undiscounted(problem, tol, max_iter, initial, report)
    iterate = Iterate(problem, initial)
    iterate.iterations = 1
    while True:
        bound = abs(iterate.centre) + iterate.radius
        if report and report(
            iterate.iterations, iterate.backed_up, iterate.values, iterate.policy, bound
        ):
            break
        if bound <= tol or iterate.iterations >= max_iter:
            break
        if iterate.at_rounding:
            answer = certified(iterate, tol, max_iter, "value iteration")
            return answer, answer.values
        iterate.advance()
    answer = Answer(iterate.backed_up, iterate.policy, bound, iterate.iterations, "value iteration")
    return answer, iterate.values


def _sweep_undiscounted(
    problem: Problem, tol: float, max_iter: int, initial: Floats | None, report: Report | None
) -> tuple[Answer, Floats]:
    """At γ = 1 a small step proves nothing, so the iterates are measured against the solution."""
    exact, total = solve_undiscounted(problem, tol, MAX_ITER), TotalReward(problem)
    rewards = problem.R[total.available]
    if initial is None and rewards.min() < 0 < rewards.max() and total.R.shape[1] > 1:
        # From 0, sweeps can put off a cost for ever. From a policy's values they rise to V*.
        idling = np.where(total.can_rest, total.idle, problem.R.argmax(axis=1))
        initial = total.evaluate(total.mend(idling))
    iterate = Iterate(problem, None if initial is None else np.where(total.finished, 0, initial))
    iterate.iterations = 1
    allowed = tol - exact.error_bound if exact.error_bound < tol else tol
    while True:
        gap = largest(iterate.backed_up - exact.values) * (1 + 4 * EPSILON)
        bound, values = gap + exact.error_bound, iterate.backed_up
        if report and report(iterate.iterations, values, iterate.values, iterate.policy, bound):
            break
        if gap <= allowed or iterate.iterations >= max_iter or iterate.at_rounding:
            break
        iterate.advance()
    accurate = exact.accurate and gap <= tol
    answer = Answer(values, exact.policy, bound, iterate.iterations, "value iteration", accurate)
    return answer, iterate.values


class _Watcher:
    """Turns a method's iterates into ``Step``s for the callback, and its end into a solution."""

    def __init__(
        self, mdp: MDP, callback: Callback | None, policy: Callable[[Actions], Any] = np.copy
    ) -> None:
        self.mdp, self.callback, self.policy, self.stopped = mdp, callback, policy, False
        self.report = None if callback is None else self._report

    def values(self, initial: Any) -> Floats | None:
        return None if initial is None else arguments.state_values(self.mdp, "initial", initial)

    def _report(
        self, n: int, values: Floats, source: Floats, policy: Actions, bound: float
    ) -> bool:
        step = Step(n, values.copy(), self.policy(policy), action_values(self.mdp, source), bound)
        self.stopped = asks_to_stop(self.callback, step)
        return self.stopped

    def conclude(self, answer: Answer, tol: float, max_iter: int) -> Solution:
        answer = answer._replace(policy=self.policy(answer.policy))
        return conclude(self.mdp, answer, tol, max_iter, self.stopped)
