"""The natural gradient step: a linear objective under a quadratic constraint."""

from __future__ import annotations

from ..claim import Cases, Claim, Have, Use
from ..definitions import KL, A, F, J, curvature, d, dot, quadratic, rho
from ..notation import (
    And,
    Chain,
    Eq,
    Family,
    Grad,
    Identity,
    Implies,
    Index,
    Inverse,
    Lambda,
    Mean,
    Ne,
    PseudoInverse,
    Sum,
    log,
    sqrt,
)
from ..rules.policy import npg_multiplier, npg_scale
from ..symbols import Actions, Parameters, a, a1, gamma, i, j, pi_theta, s, s1, s2
from ..terms import Term
from . import algebra, critics
from .entry import Origin, Topic
from .letters import Delta, at_theta, c, delta, logits, phi, pi_phi, tabular, w
from .sources import BEYOND, section, slide

topic = Topic("Natural gradients")

# Any vector and any positive definite matrix, so the gradient and the Fisher matrix among them.
grad = Family("g", Parameters)
fisher = Family("F", Parameters, Parameters, kind="positive definite")
multiplier = Family("lambda", kind="positive", latex=r"\lambda")

natural = Inverse(fisher) @ grad
no_step = Lambda(i, 0)
gFg = curvature(fisher, grad)
best_multiplier = npg_multiplier(delta, gFg)


def lagrangian(step: Term, at: Term = multiplier) -> Term:
    return -dot(grad, step) + at * (quadratic(fisher, step) - delta)


def dual(at: Term) -> Term:
    return -gFg / (4 * at) - at * delta


def maximises(step: Term, gain: Term, constraint: Term, unique: bool = True) -> list[Term]:
    """That the step meets a constraint on Δ, and gains more than any other Δ that does."""
    best = gain.where({Delta: step})
    optimal = [constraint.where({Delta: step}), Implies(constraint, gain <= best)]
    return [*optimal, Implies(constraint & (gain >= best), Eq(Delta, step))] if unique else optimal


def mean_kl(weight: Term) -> Term:
    return Mean(KL(pi_theta(a | s), pi_phi(a | s), a), (s, weight))


_over_d, _over_rho = mean_kl(d[pi_theta](s)), mean_kl(rho[pi_theta](s))

