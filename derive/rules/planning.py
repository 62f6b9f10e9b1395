"""The formulas of dynamic programming."""

from ..terms import Term
from .rule import Algorithm, rule


@rule("bellman-v")
def backup(reward: Term, gamma: Term, next_value: Term) -> Term:
    """One step of reward, then the discounted value of what follows."""
    return reward + gamma * next_value


@rule("epsilon-greedy-distribution")
def epsilon_greedy(epsilon: Term, actions: Term, greedy: Term) -> Term:
    """An action's probability, given its share `greedy` of the greedy choice."""
    return epsilon / actions + (1 - epsilon) * greedy


@rule("span-bounds")
def span_bound(gamma: Term, residual: Term) -> Term:
    """How far V* lies from T*V, given the least or the greatest entry of T*V − V."""
    return gamma * residual / (1 - gamma)


@rule("residual-bound")
def residual_bound(gamma: Term, residual: Term) -> Term:
    """How far V* can lie from V, given the largest absolute entry of T*V − V."""
    return residual / (1 - gamma)


@rule("td-error-advantage")
def advantage(q: Term, v: Term) -> Term:
    """How much better an action is than the policy's average."""
    return q - v


@rule("flow-equation")
def flow(start: Term, gamma: Term, inflow: Term) -> Term:
    """A state's discounted visits: those at the start, and those that flow in."""
    return start + gamma * inflow


ALGORITHMS: tuple[Algorithm, ...] = ()
