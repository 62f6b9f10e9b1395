"""Name the families that have no name, so that V^{(s, a) ↦ …} prints as V^π̃, where π̃(a|s) := …"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from ..notation import is_running_index
from ..sorts import PROP, REAL, Variable, domain_of, is_index, value_sort
from ..standing import SMOOTH, named_indices
from ..terms import Term, alpha, fresh_copies, head_of, lam, subterms, var
from . import applications
from .boxes import BREAK, Box, items_of, row
from .glyphs import ASSIGN, SYMBOLS
from .names import key, own_name
from .printer import Printer

_MATRIX = Variable("M", REAL, "M")
# The letter for each argument of an operator that is a family passed whole.
_PLACES = {
    "expect": {
        1: Variable("pi", REAL, r"\pi", "distribution"),
        2: Variable("P", REAL, "P", "distribution"),
        4: Variable("mu", REAL, r"\mu"),
    },
    "mean": {0: Variable("nu", REAL, r"\nu", "distribution")},
    **{op: {0: _MATRIX} for op in ("inverse", "pinv", "matrix_power")},
}


class Abbreviations:
    """Shortens the terms of one claim. A family keeps its name wherever it comes again.

    A name takes the outer indices that its family uses as arguments, so π̃_k and π̃_{k+1} are one
    name. A family that uses any other bound variable stays as it is.
    """

    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.meanings: dict[Variable, Term] = {}
        self._names: dict[Term, Variable] = {}
        self._short: dict[tuple[Term, frozenset[Variable]], Term] = {}
        self._explained = 0

    def shorten(self, term: Term) -> Term:
        self.printer.start(term)
        return self._shorten(term, frozenset())

    def explanations(self) -> Iterator[Box]:
        """The definition of each name that was made since the last call."""
        for name, meaning in list(self.meanings.items())[self._explained :]:
            self._explained += 1
            indices = list(map(var, fresh_copies(named_indices(meaning), meaning.free)))
            left, right = var(name)(*indices), meaning(*indices)
            self.printer.start(left, right)
            yield row(self.printer.argument(left), BREAK, ASSIGN, self.printer.argument(right))

    def _shorten(self, term: Term, bound: frozenset[Variable]) -> Term:
        if head_of(term) is not None:
            return term
        seen = term, bound & term.free
        if term.args and seen not in self._short:
            self._short[seen] = self._rebuilt(*seen)
        return self._short.get(seen, term)

    def _rebuilt(self, term: Term, bound: frozenset[Variable]) -> Term:
        inside = bound.union(term.data) if term.op == "lam" else bound
        args = [self._shorten(arg, inside) for arg in term.args]
        for place, letter in _places(term).items():
            family = args[place]
            outer = bound & family.free
            if all(is_index(v.sort) for v in outer) and self._is_nameless(family):
                args[place] = self._named(family, letter, outer)
        return Term(term.op, tuple(args), term.data)

    def _is_nameless(self, family: Term) -> bool:
        if family.op != "lam" or not all(map(is_index, domain_of(family.sort))):
            return False
        if applications.variable_behind(family) is not None:
            return False
        numeric = value_sort(family.sort) != PROP
        return numeric and SYMBOLS["↦"] in items_of(Printer([family]).print(family).box)

    def _named(self, family: Term, letter: Variable, outer: frozenset[Variable]) -> Term:
        varying = outer.union(filter(is_running_index, family.free))
        arguments = list(dict.fromkeys(_indices_in(family, varying, frozenset())))
        taken = {node.data for node in subterms(family) if node.op == "var"}
        holes = fresh_copies((Variable("_", x.sort) for x in arguments), taken)
        body = _replaced(family.args[0], dict(zip(arguments, map(var, holes), strict=True)))
        meaning = lam((*holes, *family.data), body)
        if alpha(meaning) not in self._names:
            name = self._names[alpha(meaning)] = self._new_name(letter, meaning)
            self.meanings[name] = meaning
        name = self._names[alpha(meaning)]
        indices = fresh_copies(family.data, family.free)
        return lam(indices, var(name)(*arguments, *map(var, indices)))

    def _new_name(self, letter: Variable, meaning: Term) -> Variable:
        base, kind = letter.latex or letter.name, letter.kind.removeprefix(SMOOTH)
        accented = [rf"\{accent}{{{base}}}" for accent in ("tilde", "check")]
        taken = {key(*pair)[0] for pair in self.printer.names.items()}
        for n in count():
            latex = accented[n] if n < len(accented) else f"{accented[0]}^{{({n})}}"
            name = Variable(f"{letter.name} {len(self.meanings)}", meaning.sort, latex, kind)
            if key(name, own_name(latex))[0] not in taken:
                break
        self.printer.start(var(name))
        return name


def _places(term: Term) -> dict[int, Variable]:
    if term.op == "defined":
        shown = term.data.latex and "#" + applications.RUNNING not in term.data.latex
        return dict(enumerate(term.data.parameters)) if shown else {}
    if term.op == "var" and term.data.kind.startswith(SMOOTH):
        return {0: Variable("theta", REAL, r"\theta")}
    return _PLACES.get(term.op, {})


def _indices_in(term: Term, varying: frozenset[Variable], own: frozenset[Variable]) -> list[Term]:
    """The largest indices that use a varying variable, and none that the family binds itself."""
    if is_index(term.sort) and term.free & varying and term.free.isdisjoint(own):
        return [term]
    inside = own.union(term.data) if term.op == "lam" else own
    return [found for arg in term.args for found in _indices_in(arg, varying, inside)]


def _replaced(term: Term, values: dict[Term, Term]) -> Term:
    if term in values or not term.args:
        return values.get(term, term)
    if term.op == "lam":
        values = {old: new for old, new in values.items() if old.free.isdisjoint(term.data)}
    return Term(term.op, tuple(_replaced(arg, values) for arg in term.args), term.data)