topic.theorem(
    "kl-hessian-fisher",
    "The Fisher matrix is the Hessian of the mean KL",
    slide("Connection with prior work"),
    Claim(
        at_theta(
            And(
                Eq(Grad(_over_d, phi(i)), 0),
                Eq(Grad(_over_d, phi(i), phi(j)), F(i, j)),
                Eq(Grad(_over_rho, phi(i)), 0),
                Eq(Grad(_over_rho, phi(i), phi(j)), F(i, j) / (1 - gamma)),
            )
        )
    ),
    Origin.IMPLICIT,
)
topic.pitfall(
    "pitfall-kl-half",
    "The Hessian of the mean KL is 2F",
    section("2.1"),
    Claim(at_theta(Eq(Grad(_over_d, phi(i), phi(j)), 2 * F(i, j)))),
    Origin.TEMPTATION,
    why="The Hessian is F, so KL is about ΔᵀFΔ/2. The slides keep the half and the note drops it, "
    "and for one δ their steps differ by √2.",
    repair="Keep the half, or double δ.",
    repaired_by=("npg-quadratic-constraint", "npg-step-half"),
)
_kappa, _root = Family("kappa", kind="positive", latex=r"\kappa"), Family("x")
_scale, _multiplier = npg_scale(delta, _kappa), npg_multiplier(delta, _kappa)
topic.lemma("step-length", Claim(And(_scale > 0, Eq(_scale**2 * _kappa, delta))))
topic.lemma(
    "best-multiplier",
    Claim(
        And(
            _multiplier > 0,
            Eq(4 * _multiplier**2 * delta, _kappa),
            Eq(2 * _multiplier * _scale, 1),
            Eq(sqrt(delta * _kappa), _scale * _kappa),
            Eq(_scale * _kappa, 2 * _multiplier * delta),
        ),
        by=[
            Use(
                "root-is-unique",
                {_root: _kappa / (4 * delta), Family("y"): _scale * _kappa / (2 * delta)},
            ),
            Use("root-is-unique", {_root: delta * _kappa, Family("y"): _scale * _kappa}),
        ],
    ),
)
_other = Family("other", kind="positive", latex=r"\lambda^*")
topic.lemma(
    "dual-is-largest",
    Claim(
        -c / (4 * multiplier) - multiplier * delta <= -c / (4 * _other) - _other * delta,
        given=[Eq(4 * _other**2 * delta, c)],
        by=[
            Have(delta * (multiplier - _other) ** 2 / multiplier >= 0),
            Eq(c / _other, 4 * _other * delta),
            Eq(c / multiplier, 4 * _other**2 * delta / multiplier),
        ],
    ),
)
topic.lemma(
    "natural-step-solves", Claim(And(Eq(fisher @ natural, grad), Eq(gFg, dot(grad, natural))))
)
topic.lemma(
    "definite-form",
    Claim(
        And(quadratic(fisher, w) >= 0, Implies(quadratic(fisher, w) <= 0, Eq(w, 0))),
        by=[Have(Implies(quadratic(fisher, w) <= 0, Eq(w, 0)), (Eq(quadratic(fisher, w), 0),))],
    ),
)
topic.lemma(
    "curvature-is-a-form",
    Claim(
        And(Eq(gFg, quadratic(fisher, natural)), gFg >= 0), by=[Use("definite-form", {w: natural})]
    ),
)
topic.lemma(
    "curvature-is-positive",
    Claim(
        gFg > 0,
        given=[Ne(grad, 0)],
        by=[
            Use("curvature-is-a-form"),
            Cases(gFg > 0),
            Have(Eq(natural, 0), (Use("definite-form", {w: natural}),)),
            Have(Eq(grad, 0), (Eq(grad, fisher @ natural),)),
        ],
    ),
)
topic.lemma(
    "lagrangian-above-dual",
    Claim(
        lagrangian(Delta) >= dual(multiplier),
        by=[
            Use("completed-square", {algebra.M: fisher, w: natural, c: 1 / (2 * multiplier)}),
            Use("definite-form", {w: Delta - natural / (2 * multiplier)}),
        ],
    ),
)
_at_curvature = {_kappa: gFg}
topic.theorem(
    "npg-dual",
    "The dual of the natural gradient problem",
    section("2.1"),
    Claim(
        And(
            lagrangian(Delta) >= dual(multiplier),
            Eq(lagrangian(natural / (2 * multiplier)), dual(multiplier)),
            best_multiplier > 0,
            dual(multiplier) <= dual(best_multiplier),
        ),
        given=[Ne(grad, 0)],
        by=[
            gFg > 0,
            Use("best-multiplier", _at_curvature),
            Use("dual-is-largest", {c: gFg, _other: best_multiplier}),
            Use("definite-form", {w: (_off_centre := Delta - natural / (2 * multiplier))}),
        ],
        lines=[
            Chain(
                lagrangian(Delta),
                dual(multiplier) + multiplier * quadratic(fisher, _off_centre),
                ">=",
                dual(multiplier),
            ),
            Chain(
                lagrangian(natural / (2 * multiplier)),
                -gFg / (2 * multiplier) + multiplier * (gFg / (4 * multiplier**2) - delta),
                dual(multiplier),
            ),
        ],
    ),
    Origin.ANSWER,
    note="The first two parts give the Lagrangian's minimum over Δ, and the last two the best λ.",
)
_step = npg_scale(delta, gFg) * natural
topic.lemma(
    "natural-step-is-best",
    Claim(
        And(*maximises(_step, dot(grad, Delta), quadratic(fisher, Delta) <= delta)),
        given=[Ne(grad, 0)],
        by=[
            gFg > 0,
            Use("step-length", _at_curvature),
            Use("definite-form", {w: Delta - _step}),
            Use(
                "best-step-in-ellipsoid",
                {algebra.M: fisher, w: natural, algebra.scale: npg_scale(delta, gFg)},
            ),
        ],
    ),
)
topic.theorem(
    "npg-step",
    "The natural gradient step",
    section("2.2"),
    Claim(
        And(
            Eq(natural / (2 * best_multiplier), npg_scale(delta, gFg) * natural),
            *maximises(
                npg_scale(delta, gFg) * natural, dot(grad, Delta), quadratic(fisher, Delta) <= delta
            ),
        ),
        given=[Ne(grad, 0)],
        by=[gFg > 0, Use("best-multiplier", _at_curvature), Use("natural-step-is-best")],
    ),
    note="The step is feasible, no feasible Δ gains more, and no other gains as much.",
)
topic.theorem(
    "npg-step-half",
    "The natural gradient step under the slides' constraint",
    slide("Connection with prior work"),
    Claim(
        And(
            *maximises(
                npg_scale(2 * delta, gFg) * natural,
                dot(grad, Delta),
                quadratic(fisher, Delta) / 2 <= delta,
            )
        ),
        given=[Ne(grad, 0)],
        by=[Use("natural-step-is-best", {delta: 2 * delta})],
    ),
)
_length = dot(grad, grad)
_plain_scale = npg_scale(2 * delta, _length)
topic.theorem(
    "vanilla-gradient-step",
    "A Euclidean constraint gives the plain gradient step",
    slide("Connection with prior work"),
    Claim(
        And(
            *maximises(
                npg_scale(2 * delta, dot(grad, grad)) * grad,
                dot(grad, Delta),
                dot(Delta, Delta) / 2 <= delta,
            )
        ),
        given=[Ne(grad, 0)],
        by=[
            Have(
                _length > 0,
                (Cases(_length > 0), Have(Eq(grad, 0), (Use("vanishing-vector", {w: grad}),))),
            ),
            Use("step-length", {_kappa: _length, delta: 2 * delta}),
            Use(
                "best-step-in-ellipsoid",
                {
                    algebra.M: Identity(Parameters),
                    w: grad,
                    algebra.scale: _plain_scale,
                    delta: 2 * delta,
                },
            ),
            Use("vanishing-vector", {w: Delta - _plain_scale * grad}),
        ],
    ),
)

