"""Laws of mathematics, each stated for random terms. None comes from the kernel or the library.

A law is true if its generator is not careless. Its premises are part of the statement.
"""

from sympy import oo

from derive import definitions as rl
from derive.notation import (
    And,
    ArgMax,
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Identity,
    Implies,
    Indicator,
    Inf,
    Inverse,
    Lambda,
    MatrixPower,
    Max,
    Mean,
    Min,
    Ne,
    Or,
    Product,
    PseudoInverse,
    RelativeEntropy,
    Size,
    Smooth,
    Sum,
    Sup,
    Transpose,
    exp,
    log,
    sqrt,
)
from derive.symbols import (
    E,
    P,
    Pr,
    States,
    a,
    action,
    gamma,
    i,
    j,
    k,
    mu,
    n,
    pi_theta,
    s,
    s1,
    state,
    t,
    theta,
)
from derive.terms import lift, unfold

from .terms import OTHER, Terms, chain, matrix, u, v

law_of_state = Family("p", States, kind="distribution")
definite = Family("F", States, States, kind="positive definite")
step = Family("h")


def arithmetic(new: Terms):
    x, y, z = new.real(), new.real(), new.real(0)
    p, q, m = new.positive(), new.positive(0), new.nonnegative()
    first, second = new.time(), new.time()
    return new.pick(
        lambda: Eq(x * (y + z), x * y + z * x),
        lambda: Eq((x - y) ** 2, x**2 - 2 * x * y + y * y),
        lambda: Eq(x * p / p, x),
        lambda: Eq(x / p + y / q, (x * q + y * p) / (p * q)),
        lambda: Eq(x / (p / q), x * q / p),
        lambda: Eq(abs(x * y), abs(x) * abs(-y)),
        lambda: Eq(abs(m * x), m * abs(x)),
        lambda: Eq(sqrt(x**2), abs(x)),
        lambda: Eq(sqrt(m**2), m),
        lambda: Eq(sqrt(m) ** 2, m),
        lambda: Eq(sqrt(m * p), sqrt(m) * sqrt(p)),
        lambda: Eq(exp(x - y), exp(x) / exp(y)),
        lambda: Eq(log(p * q), log(p) + log(q)),
        lambda: Eq(log(p**2), 2 * log(p)),
        lambda: Eq(log(exp(x)), x),
        lambda: Eq(exp(log(p)), p),
        lambda: Eq(x ** (first + second), x**first * x**second),
        lambda: Eq(p ** (first - second), p**first / p**second),
        lambda: Eq((x * z) ** first, x**first * z**first),
        lambda: Eq((z**first) ** 2, z ** (2 * first)),
        lambda: Eq(lift(0) ** first, Indicator(Eq(first, 0))),
        lambda: Eq(p**z, exp(z * log(p))),
        lambda: Eq(Max(x, y) + Min(x, y), x + y),
        lambda: Eq(RelativeEntropy(p, q), p * log(p) - p * log(q)),
        lambda: Eq(RelativeEntropy(m, m), 0),
    )


def order(new: Terms):
    x, y, z = new.real(), new.real(0), new.real(0)
    p, q, m = new.positive(), new.positive(0), new.nonnegative()
    return new.pick(
        lambda: abs(x + y) <= abs(x) + abs(y),
        lambda: 2 * x * y <= x**2 + y**2,
        lambda: log(p) <= p - 1,
        lambda: exp(x) >= 1 + x,
        lambda: x + m >= x,
        lambda: x - p < x,
        lambda: m / p >= 0,
        lambda: new.ratio() ** new.time() <= 1,
        lambda: m ** new.time() >= 0,
        lambda: RelativeEntropy(m, q) >= m - q,
        lambda: RelativeEntropy(m, other := new.nonnegative(0)) * p >= (m - other) * p,
        lambda: Implies(x <= y, m * x <= m * y),
        lambda: Implies(x < y, x / p < y / p),
        lambda: Implies(p <= q, 1 / q <= 1 / p),
        lambda: Implies(p < q, log(p) < log(q)),
        lambda: Implies(m <= y, m**2 <= y**2),
        lambda: Implies(y**2 <= m**2, y <= m),
        lambda: Implies(And(x <= y, y < z), x < z),
        lambda: Implies(Eq(x * p, y * p), Eq(x, y)),
        lambda: Implies(Ne(x, 0), Eq(x / x, 1)),
        lambda: Implies(Eq(x * y, 0), Or(Eq(x, 0), Eq(y, 0))),
        lambda: Implies(t < (later := new.time()), t + 1 <= later),
    )


