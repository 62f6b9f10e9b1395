"""Random, well-typed terms that use every operator of the language."""

from random import Random

from sympy import Rational, oo

from derive import definitions as rl
from derive.notation import (
    And,
    ArgMax,
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Implies,
    Indicator,
    MatrixPower,
    Max,
    Mean,
    Min,
    Ne,
    Or,
    Product,
    RelativeEntropy,
    Size,
    Sum,
    exp,
    log,
    sqrt,
)
from derive.sorts import TIME
from derive.symbols import (
    Actions,
    E,
    P,
    R,
    States,
    a,
    a1,
    action,
    b,
    gamma,
    i,
    j,
    k,
    mu,
    n,
    pi,
    pi_theta,
    s,
    s1,
    state,
    t,
    theta,
)
from derive.terms import Term, lift, variable_of

x, y = Family("x"), Family("y")
delta, weight = Family("delta", kind="positive"), Family("w", States, kind="nonnegative")
v, u = Family("v", States), Family("u", States)
sequence = Family("z", TIME)
matrix = Family("M", States, States)
chain = Family("K", States, States, kind="distribution")
choice = Family("choice", States, values=Actions)

OTHER = {s: s1, s1: s, a: a1, a1: a, t: k, k: t, i: j, j: i}


class Terms:
    """Each method draws a term that is defined, and that has the property in the method's name.

    A `careless` generator often ignores that property, as a writer who forgets a side condition.
    Binders reuse the names of free indices, so that shadowing and capture are common.
    """

    def __init__(self, random: Random, careless: bool = False) -> None:
        self.random, self.careless = random, careless

    def pick(self, *options):
        """One of the options. A function is called, so that only the chosen term is built."""
        chosen = self.random.choice(options)
        return chosen if isinstance(chosen, Term) or not callable(chosen) else chosen()

    def slips(self):
        return self.careless and self.random.random() < 0.6

    def index(self):
        return self.pick(s, s, s1, a)

    def state(self):
        return self.pick(s, s, s, s1, s1, lambda: ArgMax(v(s), s))

    def action(self):
        return self.pick(a, a, a, a1, choice(s))

    def policy(self):
        return self.pick(pi, pi, b)

    def time(self):
        """A time that is at least 0."""
        if self.slips():
            return self.pick(t - 1, n - 2, t - n, lift(-1), 1 - t)
        return self.pick(t, t, n, n - 1, t + 1, t + n, 2 * t, lift(0), lift(1), lift(2))

    def number(self):
        return lift(self.pick(0, 1, 2, 3, -1, Rational(1, 2), Rational(-2, 3)))

    def entry(self, index):
        """A leaf that depends on the index."""
        if index.sort == TIME:
            return self.pick(sequence(index), gamma**index, index, sequence(index + 1), x**index)
        if index.sort == States:
            other = OTHER[index]
            return self.pick(v(index), v(index), u(index), mu(index), matrix(other, index))
        return self.pick(R(s, index), R(s, index), pi(index | s))

    def leaf(self):
        return self.pick(
            *(x, x, y, gamma, delta, self.number, self.number),
            *[lambda: self.entry(self.pick(s, s, s1, a))] * 3,
            lambda: self.pick(self.entry(t), Size(States), v(self.state()), R(s, self.action())),
        )

    def real(self, depth=1):
        if depth <= 0 or self.random.random() < 0.4:
            return self.leaf()

        def part():
            return self.real(depth - 1)

        index = self.index()
        return self.pick(
            lambda: part() + part(),
            lambda: part() - part(),
            lambda: part() * part(),
            lambda: part() * part(),
            lambda: -part(),
            lambda: part() / self.positive(depth - 1),
            lambda: self.nonnegative(depth),
            lambda: self.positive(depth),
            lambda: log(self.positive(depth - 1)),
            lambda: part() ** self.time(),
            lambda: Sum(self.of(index, depth - 1), index),
            lambda: self.random.choice((Max, Min))(self.of(index, depth - 1), index),
            lambda: Mean(self.of(index, depth - 1), (index, self.chance(index))),
            lambda: self.rare(depth - 1),
        )

    def rare(self, depth):
        """Terms that cost more to prove things about."""
        return self.pick(
            lambda: Sum(self.of(k, depth), (k, self.time(), self.time())),
            lambda: Product(self.of(k, depth), (k, self.time(), self.time())),
            lambda: Sum(self.ratio() ** k * self.bounded(k), (k, self.time(), oo)),
            lambda: MatrixPower(self.pick(matrix, chain), self.time())(s, self.state()),
            lambda: E[self.policy()](self.on_path()),
            lambda: Grad(self.smooth(), theta(i)),
            lambda: self.random.choice((Max, Min))(self.real(depth), self.real(depth)),
            lambda: RelativeEntropy(self.nonnegative(depth), self.positive(depth)),
            self.quantity,
        )

    def quantity(self):
        policy = self.policy()
        return self.pick(
            lambda: rl.V[policy](self.state()),
            lambda: rl.Q[policy](s, self.action()),
            lambda: rl.A[policy](s, a),
            lambda: rl.J[policy],
            lambda: rl.rho[policy](s),
            lambda: rl.TV(policy(a | s), b(a | s1), a),
            lambda: rl.T_star(v, s),
            lambda: rl.G(self.time()),
        )

    def positive(self, depth=1):
        if self.slips():
            return self.pick(lambda: self.real(depth), lambda: self.nonnegative(depth))
        if depth <= 0:
            return self.pick(delta, delta, 1 - gamma, lift(2), n, Size(States))
        return self.pick(
            lambda: self.positive(0),
            lambda: exp(self.real(depth - 1)),
            lambda: self.nonnegative(depth - 1) + self.positive(depth - 1),
            lambda: self.positive(depth - 1) * self.positive(depth - 1),
            lambda: self.positive(depth - 1) ** self.leaf(),
        )

    def nonnegative(self, depth=1):
        if self.slips():
            return self.real(depth)
        if depth <= 0:
            return self.pick(gamma, mu(s), weight(s), pi(a | s), delta)
        return self.pick(
            lambda: self.nonnegative(0),
            lambda: abs(self.real(depth - 1)),
            lambda: self.real(depth - 1) ** 2,
            lambda: sqrt(self.nonnegative(depth - 1)),
            lambda: Indicator(self.statement(depth - 1)),
        )

    def ratio(self):
        """A number strictly between −1 and 1."""
        if self.slips():
            return self.pick(x, delta, mu(s), 1 - gamma, lift(1), lift(-1), 2 * gamma)
        return self.pick(gamma, gamma, -gamma, gamma**2, gamma * mu(s), lift(Rational(1, 2)))

    def bounded(self, time):
        """A bounded sequence."""
        if self.slips():
            return self.pick(sequence(time), x**time, 2**time)
        return self.pick(v(state(time)), rl.reward(time), gamma**time, Indicator(time < n), x)

    def chance(self, index):
        """A distribution over the index."""
        if self.slips():
            return self.pick(self.entry(index), self.nonnegative(0), chain(s, s1))
        if index.sort == Actions:
            return self.pick(pi(index | s), b(index | s), lift(1) / Size(Actions))
        return self.pick(mu(index), chain(OTHER[index], index), P(index | OTHER[index], a))

    def of(self, index, depth=1):
        """A number that depends on the index."""
        term = self.real(depth)
        if variable_of(index) in term.free:
            return term
        entry = self.entry(index)
        return self.pick(entry, entry, entry * term, entry + term)

    def without(self, index, term=None):
        """The term, or a new one, changed so that it does not depend on the index."""
        term = self.real() if term is None else term
        return term if self.slips() else term.where({index: OTHER[index]})

    def on_path(self, time=None):
        """A number that depends on a path's steps from this time on."""
        now = self.pick(lift(0), lift(1), t) if time is None else time
        if self.slips():
            now = now - 1
        return self.pick(
            v(state(now)),
            R(state(now), action(now)),
            rl.reward(now),
            v(state(now)) * u(state(now + 1)),
            Indicator(Eq(state(now + 1), s1)),
            abs(v(state(now + 1)) - x),
            rl.G(now),
        )

    def smooth(self, depth=1):
        """A smooth function of θ."""
        if self.slips():
            return self.pick(abs(theta(i)), sqrt(theta(j) ** 2), Max(theta(j), j), 1 / theta(j))
        if depth <= 0:
            return self.pick(theta(i), theta(j), Sum(theta(i) ** 2, i), pi_theta(a | s), x)
        first, second = self.smooth(depth - 1), self.smooth(depth - 1)
        return self.pick(first, first, first * second, first + second, exp(first), first**3)

    def comparison(self, depth=0):
        op = self.pick("eq", "ne", "le", "lt", "ge", "gt")
        return Term(op, (self.real(depth), self.real(depth)))

    def statement(self, depth=1):
        """A statement, which may be true or false."""
        if depth <= 0:
            return self.pick(
                *[self.comparison] * 3,
                lambda: self.random.choice((Eq, Ne))(s1, self.state()),
                lambda: t <= self.time(),
            )

        def part():
            return self.statement(depth - 1)

        return self.pick(
            lambda: self.comparison(depth),
            part,
            lambda: ~part(),
            lambda: self.random.choice((And, Or, Implies))(part(), part()),
            lambda: self.random.choice((ForAll, Exists))(self.index(), part()),
        )
