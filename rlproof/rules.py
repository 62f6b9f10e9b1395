"""The verified update rules as Python functions, without importing `algos`.

Many repositories have an `algos` of their own, which would be imported in place of ours.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any

from derive import codegen
from derive.rules import RULES


@cache
def compiled_rules() -> SimpleNamespace:
    """The functions of `algos.formulas`, generated afresh from the terms that were proved."""
    functions: dict[str, Any] = {}
    exec(codegen.module(RULES.values()), functions)
    return SimpleNamespace(**{name: functions[name] for name in RULES})