def logic(new: Terms):
    first, second = new.statement(0), new.statement(new.pick(0, 1))
    index = new.index()
    about, other = new.of(index) <= new.real(0), OTHER[index]
    return new.pick(
        lambda: Or(first, ~first),
        lambda: Implies(And(first, Implies(first, second)), second),
        lambda: Implies(~second, Or(Implies(first, ~second), first)),
        lambda: Eq(Indicator(And(first, second)), Indicator(first) * Indicator(second)),
        lambda: Eq(Indicator(Or(first, second)), 1 - Indicator(~first) * Indicator(~second)),
        lambda: Eq(Indicator(Implies(first, second)), Indicator(Or(~first, second))),
        lambda: Eq(Indicator(first) ** (new.time() + 1), Indicator(first)),
        lambda: Eq(Indicator(ForAll(index, about)), Min(Indicator(about), index)),
        lambda: Implies(ForAll(index, about), about.where({index: other})),
        lambda: Implies(about, Exists(index, about)),
        lambda: Implies(~Exists(index, about), ~about),
        lambda: Implies(Exists(index, ForAll(other, about)), ForAll(other, Exists(index, about))),
        lambda: Implies(Eq(index, other), Implies(about, about.where({index: other}))),
        lambda: Exists(step, step > new.real()),
    )


def finite_sums(new: Terms):
    index = new.index()
    other, f, g, c = OTHER[index], new.of(index), new.of(index, 0), new.without(index)
    chance, scale = new.chance(index), new.without(index, new.nonnegative())
    return new.pick(
        lambda: Eq(Sum(f - g, index), Sum(f, index) - Sum(g, index)),
        lambda: Eq(Sum(c * f, index), c * Sum(f, index)),
        lambda: Eq(Sum(c, index), Size(index.sort) * c),
        lambda: Eq(Sum(f, index, other), Sum(f, other, index)),
        lambda: Eq(Sum(Indicator(Eq(index, other)) * f, index), f.where({index: other})),
        lambda: Eq(Sum(chance * c, index), c),
        lambda: Eq(Mean(f + c, (index, chance)), Sum(chance * f, index) + c),
        lambda: Eq(Mean(g / chance, (index, chance)), Sum(Indicator(chance > 0) * g, index)),
        lambda: Eq(
            Sum(h := new.without(other, g), index) ** 2,
            Sum(h * h.where({index: other}), index, other),
        ),
        lambda: Eq(Max(-f, index), -Min(f, index)),
        lambda: Eq(Max(f + c, index), Max(f, index) + c),
        lambda: Eq(Min(scale * f, index), scale * Min(f, index)),
        lambda: Eq(f.where({index: ArgMax(f, index)}), Max(f, index)),
        lambda: f <= Max(f, index),
        lambda: Max(f + g, index) <= Max(f, index) + Max(g, index),
        lambda: Max(Min(f, index), other) <= Min(Max(f, other), index),
        lambda: Mean(f, (index, chance)) >= Min(f, index),
        lambda: Mean(g, (index, chance)) ** 2 <= Mean(g**2, (index, chance)),
        lambda: abs(Sum(f, index)) <= Sum(abs(f), index),
        lambda: (m := new.nonnegative()) <= Sum(m, index),
        lambda: Implies(ForAll(index, f < g), Sum(f, index) < Sum(g, index)),
        lambda: rl.KL(chance, new.chance(index), index) >= 0,
        lambda: rl.TV(chance, new.chance(index), index) <= 1,
    )