_value = -sqrt(delta * gFg)
_any_multiplier = Family("lambda", kind="nonnegative", latex=r"\lambda")


def attains(step: Term) -> Term:
    """The step is feasible and reaches the value, which caps the dual function at every λ ≥ 0."""
    return And(
        quadratic(fisher, step) <= delta,
        Eq(-dot(grad, step), _value),
        lagrangian(step, _any_multiplier) <= _value,
    )


_bounded_below = And(
    Implies(quadratic(fisher, Delta) <= delta, -dot(grad, Delta) >= _value),
    lagrangian(Delta, best_multiplier) >= _value,
)
topic.lemma(
    "duality-with-gradient",
    Claim(
        And(_bounded_below, attains(_step)),
        given=[Ne(grad, 0)],
        by=[
            gFg > 0,
            Use("best-multiplier", _at_curvature),
            Use("step-length", _at_curvature),
            Eq(quadratic(fisher, _step), delta),
            Eq(dot(grad, _step), -_value),
            Use("natural-step-is-best"),
            Use("lagrangian-above-dual", {multiplier: best_multiplier}),
            Eq(dual(best_multiplier), _value),
        ],
    ),
)
topic.lemma(
    "duality-without-gradient",
    Claim(
        And(_bounded_below, attains(no_step)),
        given=[Eq(grad, 0)],
        by=[
            Eq(gFg, 0),
            Use("root-is-unique", {_root: delta * gFg, Family("y"): 0}),
            Use("root-is-unique", {_root: gFg / (4 * delta), Family("y"): 0}),
        ],
    ),
)
topic.theorem(
    "strong-duality",
    "The natural gradient problem has no duality gap",
    section("2.2"),
    Claim(
        And(
            Implies(quadratic(fisher, Delta) <= delta, -dot(grad, Delta) >= _value),
            lagrangian(Delta, best_multiplier) >= _value,
            Implies(Ne(grad, 0), attains(npg_scale(delta, gFg) * natural)),
            Implies(Eq(grad, 0), attains(no_step)),
        ),
        by=[Cases(Eq(grad, 0)), Use("duality-with-gradient"), Use("duality-without-gradient")],
    ),
    note="The first two parts bound p* and d* from below. The others name a step that bounds "
    "both from above.",
)
topic.pitfall(
    "pitfall-fisher-inverse",
    "The Fisher matrix has an inverse",
    section("2.2"),
    Claim(
        Eq(critics.fisher @ PseudoInverse(critics.fisher), Identity(Parameters)),
        given=[F(i, i) > 0],
    ),
    Origin.MISSING_HYPOTHESIS,
    why="If F had an inverse, F·F⁺ would be I. But F is singular whenever some change of θ leaves "
    "the policy alone, as adding a constant to softmax logits does, even though each "
    "parameter moves the policy by itself.",
    repair="Use the pseudo-inverse.",
    repaired_by=("npg-step-singular",),
)
topic.pitfall(
    "pitfall-npg-zero-gradient",
    "The step's formula always applies",
    section("2.2"),
    Claim(gFg > 0),
    Origin.MISSING_HYPOTHESIS,
    why="The formula divides by gᵀF⁻¹g, which is 0 where the gradient is.",
    repair="Where g = 0, take no step.",
    repaired_by=("npg-step-singular",),
)

