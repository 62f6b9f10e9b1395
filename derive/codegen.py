"""Print the update rules as Python. `python -m derive.codegen` rewrites `algos/formulas.py`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from pathlib import Path

from .rules import RULES, Rule
from .terms import Term, unfold

TARGET = Path(__file__).parent.parent / "algos" / "formulas.py"
_HEADER = '''"""The verified formulas, as plain arithmetic for floats, arrays, tensors and Numba.

Generated from `derive.rules` by `python -m derive.codegen`. Do not edit.
"""

from typing import Any

# fmt: off
'''
_SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5)
_INFIX = {
    "add": (" + ", _SUM),
    "sub": (" - ", _SUM),
    "mul": (" * ", _PRODUCT),
    "div": (" / ", _PRODUCT),
}


def python(term: Term, at_least: int = _SUM) -> str:
    """Python source that does the term's operations in the order written."""
    text, level = _python(term)
    return text if level >= at_least else f"({text})"


def _python(term: Term) -> tuple[str, int]:
    match term.op, term.args:
        case "num", ():
            level = _PRODUCT if term.data.denominator > 1 else _SIGN if term.data < 0 else _ATOM
            return str(term.data).replace("/", " / "), level
        case "var", ():
            return term.data.name, _ATOM
        case "defined", _:
            return _python(unfold(term))
        case op, (left, right) if op in _INFIX:
            sign, level = _INFIX[op]
            return python(left, level) + sign + python(right, level + 1), level
        case "neg", (inner,):
            return "-" + python(inner, _POWER), _SIGN
        case "pow", (base, exponent):
            return f"{python(base, _ATOM)} ** {python(exponent, _ATOM)}", _POWER
        case "sqrt", (inner,):
            return f"{python(inner, _ATOM)} ** 0.5", _POWER
        case "abs", (inner,):
            return f"abs({python(inner)})", _ATOM
    raise ValueError(f"{term} is not plain arithmetic, so it cannot be part of an update rule")


def _wrapped(text: str, indent: int) -> str:
    margin = " " * indent
    return textwrap.fill(
        text, 100, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
    )


def _function(rule: Rule) -> str:
    parameters = ", ".join(f"{p.name}: Any" for p in rule.definition.parameters)
    head, formula = f"def {rule.name}({parameters}) -> Any:", python(rule.definition.body)
    if len(head) > 100:
        head = f"def {rule.name}(\n{_wrapped(parameters, 4)}\n) -> Any:"
    if len(formula) > 88:
        formula = f"(\n{_wrapped(formula, 8)}\n    )"
    summary = _wrapped(f'"""{rule.summary}', 4)
    return f'{head}\n{summary}\n\n    Verified by `{rule.claim}`.\n    """\n    return {formula}\n'


def module(rules: Iterable[Rule]) -> str:
    """The source of the module that holds these rules."""
    return "\n\n".join([_HEADER, *map(_function, rules)])


if __name__ == "__main__":
    TARGET.write_text(module(RULES.values()), encoding="utf-8")
