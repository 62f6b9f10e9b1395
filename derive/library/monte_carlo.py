"""Learning values from complete returns."""

from __future__ import annotations

from collections.abc import Callable

from sympy import oo

from ..claim import Claim, Have, Induction, Use
from ..definitions import Estimates, G, Tends, V, Var
from ..notation import And, Eq, Family, Index, Indicator, Lambda, Mean, Ne, Product, Sum
from ..rules.learning import move_towards, running_mean
from ..sorts import TIME
from ..symbols import E, H, Outcomes, Pr, gamma, k, n, p, pi, s, state, t, x
from ..terms import Term, lift
from .entry import Origin, Topic
from .letters import at_s, c, h, plain_rewards, this_state
from .limits import scale, sequence
from .sources import slide

topic = Topic("Monte Carlo")

LARGE_NUMBERS = "the law of large numbers"

sample, old, new = Family("G", TIME), Family("V"), Family("G_new", latex="G")
count = Family("N")


def sample_mean(size: Term) -> Term:
    return Sum(sample(k), (k, 1, size)) / size


topic.theorem(
    "mc-incremental-mean",
    "The sample mean, one sample at a time",
    slide("Monte-Carlo"),
    Claim(
        And(
            Eq(((count - 1) * old + new) / count, running_mean(old, count, new)),
            Eq(running_mean(old, 1, sample(1)), sample(1)),
            Eq(running_mean(sample_mean(n), n + 1, sample(n + 1)), sample_mean(n + 1)),
        ),
        given=[count >= 1],
    ),
)
topic.theorem(
    "mc-return-unbiased",
    "The return is an unbiased estimate of the value",
    slide("Comparison between MC and TD(0)"),
    Claim(
        And(
            Eq(E[pi](G(t) | at_s), V[pi](s)),
            Eq(E[pi](Indicator(at_s) * G(t)), Pr[pi](at_s) * V[pi](s)),
        )
    ),
    note="The second part conditions the paths from μ on s_t, with the probability multiplied out.",
)

totals, weights = Family("samples", TIME), Family("weights", TIME)
limit, some_step = Family("limit", latex=r"\ell"), Family("m", values=TIME)
converges = Term("estimates", (totals, weights, limit))
_unbiased = [Eq(totals(t), limit * weights(t)), weights(t) >= 0, weights(some_step) > 0]

topic.lemma(
    "weighted-mean-converges",
    Claim(
        converges,
        given=[*_unbiased, Sum(weights(k), (k, 0, t)) <= c],
        by=[Use(LARGE_NUMBERS, {c: limit, Family("y"): c, Index("n", TIME): some_step})],
    ),
)
topic.lemma(
    "episode-mean-converges",
    Claim(
        converges,
        given=[*_unbiased, weights(t) <= Indicator(t < H)],
        by=[
            Have(
                Sum(weights(k), (k, 0, t)) <= H,
                (Indicator(k <= t) * weights(k) <= Indicator(k < H),),
            ),
            Use("weighted-mean-converges", {c: H}),
        ],
    ),
)


def avoided(until: Term) -> Term:
    """1 if the path has not been in the state up to this time."""
    return Product(Indicator(Ne(state(k), this_state)), (k, 0, until))


visit = Indicator(Eq(state(t), this_state))
first_visit = visit * avoided(t - 1)
reachable = Pr[pi](Eq(state(some_step), this_state)) > 0
_found = Sum(E[pi](first_visit), (t, 0, h))

topic.lemma(
    "first-visits-add-up",
    Claim(
        And(E[pi](visit).where({t: h}) <= _found, _found <= 1),
        by=[
            Have(Eq(_found, 1 - E[pi](avoided(h))), (Induction(h),)),
            E[pi](visit).where({t: h}) <= 1 - E[pi](avoided(h)),
            E[pi](avoided(h)) >= 0,
        ],
    ),
)
topic.theorem(
    "mc-first-visit-converges",
    "First-visit Monte Carlo converges",
    slide("Monte-Carlo"),
    Claim(
        Estimates(G(t), first_visit, t, V[pi](this_state)),
        given=[reachable],
        by=[
            Use("first-visits-add-up"),
            Use(
                LARGE_NUMBERS,
                {
                    totals: Lambda(t, E[pi](first_visit * G(t))),
                    weights: Lambda(t, E[pi](first_visit)),
                    c: V[pi](this_state),
                    Family("y"): 1,
                    Index("n", TIME): some_step,
                },
            ),
        ],
    ),
)
topic.theorem(
    "mc-every-visit-converges",
    "Every-visit Monte Carlo converges",
    slide("Monte-Carlo"),
    Claim(
        Estimates(G(t), visit, t, V[pi](this_state)),
        given=[reachable, Sum(Pr[pi](Eq(state(k), this_state)), (k, 0, t)) <= c],
    ),
    note="The mean number of visits is at most c. The mean length of an episode is such a bound. "
    "Returns are discounted: γ = 1 is not covered.",
)

