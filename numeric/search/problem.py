"""A claim, read for the search: its unknown tables, and what they must meet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from derive.claim import Claim, Witness
from derive.notation import is_running_index
from derive.sorts import TIME, IndexSet, Variable, domain_of, sets_in
from derive.terms import Term, forall, fresh_copies, in_order, lift, subterms, var, variable_of
from numeric.evaluate.axes import CLOCK, Time
from numeric.evaluate.compiler import Compiler
from numeric.evaluate.families import Scope

from .constructions import ANY, Construction, definitions, function, has_value, is_table
from .domains import Domain, Fact, facts, restriction


class Problem:
    """A case gives a table to each variable in `tables`, and a number to each of `times`.

    The other `variables` are `built` from those. Each hypothesis went into a domain or a
    construction, or is one of the `conditions`. The statement holds for all of `indices`.
    """

    def __init__(self, claim: Claim) -> None:
        known = [fact for hypothesis in claim.hypotheses for fact in facts(hypothesis)]
        assumed = frozenset().union(*(hypothesis.free for hypothesis in claim.hypotheses))
        self.statement, guards = _opened(claim.statement, assumed)
        known += guards
        assumed = assumed.union(*(guard.term.free for guard in guards))
        self.indices = [
            v
            for v in in_order(self.statement.free - assumed)
            if isinstance(v.sort, IndexSet) and is_running_index(v)
        ]
        self.variables = in_order((self.statement.free | assumed).difference(self.indices))
        self.built: dict[Variable, Construction] = {}
        self.conditions: list[Fact] = []
        domains = self._read(known)
        self.times = {v: domain for v, domain in domains.items() if v.sort == TIME}
        self.tables = {v: domain for v, domain in domains.items() if v.sort != TIME}
        terms = [self.statement, *(fact.body for fact in known)]
        nodes = {node for term in terms for node in subterms(term)}
        sets = {s for sort in {node.sort for node in nodes} for s in sets_in(sort)}
        sets.update(node.data for node in nodes if node.op == "size")
        sets.update(s for v in self.variables for s in sets_in(v.sort))
        self.sets = sorted(each.name for each in sets)
        self.has_sequences = any(TIME in domain_of(v.sort) for v in self.tables)
        read = (v for fact in self.conditions for v in fact.term.free if v in self.tables)
        self.constrains_sequences = any(TIME in domain_of(v.sort) for v in read)
        self.counted = sorted({node.data.name for node in nodes if node.op == "size"})
        self.numbers: list[Fraction] = sorted({n.data for n in nodes if n.op == "num"} - {0, 1, 2})
        self.premises = list(dict.fromkeys(_premises(self.statement)))
        self._witnesses = [
            (variable_of(key), lift(value))
            for hint in claim.by
            if isinstance(hint, Witness)
            for key, value in hint.values.items()
            if lift(value).free <= {*self.variables}
        ]
        self._compilers: dict[Any, Compiler] = {}
        self.programs: dict[Any, Any] = {}

    def _read(self, known: list[Fact]) -> dict[Variable, Domain]:
        domains = dict.fromkeys(self.variables, ANY)
        simple: list[tuple[Variable, Fact]] = []
        others = []
        for fact in known:
            if found := restriction(fact, domains):
                domains[found[0]] = found[1]
                simple.append((found[0], fact))
            elif not _is_smoothness(fact):
                others.append(fact)
        for fact in others:
            options = [pair for pair in definitions(fact) if self._can_build(*pair)]
            if options:
                variable, construction = min(options, key=lambda pair: domains[pair[0]] != ANY)
                self.built[variable] = construction
                self.conditions.extend([*construction.needs, *has_value(variable)])
            else:
                self.conditions.append(fact)
        self.conditions.extend(fact for variable, fact in simple if variable in self.built)
        self.conditions.extend(
            fact for fact in known if _is_smoothness(fact) and fact.body.free & self.built.keys()
        )
        for variable in self.variables:
            if variable not in self.built and not is_table(variable):
                self.built[variable] = function(variable, domains[variable])
        parts = {v: domain for each in self.built.values() for v, domain in each.parts.items()}
        return {**{v: domain for v, domain in domains.items() if v not in self.built}, **parts}

    def _can_build(self, variable: Variable, construction: Construction) -> bool:
        """Only a recurrence may lead back to its own variable."""
        if variable in self.built or not isinstance(construction.meaning, Term):
            return variable not in self.built
        reached, pending = set(), list(construction.free)
        while pending:
            if (other := pending.pop()) not in reached:
                reached.add(other)
                pending.extend(self.built[other].free if other in self.built else ())
        return variable not in reached

    def at(self, times: Iterable[int]) -> tuple[Compiler, Scope]:
        """A compiler and a scope for these times. What no time affects is compiled only once."""
        values = dict(zip(self.times, map(Time, times), strict=True))
        hidden = {v: x for v, x in values.items() if any(v in c.free for c in self.built.values())}
        key = tuple(hidden.values())
        if key not in self._compilers:
            meanings = {v: construction.meaning for v, construction in self.built.items()}
            free = [v for v in self.variables if v not in self.built]
            self._compilers[key] = Compiler({**meanings, **hidden}, self._witnesses, free)
        return self._compilers[key], Scope(values)

    def axes_of(self, variable: Variable) -> list[str]:
        return [CLOCK if sort == TIME else str(sort) for sort in domain_of(variable.sort)]


def _is_smoothness(fact: Fact) -> bool:
    """Whether a fact only says that an unknown function is smooth, as all that are drawn are."""
    if fact.body.op != "smooth":
        return False
    family = fact.body.args[0]
    return Fact((*fact.bound, *family.data), family).places(family.args[0]) is not None


def _opened(statement: Term, taken: frozenset[Variable]) -> tuple[Term, list[Fact]]:
    """The statement without its outer "for all", and the bounds on the variables set free."""
    guards: list[Fact] = []
    while statement.op == "forall":
        family = statement.args[0]
        taken |= family.free
        freed = fresh_copies(family.data, taken)
        taken = taken.union(freed)
        statement = family(*map(var, freed))
        if statement.op == "implies":
            parts = list(facts(statement.args[0]))
            if all(restriction(part, dict.fromkeys(freed, ANY)) for part in parts):
                guards += parts
                statement = statement.args[1]
    return statement, guards


def _premises(statement: Term) -> Iterator[Term]:
    """What a case must meet for a part of the statement to say anything."""
    if statement.op == "and":
        for part in statement.args:
            yield from _premises(part)
    elif statement.op == "implies":
        premise, conclusion = statement.args
        yield premise
        yield from (premise & inner for inner in _premises(conclusion))
    elif statement.op == "forall":
        family = statement.args[0]
        if all(isinstance(v.sort, IndexSet) for v in family.data):
            yield from (forall(family.data, inner) for inner in _premises(family.args[0]))
    elif statement.op == "ne":
        yield Term("eq", statement.args)
    elif statement.op == "not":
        yield statement.args[0]
