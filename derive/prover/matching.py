"""Finding one monomial inside another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..kernel.atoms import DELTAS, Atom, Index, form, inside, natural, sort_of, time

Binding = dict[Index, Index]


@dataclass(frozen=True)
class Pattern:
    """A product of atoms, summed over `summed`, whose `holes` may stand for any index."""

    atoms: tuple[Atom, ...]
    summed: tuple[Index, ...]
    holes: frozenset[Index]  # The summed variables are among them.


def occurrences(
    pattern: Pattern, summed: Sequence[Index], atoms: Sequence[Atom]
) -> Iterator[tuple[Binding, list[Index], list[Atom]]]:
    """Each way to write a sum of atoms as a sum of the pattern times a rest.

    Yields the values of the pattern's free holes, the variables still summed, and the rest.
    """
    for binding, rest in _placed(pattern.atoms, list(atoms), pattern.holes, {}):
        own = {binding.pop(v, None) for v in pattern.summed}
        if len(own) == len(pattern.summed) and own.issubset(summed):
            outside = [*binding.values(), *rest]
            if not own or all(x not in own and own.isdisjoint(inside(x)) for x in outside):
                yield binding, [v for v in summed if v not in own], rest


def _placed(
    wanted: tuple[Atom, ...], atoms: list[Atom], holes: frozenset[Index], binding: Binding
) -> Iterator[tuple[Binding, list[Atom]]]:
    if not wanted:
        yield dict(binding), atoms
        return
    number, args = wanted[0]
    for n, atom in enumerate(atoms):
        if atom[0] == number and atom not in atoms[:n]:
            for targets in (atom[1], atom[1][::-1]) if number in DELTAS else (atom[1],):
                extended = dict(binding)
                if all(_index(x, y, holes, extended) for x, y in zip(args, targets, strict=True)):
                    yield from _placed(wanted[1:], atoms[:n] + atoms[n + 1 :], holes, extended)


def _index(own: Index, other: Index, holes: frozenset[Index], binding: Binding) -> bool:
    if own in holes:
        fresh = own not in binding
        fitting = not fresh or (
            sort_of(own) == sort_of(other) and (other[0] or natural(*form((other, 1))))
        )
        return bool(fitting) and binding.setdefault(own, other) == other
    if own[0]:
        pairs = zip(own[1], other[1], strict=True) if own[0] == other[0] else None
        return pairs is not None and all(_index(x, y, holes, binding) for x, y in pairs)
    unknown = [(x, w) for x, w in own[2] if x in holes and x not in binding]
    known = ((binding.get(x, x), -w) for x, w in own[2] if (x, w) not in unknown)
    number, weights = form((other, 1), *known, constant=-own[1])
    if not unknown:
        return not number and not weights
    # Share out what is left: one time to each unknown, and the remainder to the last.
    for hole, _ in unknown[:-1]:
        if not weights:
            return False
        binding[hole] = min(weights)
        number, weights = form((time(number, weights), 1), (binding[hole], -1))
    binding[unknown[-1][0]] = time(number, weights)
    return all(w == 1 for _, w in unknown) and natural(number, weights)