_gain, _within = dot(critics.gradient, Delta), quadratic(critics.fisher, Delta) <= delta
_curvature = dot(critics.gradient, critics.natural)

_singular_scale = npg_scale(delta, _curvature)
topic.lemma(
    "singular-curvature",
    Claim(
        _curvature > 0,
        given=[Ne(critics.gradient, 0)],
        by=[
            Eq(_curvature, quadratic(critics.fisher, critics.natural)),
            Cases(_curvature > 0),
            Use("flat-direction", {w: critics.natural}),
            Use("gradient-in-fisher-range"),
            Eq(critics.gradient, 0),
        ],
    ),
)
topic.lemma(
    "singular-step-is-best",
    Claim(
        And(*maximises(_singular_scale * critics.natural, _gain, _within, False)),
        given=[_curvature > 0],
        by=[
            Use("step-length", {_kappa: _curvature}),
            Use("fisher-semidefinite", {w: Delta - _singular_scale * critics.natural}),
            Use(
                "best-step-in-ellipsoid",
                {
                    algebra.M: critics.fisher,
                    algebra.target: critics.gradient,
                    w: critics.natural,
                    algebra.scale: _singular_scale,
                },
            ),
        ],
    ),
)
topic.theorem(
    "npg-step-singular",
    "The natural gradient step when F is singular",
    section("2.2"),
    Claim(
        And(
            Eq(critics.fisher @ critics.natural, critics.gradient),
            Implies(
                Ne(critics.gradient, 0),
                And(
                    _curvature > 0,
                    *maximises(
                        npg_scale(delta, _curvature) * critics.natural, _gain, _within, False
                    ),
                ),
            ),
            Implies(Eq(critics.gradient, 0), And(*maximises(no_step, _gain, _within, False))),
        ),
        by=[
            Have(
                Implies(
                    Ne(critics.gradient, 0),
                    And(
                        _curvature > 0,
                        *maximises(_singular_scale * critics.natural, _gain, _within, False),
                    ),
                ),
                (Have(_curvature > 0, (Use("singular-curvature"),)), Use("singular-step-is-best")),
            ),
            Use("gradient-in-fisher-range"),
        ],
    ),
    Origin.REPAIRED,
    note="Here g and F are the policy's own, weighted by one visitation, the discounted one.",
)

_a2 = Index("a''", Actions)


def _score(state: Term, action: Term) -> Term:
    return Grad(log(tabular(_a2 | s2)), logits(state, action))


_tabular_fisher = Mean(
    _score(s, a) * _score(s1, a1), (s2, d[tabular](s2)), (_a2, tabular(_a2 | s2))
)

topic.lemma(
    "softmax-advantage-fit",
    Claim(Eq(A[tabular](s2, _a2), Sum(_score(s1, a1) * A[tabular](s1, a1), s1, a1))),
)
topic.theorem(
    "softmax-natural-gradient",
    "The natural gradient of a tabular softmax policy is its advantage",
    BEYOND,
    Claim(
        Eq(
            Sum(_tabular_fisher * A[tabular](s1, a1), s1, a1),
            (1 - gamma) * Grad(J[tabular], logits(s, a)),
        ),
        by=[Use("softmax-advantage-fit"), Use("softmax-policy-gradient")],
    ),
)