def ranges(new: Terms):
    first, length, more = new.time(), new.time(), new.time()
    last, f, c = first + length, new.of(k, new.pick(0, 0, 1)), new.real(0)

    def at(time):
        return f.where({k: time})

    def total(body, start=first, end=last):
        return Sum(body, (k, start, end))

    return new.pick(
        lambda: Eq(total(f), total(f, end=last - 1) + at(last)),
        lambda: Eq(total(f), at(first) + total(f, first + 1)),
        lambda: Eq(total(f, end=last + more), total(f) + total(f, last + 1, last + more)),
        lambda: Eq(total(f), total(at(k + first), 0, length)),
        lambda: Eq(total(f), total(at(last - k), 0, length)),
        lambda: Eq(total(at(k + 1) - f), at(last + 1) - at(first)),
        lambda: Eq(total(c), (length + 1) * c),
        lambda: Eq(total(f, last + 1, first), 0),
        lambda: Eq(total(Indicator(Eq(k, more)) * f, 0), Indicator(more <= last) * at(more)),
        lambda: Eq((1 - c) * total(c**k), c**first - c ** (last + 1)),
        lambda: Eq(Sum(total(f, 0, t), (t, 0, n)), total(Sum(f, (t, k, n)), 0, n)),
        lambda: Eq(Product(f, (k, first, last)), at(first) * Product(f, (k, first + 1, last))),
        lambda: Eq(Product(c * f, (k, 1, length)), c**length * Product(f, (k, 1, length))),
        lambda: Eq(Product(exp(f), (k, first, last)), exp(total(f))),
        lambda: total(new.positive(0)) > 0,
    )


def series(new: Terms):
    ratio, f, first = new.ratio(), new.bounded(k), new.time()
    term = ratio**k * f

    def tail(body, start=first):
        return Sum(body, (k, start, oo))

    return new.pick(
        lambda: Eq(tail(ratio**k), ratio**first / (1 - ratio)),
        lambda: Eq(tail(term), term.where({k: first}) + tail(term, first + 1)),
        lambda: Eq(tail(term), tail(term.where({k: k + first}), 0)),
        lambda: Eq(tail(term, 0), Sum(term, (k, 0, first - 1)) + tail(term)),
        lambda: Eq(tail(term - term.where({k: k + 1})), term.where({k: first})),
        lambda: Eq(tail((c := new.real(0)) * term), c * tail(term)),
        lambda: Eq(tail(Indicator(k < n) * f), Sum(f, (k, first, n - 1))),
        lambda: Eq(tail(k * ratio**k, 0), ratio / (1 - ratio) ** 2),
        lambda: tail(abs(term)) >= abs(tail(term)),
    )


def matrices(new: Terms):
    any_matrix = new.pick(matrix, chain, lambda: Lambda((s, s1), v(s) * u(s1)))
    regular = any_matrix if new.slips() else new.pick(definite, Identity(States) - gamma * chain)
    stochastic = matrix if new.slips() else chain
    first, second, pseudo = new.time(), new.time(), PseudoInverse(any_matrix)

    def power(time, of=any_matrix):
        return MatrixPower(of, time)

    return new.pick(
        lambda: Eq(power(first + 1)(s, s1), (any_matrix @ power(first))(s, s1)),
        lambda: Eq(power(first + second)(s, s1), (power(first) @ power(second))(s, s1)),
        lambda: Eq(power(first, Transpose(any_matrix))(s, s1), power(first)(s1, s)),
        lambda: Eq(Sum(power(first, stochastic)(s, s1), s1), 1),
        lambda: power(first, stochastic)(s, s1) >= 0,
        lambda: Eq((Inverse(regular) @ (regular @ v))(s), v(s)),
        lambda: Eq((PseudoInverse(regular) @ regular)(s, s1), Indicator(Eq(s, s1))),
        lambda: Eq((any_matrix @ pseudo @ any_matrix)(s, s1), any_matrix(s, s1)),
        lambda: Eq((pseudo @ any_matrix)(s, s1), (pseudo @ any_matrix)(s1, s)),
        lambda: v @ (any_matrix if new.slips() else definite) @ v >= 0,
    )


