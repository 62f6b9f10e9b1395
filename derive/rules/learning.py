"""The formulas of learning values from experience."""

from ..terms import Term
from .planning import backup, epsilon_greedy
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


_ONE_STEP = (backup, move_towards)
_AVERAGE = (move_towards, running_mean)

ALGORITHMS: tuple[Algorithm, ...] = (
    Algorithm(
        "mc_prediction",
        summary="V(s) += (G − V(s))/N(s), or α(G − V(s)), at the first or at every visit.",
        rules=(lambda_return, *_AVERAGE),
        rests_on=(
            "mc-incremental-mean",
            "mc-first-visit-converges",
            "mc-every-visit-converges",
            "mc-constant-step",
        ),
    ),
    Algorithm(
        "mc_control",
        summary="After each episode, Q(s,a) += α(G − Q(s,a)); then act ε-greedily for the new Q.",
        rules=(backup, *_AVERAGE, epsilon_greedy),
        rests_on=("epsilon-greedy-improvement", "mc-control-converges"),
    ),
    Algorithm(
        "td0",
        summary="V(s) += α(r + γV(s') − V(s)).",
        rules=_ONE_STEP,
        rests_on=("bellman-v", "td-target-bias", "td0-converges"),
    ),
    Algorithm(
        "n_step_td",
        summary="V(s) += α(G − V(s)), where G has n rewards and then γⁿV.",
        rules=_ONE_STEP,
        rests_on=("n-step-return", "n-step-limit", "td-lambda-converges"),
    ),
    Algorithm(
        "td_lambda",
        summary="V(s) += α(G^λ − V(s)), after each episode or through eligibility traces.",
        rules=(lambda_return, *_ONE_STEP, semi_gradient),
        rests_on=("n-step-return", "lambda-return-limits", "td-lambda-converges"),
    ),
    Algorithm(
        "sarsa",
        summary="Q(s,a) += α(r + γQ(s',a') − Q(s,a)), where a' is the ε-greedy action taken next.",
        rules=_ONE_STEP,
        rests_on=("bellman-q", "control-expected-update", "sarsa-converges"),
    ),
    Algorithm(
        "expected_sarsa",
        summary="Q(s,a) += α(r + γ Σ π(a'|s')Q(s',a') − Q(s,a)), where π is ε-greedy.",
        rules=(*_ONE_STEP, epsilon_greedy),
        rests_on=("bellman-q", "epsilon-greedy-distribution", "control-expected-update"),
    ),
    Algorithm(
        "q_learning",
        summary="Q(s,a) += α(r + γ max Q(s',·) − Q(s,a)), whichever action is taken next.",
        rules=_ONE_STEP,
        rests_on=("bellman-optimality-q", "control-expected-update", "q-learning-converges"),
    ),
    Algorithm(
        "off_policy_mc",
        summary="V(s) += α(G·Π π/b − V(s)), or the mean of G weighted by those products.",
        rules=(importance_ratio, lambda_return, *_AVERAGE),
        rests_on=("importance-sampling", "off-policy-mc-unbiased"),
    ),
    Algorithm(
        "off_policy_td",
        summary="V(s) += α((π/b)(r + γV(s')) − V(s)).",
        rules=(importance_ratio, *_ONE_STEP),
        rests_on=("off-policy-td-unbiased", "td0-converges"),
    ),
    Algorithm(
        "fit_table_model",
        summary="P̂ = N(s,a,s')/N(s,a), and r̂ is the mean of the rewards that followed (s,a).",
        rules=(running_mean,),
        rests_on=("table-model-mle", "table-model-consistent"),
    ),
    Algorithm(
        "fit_model",
        summary="Learn r̂(s,a) by regression and P̂(s'|s,a) by classification, independently.",
        rules=(),
        rests_on=("model-factorisation", "model-planning-limit"),
    ),
    Algorithm(
        "plan_with_model",
        summary="Dynamic programming on a learned model, or a learner on its samples.",
        rules=_ONE_STEP,
        rests_on=("model-planning-limit", "model-free-beats-wrong-model"),
    ),
    *(
        Algorithm(
            name,
            summary=f"w += α({value} − {value}̂)∇{value}̂, sampled or in expectation.",
            rules=(semi_gradient,),
            rests_on=("value-gradient", "sgd-converges", "linear-sgd-converges"),
        )
        for name, value in (("fit_value", "V"), ("fit_action_value", "Q"))
    ),
    Algorithm(
        "gradient_mc",
        summary="w += α(G − V̂)∇V̂ for each step of a finished episode; likewise Q̂.",
        rules=(lambda_return, semi_gradient),
        rests_on=("mc-return-unbiased", "value-gradient", "linear-sgd-converges"),
    ),
    Algorithm(
        "semi_gradient_td",
        summary="w += α(r + γV̂(s') − V̂(s))∇V̂(s), with the target held fixed.",
        rules=(backup, semi_gradient),
        rests_on=("value-gradient", "linear-td-converges"),
    ),
    Algorithm(
        "semi_gradient_td_lambda",
        summary="w += α(G^λ − V̂)∇V̂, after each episode or through eligibility traces.",
        rules=(lambda_return, backup, semi_gradient),
        rests_on=("value-gradient", "lambda-return-limits", "linear-td-converges"),
    ),
    Algorithm(
        "semi_gradient_sarsa",
        summary="w += α(r + γQ̂(s',a') − Q̂(s,a))∇Q̂(s,a), acting ε-greedily. It need not converge.",
        rules=(backup, semi_gradient),
        rests_on=("value-gradient", "linear-td-converges", "approximate-greedy-oscillates"),
    ),
)