stay = Family("stay", kind="discount", latex="p")
length = Index("L", TIME)


def over_lengths(body: Term) -> Term:
    return Sum((1 - stay) * stay ** (length - 1) * body, (length, 1, oo))


topic.pitfall(
    "pitfall-every-visit-unbiased",
    "The every-visit average is unbiased",
    slide("Monte-Carlo"),
    Claim(Eq(over_lengths((length + 1) / 2), over_lengths(length))),
    Origin.TEMPTATION,
    why="Take γ = 1 and one state that pays 1 and goes on with probability p. An episode of "
    "length L has the returns L, …, 1, whose average is (L + 1)/2. The value is the mean of L.",
    repair="The average over many episodes converges, but after few it is biased.",
    repaired_by=("mc-every-visit-converges",),
)

alpha = Family("alpha", kind="unit", latex=r"\alpha")
estimate = Family("V", Outcomes)
mean_k, variance_k = Family("mean", TIME, latex="m"), Family("variance", TIME, latex="v")
start = Eq(state(0), this_state)
noise = Var(G(0) | start)
updated = move_towards(estimate(x), alpha, G(0))


def drawn(body: Term) -> Term:
    """The mean over an estimate drawn from p, and a return that is independent of it."""
    return Mean(E[pi](body | start), (x, p(x)))


def variance(mean: Callable[[Term], Term], body: Term) -> Term:
    return mean(body**2) - mean(body) ** 2


def over_p(body: Term) -> Term:
    return Mean(body, (x, p(x)))


def next_mean(mean: Term) -> Term:
    return move_towards(mean, alpha, V[pi](this_state))


def next_variance(before: Term) -> Term:
    return (lift(1) - alpha) ** 2 * before + alpha**2 * noise


topic.pitfall(
    "pitfall-mc-constant-step",
    "A fixed step size also converges to the value",
    slide("Monte-Carlo"),
    Claim(plain_rewards(Eq(alpha * noise / (2 - alpha), 0)), given=[alpha > 0]),
    Origin.MISPRINT,
    why="The estimate could converge only if its variance tended to 0. The newest return always "
    "has the weight α, so the variance tends to ασ²/(2 − α).",
    repair="Only the mean converges. Shrink the steps, as 1/N does, to remove the variance.",
    repaired_by=("mc-constant-step",),
)
topic.lemma(
    "linear-recursion-limit",
    Claim(
        Tends(sequence(k), k, c),
        given=[Eq(sequence(k + 1) - c, gamma * (sequence(k) - c))],
        by=[
            Have(Eq(sequence(k) - c, gamma**k * (sequence(0) - c)), (Induction(k),)),
            Use("geometric-limit", {scale: abs(sequence(0) - c)}),
        ],
    ),
)
topic.theorem(
    "mc-constant-step",
    "A fixed step size leaves a variance",
    slide("Monte-Carlo"),
    Claim(
        And(
            Eq(drawn(updated), next_mean(over_p(estimate(x)))),
            Eq(variance(drawn, updated), next_variance(variance(over_p, estimate(x)))),
            Tends(mean_k(k), k, V[pi](this_state)),
            Tends(variance_k(k), k, alpha * noise / (2 - alpha)),
        ),
        given=[
            alpha > 0,
            Eq(mean_k(k + 1), next_mean(mean_k(k))),
            Eq(variance_k(k + 1), next_variance(variance_k(k))),
        ],
        by=[
            Use(
                "linear-recursion-limit", {sequence: mean_k, c: V[pi](this_state), gamma: 1 - alpha}
            ),
            Use(
                "linear-recursion-limit",
                {sequence: variance_k, c: alpha * noise / (2 - alpha), gamma: (1 - alpha) ** 2},
            ),
        ],
    ),
    Origin.REPAIRED,
    note="The first two parts show what an independent return does to the estimate's mean and "
    "variance. The last two give the limits of those recursions.",
)