def derivatives(new: Terms):
    f, g, positive = new.smooth(), new.smooth(0), 1 + new.smooth(0) ** 2

    def slope(body):
        return Grad(body, theta(i))

    def steady(body):
        return new.without(i, body)

    return new.pick(
        lambda: Eq(slope(f * g), slope(f) * g + f * slope(g)),
        lambda: Eq(slope(exp(f)), exp(f) * slope(f)),
        lambda: Eq(slope(log(positive)), slope(positive) / positive),
        lambda: Eq(slope(sqrt(positive)), slope(positive) / (2 * sqrt(positive))),
        lambda: Eq(slope(g / positive), (slope(g) - g * slope(positive) / positive) / positive),
        lambda: Eq(slope(g**n), n * g ** (n - 1) * slope(g)),
        lambda: Eq(slope(Sum(f, a)), Sum(slope(f), a)),
        lambda: Eq(slope(Sum(h := steady(f), i)), Size(i.sort) * slope(h)),
        lambda: Eq(slope(theta(j)), Indicator(Eq(i, j))),
        lambda: Eq(Grad(f, theta(i), theta(j)), Grad(f, theta(j), theta(i))),
        lambda: Eq(Mean(rl.psi(s, a, i) * new.without(a, new.leaf()), (a, pi_theta(a | s))), 0),
        lambda: Smooth(f * g, theta),
    )


def paths(new: Terms):
    policy, now = new.policy(), new.pick(lift(0), t)
    mean, f, c = E[policy], new.on_path(now), new.leaf()
    later, here = new.on_path(now + 1), Eq(state(now), s)

    def given_action(body):
        return mean(body | here, Eq(action(now), a))

    return new.pick(
        lambda: Eq(mean(c * f + 1), c * mean(f) + 1),
        lambda: Eq(mean(f * v(state(now)) | here), v(s) * mean(f | here)),
        lambda: Eq(mean(f | here), Sum(policy(a | s) * given_action(f), a)),
        lambda: Eq(mean(f), Sum(Pr[policy](here) * mean(f | here), s)),
        lambda: Eq(mean(f), Sum(mu(s) * mean(f | Eq(state(0), s)), s)),
        lambda: Eq(
            given_action(g := later.where({s1: s})),
            Sum(P(s1 | s, a) * mean(g | Eq(state(now + 1), s1)), s1),
        ),
        lambda: Eq(
            mean((g := new.on_path(t)) | Eq(state(t), s)), mean(g | Eq(state(t), s)).where({t: 0})
        ),
        lambda: Eq(Sum(Pr[policy](here), s), 1),
        lambda: Eq(mean(rl.G(now) | here), rl.V[policy](s)),
        lambda: Eq(rl.V[policy](s), rl.T_pi[policy](Lambda(s, rl.V[policy](s)), s)),
        lambda: Eq(quantity := new.quantity(), unfold(quantity)),
        lambda: mean(f) ** 2 <= mean(f**2),
        lambda: mean(v(state(now))) <= Max(v(s), s),
        lambda: rl.V[policy](s) <= rl.V_star(s),
    )


def limits(new: Terms):
    f, c, p = new.of(s, 0), new.without(t, new.leaf()), new.positive(0)
    mean, visit = Sum(law_of_state(s) * f, s), Indicator(Eq(t, 0))
    return new.pick(
        lambda: Eq(Sup(mean, law_of_state), Max(f, s)),
        lambda: Inf(mean, law_of_state) <= Sum(new.chance(s) * f, s),
        lambda: Eq(Inf(p * step**2 + c, step), c),
        lambda: Eq(Sup(step, step, step < c), c),
        lambda: rl.Tends(c + new.ratio() ** t * new.bounded(t), t, c),
        lambda: rl.BigO(c * step**2, step, step),
        lambda: rl.ForSmall(step, c * step < p),
        lambda: rl.Estimates(v(state(t)), visit, t, Sum(mu(s) * v(s), s)),
    )


# An area stands here once for each share of the draws. The last three cost the most.
AREAS = (*(arithmetic, order, finite_sums) * 4, *(logic, ranges) * 3, *(series, matrices) * 2)
AREAS += (derivatives, paths, limits)
