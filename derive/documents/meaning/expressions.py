"""The value of a formula: sums of products, brackets, powers and single symbols."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...notation import Indicator, Size
from ...sorts import TIME, domain_of
from ...symbols import Parameters, gamma, lam
from ...terms import Term, lift
from .. import limits
from ..errors import Unreadable
from ..syntax.clean import DOTS
from ..syntax.grammar import AT
from ..syntax.tree import (
    Group,
    Listing,
    Node,
    Number,
    Quotient,
    Relation,
    Symbol,
    Terms,
    factors,
    is_named,
)
from ..tables import table
from . import (
    arrays,
    binders,
    ellipsis,
    functions,
    gradients,
    indices,
    model,
    paths,
    policies,
    quantities,
    relations,
    rules,
    times,
    unknowns,
)
from .arrays import Array
from .letters import SORTS, among, set_kind, tags, word
from .scope import Scope
from .uses import Use, fits

Factors = Sequence[Node]
Read = tuple[Array, Factors]  # A value, and the factors that are left.


def value(node: Node, scope: Scope) -> Array:
    scope.attempt.spend()
    if scope.depth >= limits.TERM_DEPTH:
        raise Unreadable(f"the step passes the limit of {limits.TERM_DEPTH} nested operations")
    scope = replace(scope, depth=scope.depth + 1)
    if isinstance(node, Terms):
        return _sum(binders.extended(node, scope), scope)
    if isinstance(node, Listing | Relation):
        raise Unreadable(f"{node} is not a single value")
    return product(factors(node), scope)


def _sum(node: Terms, scope: Scope) -> Array:
    if len(node.rows) > limits.TERM_DEPTH:
        raise Unreadable(f"the step passes the limit of {limits.TERM_DEPTH} terms in one sum")
    signed = [
        (sign, None if is_named(part, DOTS) else value(part, scope))
        for sign, part in zip(node.signs, node.rows, strict=True)
    ]
    (sign, total), *rest = ellipsis.filled(signed, scope)
    total = replace(total.map(Term.__neg__), identity=total.identity) if sign == "-" else total
    for sign, part in rest:
        total = arrays.combine("add" if sign == "+" else "sub", total, part)
    return total


def product(parts: Factors, scope: Scope) -> Array:
    if len(parts) > 2 * limits.TERM_DEPTH:
        raise Unreadable(f"the step passes the limit of {limits.TERM_DEPTH} factors in one product")
    total, rest = unit(parts, scope)
    while rest:
        first = rest[0]
        if is_named(first, "/"):
            below, left = unit(rest[1:], scope)
            if (
                left
                and not is_named(left[0], r"\cdot", "/", AT)
                and scope.attempt.choose("/ divides by", ["one factor", "the rest"]) == "the rest"
            ):
                below, left = product(rest[1:], scope), ()
            total, rest = divided(total, below, scope), left
        elif isinstance(first, Symbol) and first.name == AT:
            total, rest = gradients.evaluated(total, first, scope), rest[1:]
        else:
            factor, rest = unit(rest, scope)
            total = arrays.times(total, factor)
    return total


def unit(parts: Factors, scope: Scope) -> Read:
    """The first factor, with the arguments and the operands that belong to it."""
    scope.attempt.spend()
    if parts and parts[0] in (Symbol(r"\cdot"), Symbol("*")) and len(parts) > 1:
        parts = parts[1:]
    if not parts:
        raise Unreadable("an operator has nothing to act on")
    first, rest = parts[0], parts[1:]
    if isinstance(first, Number):
        return Array(lift(first.value)), rest
    if isinstance(first, Quotient):
        if (derivative := gradients.as_nabla(first)) is not None:
            return unit((*derivative, *rest), scope)
        ratio = paths.ratio(first, scope)
        return ratio or divided(value(first.above, scope), value(first.below, scope), scope), rest
    if isinstance(first, Group):
        found = _group(first, scope)
    elif isinstance(first, Symbol):
        found, rest = _symbol(first, rest, scope)
    else:
        found = value(first, scope)
    return indexed(found, rest, scope)


def indexed(array: Array, rest: Factors, scope: Scope) -> Read:
    """A vector with the indices that follow it, as in (TV)(s)."""
    group = rest[0] if rest else None
    if array.sorts and isinstance(group, Group) and group.opener in "([":
        written = Use(Symbol(""), group).arguments
        if all(indices.is_index(node, scope) and not isinstance(node, Number) for node in written):
            return scripted(entries(array, written, scope), group, scope), rest[1:]
    return array, rest


def entries(array: Array, written: Sequence[Node], scope: Scope) -> Array:
    if len(written) > len(array.sorts):
        raise Unreadable(f"there are too many indices in ({', '.join(map(str, written))})")
    kinds = {sort: kind for kind, sort in SORTS.items()}
    given = [
        None if is_named(node, r"\cdot") else indices.index(node, scope, kinds[sort])
        for node, sort in zip(written, array.sorts, strict=False)
    ]
    given += [None] * (len(array.sorts) - len(given))
    sorts = [sort for sort, index in zip(array.sorts, given, strict=True) if index is None]

    def entry(*left: Term) -> Term:
        missing = iter(left)
        return array.at([next(missing) if index is None else index for index in given])

    return arrays.build(sorts, entry, array.term, *(index for index in given if index is not None))


def divided(above: Array, below: Array, scope: Scope) -> Array:
    if below.rows and below.columns:
        raise Unreadable("a division by a matrix is not understood")
    positive(below.term, scope, nonzero=True)
    return arrays.combine("div", above, below)


def positive(term: Term, scope: Scope, nonzero: bool = False) -> None:
    """Take for granted what an author does who divides by a term, or takes its logarithm."""
    attempt = scope.attempt
    parts = arrays.factors_of(term.args[0] if term.op == "lam" else term)
    parts = [x for part in parts for x in (part.args if part.op == "div" else (part,))]
    for variable in sorted(term.free, key=str):
        own = any(part.op == "var" and part.data == variable for part in parts)
        unknown = own and variable.latex in attempt.unknown
        if variable.kind == "distribution" or unknown:
            attempt.learn(f"{variable.latex} is positive")
    for part in parts:
        tables = {sort for v in part.free for sort in domain_of(v.sort)}
        numbers = part.free and (not tables or (tables == {Parameters} and part.op == "sum"))
        harmless = part.op == "sub" and part.free <= gamma.free | lam.free
        harmless |= part.op == "var" and part.data.kind in ("positive", "count")
        base = part.args[0] if part.op == "pow" else part
        if numbers and not harmless and scope.is_closed(base) and not _is_harmless_power(part):
            attempt.conditions[Term("ne", (base, lift(0))) if nonzero else base > 0] = None


def _is_harmless_power(term: Term) -> bool:
    return (
        term.op == "pow" and term.args[0].op == "sub" and term.args[0].free <= gamma.free | lam.free
    )


def _group(group: Group, scope: Scope) -> Array:
    if (
        group.opener == "|"
        and (kind := set_kind(group.inner))
        and isinstance(group.inner, Symbol)
        and not group.inner.subs
        and not group.inner.sups
    ):
        return scripted(Array(Size(SORTS[kind])), group, scope)  # type: ignore[arg-type]
    if group.opener in ("|", r"\|", r"\langle"):
        return functions.norm(group, scope)
    if group.opener != "{" and re.match(table("notation")["running"], word(group.inner)):
        scope.attempt.note("the episode never ends, as when it stays in a last state for ever")
        return Array(lift(1))
    if group.opener == "[" and isinstance(group.inner, Relation):
        return Array(Indicator(relations.statement(group.inner, scope)))
    return scripted(value(group.inner, scope), group, scope)


def scripted(array: Array, holder: Group, scope: Scope) -> Array:
    """Apply the scripts of a closing bracket."""
    if holder.subs:
        below = list(tags(replace(holder, sups=())))
        if not array.sorts or not all(indices.is_index(node, scope) for node in below):
            raise Unreadable(f"the subscript {holder.subs[0]} on a bracket is not understood")
        array = entries(array, below, scope)
    for exponent in holder.sups:
        array = raised(array, exponent, scope)
    return array


def raised(base: Array, exponent: Node, scope: Scope) -> Array:
    if unknowns.is_transposition(exponent) and (
        base.sorts or word(exponent) != "T" or not base.term.free <= gamma.free | lam.free
    ):
        scope.attempt.learn("vectors")
        return arrays.transposed(base)
    power = value(exponent, scope).number()
    if power.sort == TIME:
        power = indices.bounded(times.tidy(power))
    elif not power.free and power.op not in ("div", "num"):
        raise Unreadable(f"an exponent that is worked out passes the limit of {limits.EXPONENT}")
    if not base.term.free and base.term.op == "pow":
        raise Unreadable(f"a power of a power of numbers passes the limit of {limits.EXPONENT}")
    if word(exponent) == "1/2" or word(exponent) == r"\frac12":
        return base.map(lambda entry: Term("sqrt", (entry,)))
    if word(exponent).startswith("-") and not (base.rows and base.columns):
        positive(base.term, scope, nonzero=True)
    return arrays.power(base, power)


def _symbol(symbol: Symbol, rest: Factors, scope: Scope) -> Read:
    group = rest[0] if rest and isinstance(rest[0], Group) and rest[0].opener in "([" else None
    if (bound := _bound(symbol, scope)) is not None:
        return bound, rest
    for reader in (binders.read, gradients.read):
        if (found := reader(symbol, rest, scope)) is not None:
            return found
    if group is not None and not _takes(symbol, group, scope):
        group = None
    use, left = Use(symbol, group), rest[1:] if group else rest
    if scope.drawn and group is None and symbol in (Symbol("r"), Symbol("R")):
        step = (indices.index(x, scope) for x in (Symbol("s"), Symbol("a"), Symbol("s", "", 1)))
        return Array(model.rewards(scope)(*step)), left
    match, confirmed = (None, False) if policies.is_policy(use, scope) else rules.find(use, scope)
    if match is not None and match.rule.pattern.operand is not None:
        operand, left = functions.operand(rest, scope)
        return rules.apply(match, use, scope, operand), left
    if match is not None:
        array = rules.apply(match, use, scope)
    elif (found := functions.read(symbol, rest, scope)) is not None:
        return found
    elif (known := _standard(use, scope, confirmed)) is not None:
        array = known
    elif symbol.sups and _is_power(symbol, scope):
        base = replace(symbol, sups=symbol.sups[:-1])
        array, _ = _symbol(base, (replace(group, subs=(), sups=()),) if group else (), scope)
        array = raised(array, symbol.sups[-1], scope)
    else:
        array = _unexplained(use, scope)
    return scripted(array, group, scope) if group else array, left


def _bound(symbol: Symbol, scope: Scope) -> Array | None:
    """A bound variable or a definition's parameter, with any indices below it."""
    if (found := scope.names.get(str(symbol))) is not None:
        return found
    whole = scope.names.get(str(symbol.bare))
    if (
        whole is not None
        and whole.sorts
        and symbol.subs
        and not symbol.sups
        and all(indices.is_index(tag, scope) for tag in tags(symbol))
        and symbol.name != r"\pi"
    ):
        return entries(whole, list(tags(symbol)), scope)
    if scope.outcome is not None and symbol == Symbol("r"):
        return Array(binders.outcome_reward(scope))
    return None


