"""Symbols with no known meaning. Each is any function of its indices, so it can take part in a
proof, which then holds whatever it means, and never in a refutation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ... import symbols as usual
from ...sorts import REAL, Function
from ...symbols import Actions, Outcomes, Parameters, States
from ...terms import Term, lift, var
from ..errors import Unreadable
from ..syntax.tree import Group, Listing, Node, Number, Row, Symbol, is_named, symbols
from ..tables import table as data
from . import expressions, indices, policies, rules
from .arrays import Array, build
from .attempts import Doubt
from .letters import among, tags, word
from .scope import Scope
from .uses import Use

_GREEK = frozenset(data("spelling")["greek"].split())
_TABLES = {"v": (States,), "q": (States, Actions)}


def is_transposition(node: Node) -> bool:
    return node in (Symbol("T"), Symbol(r"\top"))


def has_vectors(scope: Scope) -> bool:
    """Whether the chain shows any sign of linear algebra."""
    for node in scope.setting.nodes:
        if (
            isinstance(node, Symbol | Group)
            and node.sups
            and not _is_scalar(node)
            and (is_transposition(node.sups[-1]) or word(node.sups[-1]) == "-1")
        ):
            return True
        if isinstance(node, Group) and node.opener in (r"\|", r"\langle"):
            return True
        if isinstance(node, Symbol) and node.name == r"\theta" and word(node)[-2:] in ("_i", "_j"):
            return True
    return bool(scope.attempt.fact("vectors"))


def _is_scalar(node: Symbol | Group) -> bool:
    return is_named(node, r"\gamma", r"\lambda", r"\sum", r"\prod")


def is_constant(symbol: Symbol) -> bool:
    return among(symbol, "constants") or symbol == Symbol("b")


def constant(symbol: Symbol, scope: Scope) -> Term:
    """A letter such as α or λ, which the document does not define."""
    letter = symbol.bare
    weight = any(
        (isinstance(node, Symbol) and node.bare == letter and node.sups)
        or (isinstance(node, Group) and word(node.inner) in (f"1-{letter}", rf"\gamma{letter}"))
        for node in scope.setting.nodes
    )
    if symbol == Symbol(r"\lambda") and (weight or scope.expanding or "G" in scope.setting.letters):
        return usual.lam
    kind = "real" if symbol.name in ("b", "c", "C", r"\delta") else "positive"
    kind = "positive" if symbol.name == r"\delta" and has_vectors(scope) else kind
    found = var(scope.attempt.variable(str(symbol), REAL, kind))
    if not scope.setting.notation.is_arbitrary(symbol, scope.setting):
        scope.attempt.constants[found] = symbol
    return found


def table(symbol: Symbol, scope: Scope, at: Sequence[Term], doubt: Doubt | None = None) -> Term:
    """An entry of a family that only the author knows."""
    name = str(symbol)
    named = any(indices.kinds(tag, scope) == ("parameter",) for tag in tags(symbol))
    whole_return = among(symbol, "returns") and [index.sort for index in at] == [Outcomes]
    free = symbol.name in ("b", "B") or whole_return or _is_gradient(symbol, at)
    baseline = free and doubt is None
    if not baseline and not scope.setting.notation.is_arbitrary(symbol, scope.setting):
        reason = f"the meaning of {name} is not known"
        scope.attempt.unknown[name] = doubt or Doubt(reason, f"{name} is arbitrary")
    sorts = tuple(index.sort for index in at)
    if named or not scope.attempt.fact(f"{name} is positive"):
        found = policies.smooth(symbol, sorts, scope)
    else:
        found = var(scope.attempt.variable(name, Function(sorts, REAL) if at else REAL, "positive"))
    return found(*at) if at else found


def _is_gradient(symbol: Symbol, at: Sequence[Term]) -> bool:
    """Whether this is an entry of the g in gᵀx, which can be any vector."""
    return symbol == Symbol("g") and [index.sort for index in at] == [Parameters]


def unknown(
    use: Use, scope: Scope, hidden: Sequence[Symbol] = (), doubt: Doubt | None = None
) -> Array:
    symbol, attempt = use.symbol, scope.attempt
    if (
        attempt.facts.get("first terms")
        and doubt is None
        and rules.is_member(symbol, scope)
        and (first := _first_member(use, scope)) is not None
    ):
        return first
    if symbol.name[0] == "\\" and symbol.name not in _GREEK and "{" not in symbol.name:
        raise Unreadable(
            f"{symbol.name} is not understood: if it is a macro, name its file with --macros"
        )
    if not (symbol.name[0] == "\\" or symbol.name[0].isalpha()) or symbol.name in (
        "O",
        "o",
        r"\mathcal{O}",
    ):
        raise Unreadable(f"{symbol.name} is not understood")
    at: list[Term | None] = []
    kept: list[Node] = []
    for node in (*tags(symbol), *use.arguments, *hidden):
        kinds = indices.kinds(node, scope)
        numbered = isinstance(node, Number) and not attempt.fact(f"{symbol.bare} is a sequence")
        path = "path" in kinds and attempt.facts.get("paths are outcomes")
        if "dot" in kinds:
            at.append(None)
        elif (indices.is_index(node, scope) and not numbered) or path:
            at.append(indices.index(node, scope, _kind(node, scope)))
            if "time" in kinds:
                attempt.learn(f"{symbol.bare} is a sequence")
                iterate = among(symbol, "values") and bool(use.arguments)
                _require_plain(use, iterate or (scope.origin is None and not scope.entries))
        else:
            kept.append(node)
            at += _inside(node, use, scope) if kinds != ("parameter",) else []
    name = replace(symbol.bare, subs=(_listed(kept),) if kept else ())
    varies = any(indices.kinds(node, scope) == ("parameter",) for node in kept)
    if not at and not varies and not is_constant(symbol) and symbol.name.lower() not in _TABLES:
        bound = {term.sort for term in scope.values()} & {States, Actions}
        _require_plain(use, not (scope.varying or bound or scope.origin is not None))
    given = [index for index in at if index is not None]
    if among(symbol, "curvatures") and not at and doubt is None and has_vectors(scope):
        attempt.note(f"{name} is symmetric and positive definite")
        sort = Function((Parameters, Parameters), REAL)
        return Array(var(attempt.variable(str(name), sort, "positive definite")), 1)
    sorts, columns = _shape(use, name, at, scope)

    def entry(*rest: Term) -> Term:
        return table(name, scope, [*given, *rest], doubt)

    return build(sorts, entry, *given, *scope.values(), columns=columns)


def _first_member(use: Use, scope: Scope) -> Array | None:
    """V_0, which a recurrence leaves free to be any table."""
    when = [indices.time(t, scope) for t in tags(use.symbol) if "time" in indices.kinds(t, scope)]
    sorts = _TABLES.get(use.symbol.name.lower())
    if when != [lift(0)] or sorts is None:
        return None
    whole = Array(var(scope.attempt.variable(f"{use.symbol.bare}_0", Function(sorts, REAL))))
    return expressions.entries(whole, use.arguments, scope)


def _kind(node: Node, scope: Scope) -> str | None:
    """A free i is a sample's number here, unless the chain has vectors."""
    kinds = indices.kinds(node, scope)
    return "time" if "time" in kinds and not has_vectors(scope) else None


