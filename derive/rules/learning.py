"""The formulas of learning values from experience."""

from ..terms import Term
from .planning import backup
from .rule import Algorithm, rule


@rule("td-error-advantage")
def td_error(reward: Term, gamma: Term, next_value: Term, value: Term) -> Term:
    """The one-step target, less the current estimate."""
    return backup(reward, gamma, next_value) - value


@rule("mc-constant-step")
def move_towards(estimate: Term, step_size: Term, target: Term) -> Term:
    """The estimate after a step towards the target."""
    return estimate + step_size * (target - estimate)


@rule("mc-incremental-mean")
def running_mean(mean: Term, count: Term, sample: Term) -> Term:
    """The mean of `count` samples, from the last one and the mean of the others."""
    return mean + (sample - mean) / count


@rule("importance-sampling")
def importance_ratio(target: Term, behaviour: Term) -> Term:
    """The weight of an outcome drawn from the behaviour distribution."""
    return target / behaviour


@rule("lambda-return-limits")
def lambda_return(
    reward: Term, gamma: Term, lam: Term, next_value: Term, next_return: Term
) -> Term:
    """The λ-return, from the one that follows it."""
    return backup(reward, gamma, (1 - lam) * next_value + lam * next_return)


@rule("value-gradient")
def semi_gradient(target: Term, estimate: Term, gradient: Term) -> Term:
    """The direction that lowers the squared error, with the target held fixed."""
    return (target - estimate) * gradient


ALGORITHMS: tuple[Algorithm, ...] = ()