def _takes(symbol: Symbol, group: Group, scope: Scope) -> bool:
    """Whether a bracket holds the arguments of the symbol before it, and is not a factor."""
    if symbol.name == r"\gamma" or rules.is_operator(symbol, scope):
        return False
    if isinstance(group.inner, Listing) or rules.matching(Use(symbol, group), scope):
        return True
    kinds = set(indices.kinds(group.inner, scope))
    if kinds - {"time"} and not isinstance(group.inner, Terms):
        return True
    if group.opener == "[" or (symbol.sups and _is_power(symbol, scope)):
        return False
    if symbol.name == "H" and not symbol.subs:
        return False
    return (
        among(symbol, "functions") or symbol.is_word or (is_named(symbol, r"\eta") and bool(kinds))
    )


def _is_power(symbol: Symbol, scope: Scope) -> bool:
    """Whether the last superscript is an exponent or a transposition, and not part of a name."""
    top = symbol.sups[-1]
    if unknowns.is_transposition(top) or word(top) == "-1":
        return True
    if isinstance(top, Number):
        named = (s for s in scope.setting.symbols if s.name == symbol.name and s.sups)
        return is_named(symbol, r"\gamma", r"\lambda") or all(
            word(s.sups[-1]) not in "01" for s in named
        )
    if is_named(symbol, r"\gamma", r"\lambda"):
        return not is_named(top, "*")
    scalar = unknowns.is_constant(symbol) or "time" in indices.kinds(symbol.bare, scope)
    scalar |= is_named(symbol, "P", r"\mathcal{P}")
    return scalar and not isinstance(top, Group) and "time" in indices.kinds(top, scope)


