"""The NAME=VALUE words of `--set`."""

from ast import literal_eval
from typing import Any

from rlproof.errors import InputError

_WORDS = {"true": True, "false": False, "none": None}


def assignment(text: str, example: str) -> tuple[str, Any]:
    """The name and its value: a Python literal if it is one, and otherwise the text."""
    name, equals, written = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise InputError(f"--set takes NAME=VALUE, such as {example}; got {text!r}")
    try:
        value = literal_eval(written)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        value = _WORDS.get(written.lower(), written)
    return name.replace("-", "_"), value