def _listed(nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Listing(tuple(nodes), (",",) * (len(nodes) - 1))


def _require_plain(use: Use, plain: bool) -> None:
    if not plain:
        raise Unreadable(f"what {use} depends on is not known", f"let {use} = …")


def _inside(node: Node, use: Use, scope: Scope) -> list[Term]:
    """The indices within a script or an argument that is not itself an index."""
    parts = list(dict.fromkeys(symbols(node)))
    if isinstance(node, Row) and word(node).isalpha() and node not in use.arguments:
        return []  # A word in italics.
    changing = any({"policy", "parameter", "path"} & set(indices.kinds(s, scope)) for s in parts)
    arrays = any(str(s) in scope.names and not indices.is_index(s, scope) for s in parts)
    timed = any(indices.is_index(tag, scope) for s in parts for tag in tags(s))
    random = scope.origin is not None or bool(scope.entries)
    moving = bool(scope.varying) and (changing or node in use.arguments)
    _require_plain(use, not (arrays or moving or (random and (timed or r"\tau" in word(node)))))
    if scope.attempt.facts.get("paths are outcomes"):
        _require_plain(use, r"\tau" not in word(node))
    return [
        indices.index(s, scope) for s in parts if indices.is_index(s, scope) and s.name != r"\cdot"
    ]


def _shape(use: Use, name: Symbol, at: list[Term | None], scope: Scope) -> tuple[tuple, int]:
    """The indices that a use leaves open, and how many of them are columns."""
    letter = use.symbol.name
    if None in at:
        _require_plain(use, at.index(None) == len(at) - 1)
        return (Actions if len(at) > 1 else States,), 0
    if letter.lower() in _TABLES and not use.arguments:
        placed = any(index is not None and index.sort in (States, Actions) for index in at)
        return () if placed else _TABLES[letter.lower()], 0
    sorts = tuple(index.sort for index in at if index is not None)
    if use.arguments:
        scope.attempt.learn(f"the indices of {use.symbol}", sorts[-len(use.arguments) :])
    elif not at and (known := scope.attempt.fact(f"the indices of {use.symbol}")):
        assert isinstance(known, tuple)
        return known, 0
    if not has_vectors(scope) or Parameters in sorts or is_constant(use.symbol):
        return (), 0
    if use.arguments and not among(use.symbol, "features") and letter != "F":
        return (), 0
    shapes = {"is a vector": ((Parameters,), 0), "is a number": ((), 0)}
    if letter.lstrip("\\")[0].isupper():
        shapes = {
            "is a matrix": ((Parameters, Parameters), 1),
            "is a vector": shapes["is a vector"],
        }
    if any(among(s, "values") and s.name != "A" for s in scope.setting.symbols):
        shapes["is a vector over states"] = ((States,), 0)
    return shapes[scope.attempt.choose(str(name), list(shapes))]