def _standard(use: Use, scope: Scope, confirmed: bool) -> Array | None:
    if policies.is_policy(use, scope) and not (use.symbol.sups and _is_power(use.symbol, scope)):
        return policies.applied(use, scope)
    if (law := paths.density(use, scope)) is not None:
        return law
    if (chance := binders.outcome_chance(use, scope)) is not None:
        return chance
    found = fits(use, scope)
    if not found or not quantities.is_ours(use.symbol, found[0], scope):
        return None
    subject = str(replace(use.symbol.bare, sups=(Symbol(r"\pi"),) if found[0].tags else ()))
    if len(options := list(dict.fromkeys(fit.says for fit in found))) > 1:
        chosen = scope.attempt.choose(subject, options)
        found = [fit for fit in found if fit.says == chosen]
    if len(found) > 1:
        shapes = {f"has {len(fit.arguments)} indices": fit for fit in found}
        found = [shapes[scope.attempt.choose(f"the vector {subject}", list(shapes))]]
    fit = replace(found[0], meaning=replace(found[0].meaning, doubt="")) if confirmed else found[0]
    return quantities.meant(fit, scope)


def _unexplained(use: Use, scope: Scope) -> Array:
    symbol = use.symbol
    if (match := rules.usual(use, scope)) is not None:
        return rules.apply(match, use, scope)
    if (vector := gradients.parameter_entry(use, scope)) is not None:
        return vector
    if not use.arguments:
        kinds = indices.kinds(symbol, scope)
        counted = scope.attempt.fact(f"{symbol} is a time")
        if counted or (
            "time" in kinds and not (symbol.name == "H" and unknowns.has_vectors(scope))
        ):
            return Array(indices.free_time(symbol, scope))
        if symbol in (Symbol("I"), Symbol(r"\mathbb{I}")):
            return Array(lift(1), identity=True)
        if (symbol.name in "sa" and not unknowns.has_vectors(scope)) or (
            symbol.subs and {"state", "action"} & set(kinds[:1]) and symbol.name.isupper()
        ):
            raise Unreadable(f"{symbol} stands where a number is needed", f"let {symbol} = …")
        if unknowns.is_constant(symbol) and not any(indices.kinds(t, scope) for t in tags(symbol)):
            return Array(unknowns.constant(symbol, scope))
        if known := scope.attempt.fact(f"the outcomes of {symbol}"):
            assert isinstance(known, tuple)
            return Array(policies.smooth(symbol, known, scope, "distribution"))
    return unknowns.unknown(use, scope)
