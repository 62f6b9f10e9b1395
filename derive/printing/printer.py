"""The one traversal that turns a term into boxes: an operator a method."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..signature import RELATIONS
from ..sorts import Variable
from ..terms import Definition, Term, head_of, in_order, subterms, unfold, var
from . import applications, families, statements
from .boxes import BREAK, Box, Row, Script, Styled, Words, joined, row
from .depth import deeply
from .glyphs import ARGMAX, EXPECTATION, GIVEN, ONE, PROBABILITY, SYMBOLS, THIN, fenced
from .names import Key, choose, key
from .plain import plain
from .precedence import (
    Level,
    Printed,
    added,
    divided,
    multiplied,
    negative,
    number,
    prefixed,
    raised,
)

_COMMA, _EQUALS, _DRAWN = SYMBOLS[","], SYMBOLS["="], SYMBOLS["∼"]


class Printer:
    """Prints terms that belong together, such as a claim's, with one name for each variable."""

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self.names: dict[Variable, Box] = {}
        self.definitions: dict[str, list[Definition]] = {}
        self._reserved: set[tuple[str, int]] = set()
        self._in_sight: list[Key] = []
        self._meet(list(terms))

    def _meet(self, terms: Sequence[Term]) -> None:
        for node in dict.fromkeys(node for term in terms for node in subterms(term)):
            if node.op == "defined" and node.data.latex:
                alike = self.definitions.setdefault(applications.outline(node.data), [])
                if node.data not in alike:
                    alike.append(node.data)
                    self._reserved.add(applications.head(node.data))
        free = frozenset().union(*(term.free for term in terms))
        for variable in sorted(in_order(free - self.names.keys()), key=_claim_to_name):
            taken = [key(*pair) for pair in self.names.items()]
            self.names[variable] = choose(variable, [*taken, *self._defined_like(variable)])

    def _defined_like(self, variable: Variable) -> list[Key]:
        arity = len(getattr(variable.sort, "domain", ()))
        return [(name, False) for name, count in self._reserved if count == arity]

    @deeply()
    def box(self, term: Term) -> Box:
        """A whole term or statement."""
        self.start(term)
        return statements.sentence(self, term)

    @deeply()
    def side(self, term: Term) -> Box:
        """One side of a relation."""
        self.start(term)
        return self.print(term).at(Level.SUM)

    def hypotheses(self, terms: Sequence[Term]) -> list[Box]:
        """One phrase for each hypothesis, or for each run of them that has a name."""
        return statements.hypotheses(self, terms)

    def start(self, *terms: Term) -> None:
        """Begin a formula: its bound indices will avoid the names of these terms' variables."""
        self._meet(terms)
        self._in_sight = [key(v, self.names[v]) for term in terms for v in term.free]

    @contextmanager
    def binding(self, variables: Sequence[Variable], within: Term | None = None) -> Iterator[Box]:
        """Name bound variables. Given `within`, they may shadow what that term does not use."""
        names, in_sight = self.names, self._in_sight
        self.names, self._in_sight = dict(names), list(in_sight)
        taken = [key(v, names[v]) for v in within.free] if within is not None else list(in_sight)
        for variable in variables:
            name = choose(variable, [*taken, *self._defined_like(variable)], bound=True)
            self.names[variable] = name
            taken.append(key(variable, name))
            self._in_sight.append(taken[-1])
        try:
            yield joined((self.names[v] for v in variables), _COMMA)
        finally:
            self.names, self._in_sight = names, in_sight

    def sees(self, name: Key) -> bool:
        return name in self._in_sight

    def print(self, term: Term) -> Printed:
        if term.op in statements.OPERATORS or term.op in RELATIONS:
            return statements.statement(self, term)
        method: Callable[[Term], Printed] = getattr(self, "_" + term.op)
        return method(term)

    def argument(self, term: Term) -> Box:
        """A term between commas or brackets."""
        return self.print(term).at(Level.SUM)

    def _num(self, term: Term) -> Printed:
        return number(term.data)

    def _var(self, term: Term) -> Printed:
        return applications.variable(self, term)

    def _defined(self, term: Term) -> Printed:
        return applications.defined(self, term) if term.data.latex else self.print(unfold(term))

    def _lam(self, term: Term) -> Printed:
        return families.family(self, term)

    def _foreign(self, term: Term) -> Printed:
        return Printed(fenced(Words(term.data), "⟨⟩"))

    def _size(self, term: Term) -> Printed:
        name = term.data.name
        capital = len(name) == 1 and "A" <= name <= "Z"
        return Printed(fenced(Styled("mathcal", SYMBOLS[name]) if capital else Words(name), "||"))

    def _add(self, term: Term) -> Printed:
        rest = []
        while term.op in ("add", "sub"):  # A loop, since a long sum nests deeply to the left.
            rest.append(("+" if term.op == "add" else "-", term.args[1]))
            term = term.args[0]
        total = self.print(term)
        for sign, part in reversed(rest):
            total = added(total, sign, self.print(part))
        return total

    _sub = _add

    def _neg(self, term: Term) -> Printed:
        return negative(self.print(term.args[0]))

    def _mul(self, term: Term) -> Printed:
        x, y = term.args
        if x.op == "num" and x.data == -1:
            return negative(self.print(y))
        return multiplied(self.print(x), self.print(y))

    def _div(self, term: Term) -> Printed:
        return divided(*map(self.print, term.args))

    def _pow(self, term: Term) -> Printed:
        return raised(self.print(term.args[0]), self.argument(term.args[1]))

    def _abs(self, term: Term) -> Printed:
        inner = self.argument(term.args[0])
        nested = any(node.op in ("abs", "size") for node in subterms(term.args[0]))
        return Printed(fenced(row(THIN, inner, THIN) if nested else inner, "||"))

    def _sqrt(self, term: Term) -> Printed:
        return Printed(Styled("sqrt", self.argument(term.args[0])), Level.POWER)

    def _exp(self, term: Term) -> Printed:
        return Printed(row(SYMBOLS[r"\exp"], fenced(self.argument(term.args[0]))), Level.POWER)

    def _log(self, term: Term) -> Printed:
        x = self.print(term.args[0])
        if x.level in (Level.ATOM, Level.FRACTION):
            return prefixed(SYMBOLS[r"\log"], x, Level.FRACTION)
        return Printed(row(SYMBOLS[r"\log"], fenced(x.box)), Level.POWER)

    def _relative_entropy(self, term: Term) -> Printed:
        x, y = term.args
        return self.print(x * Term("log", (x / y,)))

    def _indicator(self, term: Term) -> Printed:
        return Printed(row(ONE, fenced(self.print(term.args[0]).box, "[]")))

    def _over(self, operator: Box, family: Term) -> Printed:
        with self.binding(family.data) as indices:
            return prefixed(Script(operator, indices), self._operand(family), Level.PRODUCT)

    def _operand(self, family: Term) -> Printed:
        body = self.print(family.args[0])
        return body if body.level >= Level.PRODUCT else Printed(fenced(body.box, "[]"))

    def _sum(self, term: Term) -> Printed:
        return self._over(SYMBOLS[r"\sum"], term.args[0])

    def _max(self, term: Term) -> Printed:
        return self._over(SYMBOLS["\\" + term.op], term.args[0])

    _min = _max

    def _argmax(self, term: Term) -> Printed:
        return self._over(ARGMAX, term.args[0])

    def _series(self, term: Term) -> Printed:
        family, first, *last = term.args
        low, high = self.argument(first), self.argument(last[0]) if last else SYMBOLS["∞"]
        sign = SYMBOLS[r"\prod" if term.op == "product" else r"\sum"]
        with self.binding(family.data) as index:
            operator = Script(sign, row(index, _EQUALS, low), high)
            return prefixed(operator, self._operand(family), Level.PRODUCT)

    _partial_sum = _product = _series

    def _mean(self, term: Term, draws: tuple[Box, ...] = ()) -> Printed:
        weights, family = term.args
        law = self.print(weights).at(Level.PRODUCT)
        with self.binding(family.data) as indices:
            drawn = indices if len(family.data) == 1 else fenced(indices)
            draws, body = (*draws, row(drawn, _DRAWN, law)), family.args[0]
            if body.op == "mean":
                return self._mean(body, draws)
            sign = Script(EXPECTATION, joined(draws, _COMMA, THIN))
            return Printed(row(sign, fenced(self.argument(body), "[]")))

    def _sup(self, term: Term) -> Printed:
        condition, family = term.args
        sign = SYMBOLS["\\" + term.op]
        if condition.args[0].op == "and" and not condition.args[0].args:
            return self._over(sign, family)
        with self.binding(family.data) as over:
            such = self.print(condition(*map(var, family.data))).at(Level.CONNECTIVE)
            inside = row(self.argument(family.args[0]), SYMBOLS[":"], BREAK, such)
            return Printed(row(Script(sign, over), fenced(inside, "{}")), Level.POWER)

    _inf = _sup

    def _inverse(self, term: Term) -> Printed:
        indices = joined(map(self.argument, term.args[-2:]), _COMMA)
        return Printed(Script(fenced(families.matrix(self, term).box, "[]"), indices))

    _pinv = _matrix_power = _inverse

    def _derivative(self, term: Term) -> Printed:
        return self.derivative(term.args[0], term.args[1], term.args[2:])

    def derivative(self, function: Term, point: Term, entry: Sequence[Term]) -> Printed:
        """One entry of a gradient; with no entry, all of it."""
        at = head_of(point)
        indices = [self.argument(index) for index in entry]
        if at is not None and at not in function.free.union(*(index.free for index in entry)):
            return self._gradient(at, indices, function(point))
        value = self.argument(point)
        with self.binding(function.data) as name:
            inner = self._gradient(function.data[0], indices, function.args[0])
            return Printed(Script(fenced(inner.box, "[]"), row(name, _EQUALS, value)))

    def _gradient(self, by: Variable, indices: list[Box], body: Term) -> Printed:
        sign = Script(SYMBOLS["∇"], applications.entry(by, self.names[by], indices))
        return prefixed(sign, self.print(body), Level.PREFIX)

    def _expect(self, term: Term) -> Printed:
        family, policy, transition, time, start, *action = term.args
        law = [self.argument(policy)]
        if not applications.prints_as(self, transition, "P"):
            law.append(self.argument(transition))
        now, values = self.argument(time), [self.argument(x) for x in (start, *action)]
        usual = plain(now) == "0" and not action and applications.prints_as(self, start, "μ")
        signs = (_DRAWN if start.op == "lam" else _EQUALS, _EQUALS)
        with self.binding(family.data, within=term):
            given = [
                row(applications.entry(path, self.names[path], [now]), sign, value)
                for path, sign, value in zip(family.data, signs, values, strict=False)
            ]
            body = family.args[0]
            event = body.op == "indicator"
            inside = self.print(body.args[0]).box if event else self.argument(body)
        if not (usual and start.op == "lam"):
            inside = Row((inside, BREAK, GIVEN, joined(given, _COMMA, BREAK)))
        sign = Script(PROBABILITY if event else EXPECTATION, joined(law, _COMMA))
        return Printed(row(sign, fenced(inside, "()" if event else "[]")))


def _claim_to_name(variable: Variable) -> tuple[int, bool]:
    """Of two variables with one letter, the original keeps it, then the one named after it."""
    return variable.tag, variable.latex.lstrip("\\") != variable.name
