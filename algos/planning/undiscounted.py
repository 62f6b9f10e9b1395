"""Total reward, at γ = 1.

V* is the best over the policies that end the episode, or else come to rest: stay for ever on
actions that pay nothing. Resting is treated as one more action, which ends the episode with 0.
Policy iteration then keeps to policies that end, unless some loop gains without limit.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from algos.formulas import advantage, backup, residual_bound
from numeric.mdp.checks import EPSILON, Bools, Floats

from .certificate import UNDERFLOW, too_large
from .chains import stationary_within
from .discounted import solve_discounted
from .linear import largest, solve_chain
from .problem import Problem, compressed
from .reachability import Graph, closed_classes, reachable
from .results import Actions, Answer, InfiniteRewardError

REST = -1  # in a plan, the action of a state that has come to rest
NEARLY_ONE = 1 - 1e-7  # the discount whose optimal policy is the first plan
TIE = 1e-9  # of max |V|: actions this close to the best count as tied in the certificate
PATIENCE = 3  # improvements that gain nothing before rounding gets the blame


class TotalReward:
    """An undiscounted problem. A *plan* is a policy that may also choose ``REST``."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.P, self.R = problem, problem.matrix(), problem.R
        self.reward_error, self.precision, mass_error = problem.rounding()
        self.graph = Graph(self.P, mass_error)
        self.states, self.available = np.arange(len(self.R)), -np.inf < self.R
        free = self.R == 0
        self.can_rest = self.graph.can_persist(free, ending_counts=True)
        self.idle = (free & ~self.graph.may_enter(~self.can_rest)).argmax(axis=1)
        paying = (self.available & ~free).any(axis=1)
        self.finished = ~self.graph.can_reach(self.available, paying)

    def taken(self, plan: Actions) -> Bools:
        """Return the rows that a plan takes."""
        return plan[:, None] == np.arange(self.R.shape[1])

    def chain(self, plan: Actions) -> tuple[sp.csr_array, Floats]:
        """Return the transitions and rewards under a plan."""
        moving = np.flatnonzero(plan != REST)
        rows = moving * self.R.shape[1] + plan[moving]
        offsets = np.concatenate([[0], np.cumsum(plan != REST)])
        choose = sp.csr_array((np.ones(len(rows)), rows, offsets), (len(plan), self.R.size))
        return choose @ self.P, choose @ self.R.ravel()

    def mend(self, policy: Actions) -> Actions:
        """Return a plan that ends from every state, and follows ``policy`` where that does."""
        plan = np.where(self.finished, REST, policy)
        ending, _ = self.graph.can_end(self.taken(plan), self.finished)
        if ending.all():
            return plan
        saved, actions = self.graph.can_end(self.available, ending | self.can_rest)
        if not saved.all():
            who = "the policy never ends" if self.R.shape[1] == 1 else "no policy ever ends"
            raise InfiniteRewardError(
                f"the total reward from state {saved.argmin()} is infinite or undefined at γ = 1: "
                f"{who} the episode or stops collecting rewards; use γ < 1"
            )
        return np.where(ending, plan, np.where(self.can_rest, REST, actions))

    def policy(self, plan: Actions) -> Actions:
        """Replace resting by actions that pay nothing, wherever those may lead."""
        resting = plan == REST
        if (resting & ~self.finished).any():
            resting = reachable(self.chain(self.idle)[0], resting)
        return np.where(resting, self.idle, plan)

    def gains(self, values: Floats) -> Floats:
        """Return r + PV − V for each action."""
        q = backup(self.R, 1.0, (self.P @ values).reshape(self.R.shape))
        return advantage(q, values[:, None])

    def evaluate(self, plan: Actions, guess: Floats | None = None) -> Floats:
        """Return the values of a plan that ends."""
        P, rewards = self.chain(plan)
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.where(plan == REST, 0.0, solve_chain(P, 1.0, rewards, guess))
        if not np.isfinite(values).all():
            raise too_large()
        return values

    def improve(self, plan: Actions, values: Floats) -> Actions:
        """Return the plan that switches wherever another action is better beyond rounding."""
        gains = self.gains(values)
        best, choice = gains.max(axis=1), gains.argmax(axis=1)
        rests = self.can_rest & (-values >= best)
        best, choice = np.where(rests, -values, best), np.where(rests, REST, choice)
        kept = np.where(plan == REST, 0.0, gains[self.states, plan])
        margin = 4 * self.precision * largest(values) + self.reward_error
        better = np.where(best > kept + margin, choice, plan)
        while (better != plan).any() and (loops := self._loops(better)):
            for loop in loops:
                better[loop] = plan[loop]
        return better

    def _loops(self, plan: Actions) -> list[Actions]:
        """Return the loops that a tie has closed by rounding; refuse one that truly gains."""
        taken = self.taken(plan)
        if self.graph.can_end(taken, plan == REST)[0].all():
            return []
        P, rewards = self.chain(plan)
        loops = closed_classes(P, (plan == REST) | (taken & self.graph.ends).any(axis=1))
        for loop in loops:
            paid = rewards[loop]
            if paid.max() <= self.reward_error:
                continue
            shares = stationary_within(P[loop][:, loop])
            if paid.min() >= 0 or shares @ paid > 1e-12 * (shares @ np.abs(paid)):
                state = loop[paid.argmax()]
                raise InfiniteRewardError(
                    f"the total reward is infinite at γ = 1: a loop through state {state}, action "
                    f"{plan[state]} gains {shares @ paid:.3g} a step for ever; use γ < 1"
                )
        return loops

    def steps(self, plan: Actions) -> Floats:
        """Return the expected number of steps before a plan ends."""
        moving = plan != REST
        return np.where(moving, solve_chain(self.chain(plan)[0], 1.0, moving * 1.0), 0.0)

    def error_bound(self, policy: Actions, values: Floats) -> float:
        """Bound max |V − V*|, or return inf if actions tied for best can go on for ever.

        Let w be the longest expected time to end on such actions. Measured in units of w, they
        contract like a discount, so ``residual-bound`` applies: if every action has
        r + PV − V ≤ δ(w − Pw), and the policy's have ≥ −δ(w − Pw), then |V* − V| ≤ δw.
        """
        plan, size = np.where(self.finished, REST, policy), largest(values)
        if self.finished.all():
            return size
        gains, slack = self.gains(values), 2 * self.precision * size + self.reward_error + UNDERFLOW
        live, taken = self.available & ~self.finished[:, None], self.taken(plan)
        tied = taken | (live & (gains >= -TIE * size - slack))
        if self.graph.can_persist(tied, ending_counts=False).any():
            return np.inf
        for _ in range(50):
            w = self.steps(plan)
            falls = w[:, None] - (self.P @ w).reshape(self.R.shape)
            falls -= 2 * self.precision * largest(w)
            slowest = np.where(tied, falls, np.inf)
            longer = slowest.min(axis=1) < 0.5
            if not longer.any():
                break
            plan = np.where(longer, slowest.argmin(axis=1), plan)
        if not ((falls[tied] > 0).all() and (w[~self.finished] > 0).all()):
            return np.inf
        gains = np.where(taken, np.abs(gains), np.maximum(gains, -1e300)) + slack
        resting = self.can_rest & ~self.finished
        delta = max(
            (gains[tied] / falls[tied]).max(), (-values[resting] / w[resting]).max(initial=0)
        )
        delta *= 1 + 4 * EPSILON
        if (gains > delta * falls)[live].any():
            return np.inf
        return float(delta * w.max())

    def iterate(
        self,
        policy: Actions,
        tol: float,
        max_iter: int,
        stop: Callable[[int, Floats, Actions], bool] | None = None,
    ) -> Answer:
        """Run policy iteration from ``policy``."""
        plan, values = self.mend(policy), None
        best_total, stalls, iterations = -np.inf, 0, 0
        while True:
            values = self.evaluate(plan, values)
            better, iterations = self.improve(plan, values), iterations + 1
            stalls += values.sum() <= best_total
            best_total = max(best_total, values.sum())
            stable = (better == plan).all() or stalls >= PATIENCE
            stopped = stop is not None and stop(iterations, values, self.policy(better))
            if stable or stopped or iterations >= max_iter:
                break
            plan = better
        policy = self.policy(plan)
        bound = self.error_bound(policy, values) if stable else np.inf
        accurate = False
        if stable and bound == np.inf:  # the evaluation, at least, can still be judged
            drift = self.precision * largest(values) + self.reward_error
            accurate = bool(drift * largest(self.steps(plan)) <= tol)
        return Answer(values, policy, bound, iterations, "policy iteration", accurate)


def solve_undiscounted(problem: Problem, tol: float, max_iter: int) -> Answer:
    """Run policy iteration from the optimal policy for a discount just below 1."""
    problem = compressed(problem)
    total = TotalReward(problem)
    policy = total.R.argmax(axis=1)
    total.mend(policy)  # refuses a hopeless model before any work is spent on it
    if total.R.shape[1] > 1:
        typical = largest(total.R.max(axis=1))
        rough = residual_bound(NEARLY_ONE, 1e-9 * typical)
        policy = solve_discounted(replace(problem, gamma=NEARLY_ONE), rough, 50).policy
    return total.iterate(policy, tol, max_iter)
