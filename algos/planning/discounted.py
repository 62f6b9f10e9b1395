"""Choose a route to V* for γ < 1, from how the model behaves."""

import math

import numpy as np

from .certain import solve_certain
from .certificate import Iterate, too_large
from .improvement import iterate_policies
from .mixing import iterate_while_mixing
from .problem import Problem, compressed
from .refinement import certified
from .results import Answer
from .small import MAX_ITERATIONS, MAX_STATES, solve_small
from .structure import expands, is_banded
from .wavefront import iterate_from_goals

POLICY_ITERATION = "policy iteration"
MYOPIC = 0.8  # up to this discount, sweeps converge quickly without any mixing
BANDED_ROUNDS = 8  # each is cheap, but news from a distant goal would need very many


def solve_discounted(problem: Problem, tol: float, max_iter: int) -> Answer:
    """Try the routes from the cheapest on; each hands over as soon as it proves a poor fit.

    ``tol=0`` asks for all that ordinary rounding allows.
    """
    if len(problem.R) <= MAX_STATES:
        return _solve_small(problem, tol, max_iter)
    problem, iterate, method = compressed(problem), None, POLICY_ITERATION
    if problem.is_sparse and problem.width == 1:
        return _solve_certain(problem, tol, max_iter)
    P, n_actions, may_mix = problem.P, problem.R.shape[1], not problem.episodic
    if may_mix and (not problem.is_sparse or problem.gamma <= MYOPIC or expands(P, n_actions)):
        iterate = Iterate(problem)
        if iterate_while_mixing(iterate, tol, max_iter):
            return certified(iterate, tol, max_iter, "modified policy iteration")
        if iterate.iterations < max_iter:
            iterate.back_up()
    if problem.is_sparse and is_banded(P, n_actions):
        iterate = iterate or Iterate(problem)
        iterate_policies(iterate, tol, min(max_iter, iterate.iterations + BANDED_ROUNDS))
    unfinished = iterate is None or not (iterate.finished(tol) or iterate.iterations >= max_iter)
    if unfinished and problem.is_sparse and n_actions > 1:
        spent = 0 if iterate is None else iterate.iterations
        from_goals = iterate_from_goals(problem, tol, max_iter - spent)
        if from_goals is not None:
            from_goals.iterations += spent
            iterate, method = from_goals, "sweeps from the goals"
            if iterate.finished(tol):
                return certified(iterate, tol, max_iter, method)
            method += f", then {POLICY_ITERATION}"
    iterate = iterate or Iterate(problem)
    iterate_policies(iterate, tol, max_iter)
    return certified(iterate, tol, max_iter, method)


def _solve_certain(problem: Problem, tol: float, max_iter: int) -> Answer:
    P, R, method = problem.P, problem.R, "shortest paths"
    policy, values = np.empty(len(R), np.int64), np.empty(len(R))
    gamma, episodic = problem.gamma, problem.episodic
    bound = solve_certain(P, R, gamma, episodic, problem.rounding(), tol, policy, values)
    if 0 <= bound <= tol:
        return Answer(values, policy, bound, 1, method)
    iterate = Iterate(problem, None if bound < 0 else values)
    iterate_policies(iterate, tol, max_iter)
    method = POLICY_ITERATION if bound < 0 else f"{method}, then {POLICY_ITERATION}"
    return certified(iterate, tol, max_iter, method)


def _solve_small(problem: Problem, tol: float, max_iter: int) -> Answer:
    P, R, n_states = problem.P, problem.R, len(problem.R)
    policy, values = np.empty(n_states, np.int64), np.empty(n_states)
    sweeps = 2 if n_states * n_states > R.shape[1] * problem.width * 16 else 0
    limit = max_iter if max_iter < MAX_ITERATIONS else MAX_ITERATIONS
    bound, iterations = solve_small(
        P,
        R,
        problem.gamma,
        problem.episodic,
        problem.rounding(),
        sweeps,
        tol,
        limit,
        policy,
        values,
    )
    if math.isnan(bound):
        raise too_large()
    if bound <= tol or iterations == max_iter or (tol == 0 and iterations < limit):
        return Answer(values, policy, bound, iterations, POLICY_ITERATION)
    iterate = Iterate(problem, values)
    iterate.iterations = iterations
    iterate_policies(iterate, tol, max_iter)
    return certified(iterate, tol, max_iter, POLICY_ITERATION)
