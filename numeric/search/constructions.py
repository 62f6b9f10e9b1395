"""Variables that are built from plainer ones, so that their hypotheses hold by construction.

A variable that a hypothesis defines stands for its definition. A function of numbers, such as a
policy of θ, stands for a polynomial or a ratio of polynomials with unknown coefficients.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import cache, reduce
from typing import NamedTuple

from derive.notation import Sum
from derive.sorts import (
    PROP,
    REAL,
    TIME,
    Function,
    IndexSet,
    Sort,
    Variable,
    domain_of,
    fits,
    is_index,
    value_sort,
)
from derive.terms import Term, head_of, lam, lift, subterms, var
from numeric.evaluate import Unsupported
from numeric.evaluate.recurrences import Recurrence

from .domains import Domain, End, Fact

ANY = Domain()
_ZERO = End(Fraction(0), False)
_NONNEGATIVE = Domain(_ZERO)
_POSITIVE = Domain(End(Fraction(0), True))
_SIGNED_UNIT = Domain(End(Fraction(-1), False), End(Fraction(1), False))


class Construction(NamedTuple):
    """What a variable stands for, the new tables that this needs, and how to read them.

    The hypothesis that it came from holds wherever the facts in `needs` do.
    """

    meaning: Term | Recurrence
    parts: dict[Variable, Domain]
    note: str = ""
    needs: tuple[Fact, ...] = ()

    @property
    def free(self) -> frozenset[Variable]:
        return self.meaning.free if isinstance(self.meaning, Term) else self.meaning.rule.free


def is_table(variable: Variable) -> bool:
    return all(map(is_index, domain_of(variable.sort)))


def _part(owner: Variable, name: str, domain: tuple[Sort, ...], value: Sort = REAL) -> Variable:
    return Variable(f"{owner}.{name}", Function(domain, value) if domain else value, tag=-1)


def _entry(variable: Variable, indices: tuple[Variable, ...], *more: Term) -> Term:
    return Term("var", (*map(var, indices), *more), variable)


def definitions(fact: Fact) -> list[tuple[Variable, Construction]]:
    """Each way to read a fact as the definition of one of its variables."""
    fact = _unguarded(fact)
    found = (_definition(fact, *reading) for reading in fact.readings())
    return [each for each in found if each is not None]


def _unguarded(fact: Fact) -> Fact:
    """A fact about every t ≥ 1 as one about t + 1 for every t, and likewise for later starts."""
    if fact.body.op == "implies":
        guard, body = fact.body.args
        for relation, left, right in Fact((), guard).readings():
            time, is_start = head_of(left), right.op == "num" and right.sort == TIME
            if relation in ("ge", "gt") and time in fact.bound and left.sort == TIME and is_start:
                first = max(0, right.data + (relation == "gt"))
                return Fact(fact.bound, body.where({left: left + first}) if first else body)
    return fact


def _definition(
    fact: Fact, relation: str, left: Term, right: Term
) -> tuple[Variable, Construction] | None:
    centre = None
    if left.op == "abs" and relation == "le":
        inside = left.args[0]
        left, centre = inside.args if inside.op == "sub" else (inside, lift(0))
    if left.op != "var" or not fits(right.sort, left.sort):
        return None
    variable, first = left.data, left.args[:1]
    time, order = _shifted(first[0]) if first and first[0].sort == TIME else (None, 0)
    entry = Term("var", (var(time), *left.args[1:]), variable) if time and order else left
    places = fact.places(entry)
    if places is None or set(places) != set(fact.bound) or order < 0:
        return None
    parts: dict[Variable, Domain] = {}
    needs: tuple[Fact, ...] = (Fact(fact.bound, right >= 0),) if left.sort == TIME else ()
    if relation != "eq":  # Rejection finds tables that meet an inequality, but not sequences.
        sorts = domain_of(variable.sort)
        if (
            relation not in ("le", "ge")
            or left.sort != REAL
            or TIME not in sorts
            or not is_table(variable)
        ):
            return None
        slack = _part(variable, "slack", sorts)
        parts[slack] = _NONNEGATIVE if centre is None else _SIGNED_UNIT
        room = _entry(slack, places)
        if centre is not None:
            right, needs = centre + right * room, (Fact(fact.bound, right >= 0),)
        else:
            right = right + room if relation == "ge" else right - room
    rule = lam(places, right)
    if not order:
        return None if variable in rule.free else (variable, Construction(rule, parts, needs=needs))
    uses = (node.args[0] for node in subterms(right) if node.op == "var" and node.data == variable)
    earlier = all(when == time and 0 <= shift < order for when, shift in map(_shifted, uses))
    if not earlier or not is_table(variable) or left.sort in (TIME, PROP):
        return None
    start = _part(variable, "start", domain_of(variable.sort), left.sort)
    meaning = Recurrence(variable, rule, order, var(start))
    return variable, Construction(meaning, {**parts, start: ANY}, needs=needs)


def has_value(variable: Variable) -> list[Fact]:
    """That a table is defined and finite; for a sequence, that its first entries are."""
    if not is_table(variable):
        return []
    indices = tuple(Variable(f"i{n}", s, tag=-1) for n, s in enumerate(domain_of(variable.sort)))
    finite = tuple(v for v in indices if v.sort != TIME)
    entries = {
        Term("var", tuple(var(v) if v in finite else lift(time) for v in indices), variable): None
        for time in range(3)
    }
    return [Fact(finite, x * 0 <= 0 if fits(x.sort, REAL) else Term("eq", (x, x))) for x in entries]


def _shifted(time: Term) -> tuple[Variable | None, int]:
    """A time as a variable plus a constant."""
    if time.op in ("add", "sub"):
        sign = 1 if time.op == "add" else -1
        moving, shift = time.args[::-1] if time.args[0].op == "num" and sign > 0 else time.args
        if shift.op == "num":
            variable, before = _shifted(moving)
            return variable, before + sign * int(shift.data)
    return head_of(time), 0


def _feature(
    owner: Variable, name: str, arguments: tuple[Variable, ...], parts: dict[Variable, Domain]
) -> Term:
    """A linear function of the arguments that are no indices, with new coefficients."""
    indices = tuple(v for v in arguments if is_index(v.sort))
    others, terms = [v for v in arguments if v not in indices], []
    for n, argument in enumerate(others):
        if not is_table(argument) or value_sort(argument.sort) == PROP:
            raise Unsupported(f"{owner} takes {argument.sort}, and no such function can be drawn")
        own = tuple(Variable(f"i{m}", s, tag=-1) for m, s in enumerate(domain_of(argument.sort)))
        entry, places = _entry(argument, own), (*indices, *own)
        picked = (entry,) if isinstance(entry.sort, IndexSet) else ()
        sorts = tuple(each.sort for each in (*places, *picked))
        weights = _part(owner, name + str(n + 1) * (len(others) > 1), sorts)
        parts[weights] = ANY
        term = _entry(weights, places, *picked) if picked else _entry(weights, places) * entry
        terms.append(Sum(term, *((var(v), 0, 2) if v.sort == TIME else var(v) for v in own)))
    return reduce(lambda x, y: x + y, terms)


@cache
def function(variable: Variable, domain: Domain) -> Construction:
    """A smooth function within a domain. It is rational, so it can be evaluated exactly."""
    sorts, value = domain_of(variable.sort), value_sort(variable.sort)
    if value not in (REAL, PROP):
        raise Unsupported(f"{variable} maps numbers to {value}, and no such function can be drawn")
    arguments = tuple(Variable(f"x{n}", sort, tag=-1) for n, sort in enumerate(sorts))
    indices = tuple(v for v in arguments if is_index(v.sort))
    base = _part(variable, "c", tuple(v.sort for v in indices))
    parts = {base: ANY}
    c, z = _entry(base, indices), _feature(variable, "u", arguments, parts)
    low, high, grows = domain.low, domain.high, c * (1 + z + z * z / 2)
    formula = "c(1 + z + z²/2)"
    if value == PROP:
        body, note = c + z >= 0, "true where c + z ≥ 0"
    elif domain.summed:
        if (low and low.value > 0) or (
            high and (high.value, not high.is_open) < (Fraction(1), True)
        ):
            raise Unsupported(f"no function within the bounds on {variable} can be drawn")
        parts[base] = replace(
            _POSITIVE if low and low.is_open else _NONNEGATIVE, summed=domain.summed
        )
        body = grows / Sum(grows, *map(var, arguments[-domain.summed :]))
        note = f"proportional to {formula}"
    elif low and high:
        parts[base] = _POSITIVE
        if low.value >= high.value:
            raise Unsupported(f"no function within the bounds on {variable} can be drawn")
        body = lift(low.value) + lift(high.value - low.value) * grows / (1 + grows)
        note = f"{low.value} + {high.value - low.value}·w/(1 + w), where w = {formula}"
    elif end := low or high:
        parts[base] = _POSITIVE if end.is_open else _NONNEGATIVE
        body = lift(end.value) + grows if low else lift(end.value) - grows
        note = f"{end.value} {'+' if low else '−'} {formula}".removeprefix("0 + ")
    else:
        y = _feature(variable, "v", arguments, parts)
        body, note = c + z + y * z + y * y * y, "c + z + yz + y³"
    linear = "z = u·θ and y = v·θ" if "y" in note else "z = u·θ"
    return Construction(lam(arguments, body), parts, f"it is {note}, with {linear}")
