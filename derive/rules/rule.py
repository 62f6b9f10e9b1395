"""An update rule, and what an algorithm rests on."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..notation import Family, Quantity, define
from ..terms import Definition, Term

_LATEX = {name: "\\" + name for name in ("gamma", "delta", "epsilon")} | {"lam": r"\lambda"}


@dataclass(frozen=True)
class Rule:
    """A formula of plain numbers. The claim `claim` is stated with it, and `algos` runs it."""

    quantity: Quantity
    claim: str
    summary: str

    @property
    def definition(self) -> Definition:
        return self.quantity.definition

    @property
    def name(self) -> str:
        return self.definition.name

    def __call__(self, *args: Any) -> Term:
        return self.quantity(*args)


def rule(claim: str) -> Callable[[Callable[..., Term]], Rule]:
    """Turn a function of terms into a rule that the given library claim is about."""

    def build(formula: Callable[..., Term]) -> Rule:
        names = inspect.signature(formula).parameters
        inputs = [Family(name, latex=_LATEX.get(name) or _word(name)) for name in names]
        quantity = define(formula.__name__, "", [], inputs, formula(*inputs), inline=True)
        return Rule(quantity, claim, inspect.getdoc(formula) or "")

    return build


def _word(name: str) -> str:
    return name if len(name) == 1 else rf"\text{{{name.replace('_', ' ')}}}"


@dataclass(frozen=True)
class Algorithm:
    """A function of `algos`, the rules that it calls, and the ids of the claims it rests on."""

    name: str
    summary: str
    rules: tuple[Rule, ...]
    rests_on: tuple[str, ...]
