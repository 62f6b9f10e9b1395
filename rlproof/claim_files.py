"""Run a user's Python file, and find each claim that it makes, with its line."""

from __future__ import annotations

import ast
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from derive.claim import Claim
from derive.sorts import ClaimError
from derive.terms import Term
from rlproof.errors import InputError, nearest
from rlproof.oversize import too_large
from rlproof.packages import OURS

_MODULE, _HOOK = "rlproof_claims", "_rlproof_noted"


@dataclass(frozen=True)
class Stated:
    """A user's claim, or one link of a chain, and where it is written."""

    claim: Claim | None  # None if it is past a limit, which `refusal` then names.
    name: str = ""
    refusal: str = ""
    file: str | None = None
    line: int | None = None


def links(claim: Claim, name: str = "") -> list[Stated]:
    """One entry for each link of a chain."""
    parts, name = claim.links(), claim.id or name
    if len(parts) == 1:
        return [_stated(parts[0], name)]
    numbered = enumerate(parts, 1)
    return [_stated(part, f"{name} link {number}".strip()) for number, part in numbered]


def _stated(claim: Claim, name: str) -> Stated:
    limit = too_large(claim)
    return Stated(claim, name) if limit is None else Stated(None, name, f"too large: {limit}")


def read_claims(path: Path) -> tuple[list[Stated], list[Path]]:
    """Every claim that the file's own code makes, in order, and the neighbours that it imports."""
    recorder = _Recorder()
    module = ModuleType(_MODULE)
    vars(module).update({"__file__": str(path), _HOOK: recorder.note})
    try:
        tree = recorder.visit(ast.parse(path.read_bytes(), str(path)))
        code = compile(ast.fix_missing_locations(tree), str(path), "exec", dont_inherit=True)
        with _as_script(module, path.resolve().parent) as neighbours:
            exec(code, vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(_explained(error, path)) from error
    names = {id(claim): name for name, claim in _named(vars(module))}
    found = []
    for claim, call in recorder.claims.values():
        parts = links(claim, names.get(id(claim), ""))
        lines = _sign_lines(recorder.chains.get(claim.statement), len(parts))
        for part, line in zip(parts, lines or [call.lineno] * len(parts), strict=True):
            found.append(replace(part, file=str(path), line=line))
    return found, neighbours


class _Recorder(ast.NodeTransformer):
    """Routes the value of every call in a file through `note`, which remembers the claims."""

    def __init__(self) -> None:
        self.calls: list[ast.Call] = []
        self.claims: dict[object, tuple[Claim, ast.Call]] = {}
        self.chains: dict[Term, ast.Call] = {}

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        # In `Claim(...).without(h)`, only the outer call makes a claim that is meant.
        if isinstance(node.value, ast.Call):
            self.generic_visit(node.value)
            return node
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        self.calls.append(node)
        number = ast.Constant(len(self.calls) - 1)
        return ast.copy_location(ast.Call(ast.Name(_HOOK, ast.Load()), [node, number], []), node)

    def note(self, value: Any, number: int) -> Any:
        call = self.calls[number]
        if isinstance(value, Claim):
            # A helper that returns a claim is noted last, so the claim gets its caller's line.
            self.claims[id(value)] = value, call
        elif isinstance(value, list | tuple) and value and isinstance(value[0], Claim):
            for claim in (item for item in value if isinstance(item, Claim)):
                self.claims.setdefault(id(claim), (claim, call))
        elif isinstance(value, Term) and _is_chain(call):
            self.chains[value] = call
        return value


def _is_chain(call: ast.Call) -> bool:
    return getattr(call.func, "id", getattr(call.func, "attr", None)) == "Chain"


def _sign_lines(chain: ast.Call | None, count: int) -> list[int]:
    """For each link, the line of its sign, or of its right side if it has none."""
    lines, after_sign = [], False
    for argument in chain.args[1:] if chain else ():
        if not after_sign:
            lines.append(argument.lineno)
        after_sign = isinstance(argument, ast.Constant) and isinstance(argument.value, str)
    return lines if len(lines) == count else []


def _named(namespace: dict[str, Any]) -> Iterator[tuple[str, Claim]]:
    """The claims in lists and dictionaries, then those with a name; the last entry wins."""
    for name, value in namespace.items():
        if isinstance(value, dict | list | tuple):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{name}[{key}]", x) for key, x in items if isinstance(x, Claim))
    yield from ((name, x) for name, x in reversed(namespace.items()) if isinstance(x, Claim))


@contextmanager
def _as_script(module: ModuleType, folder: Path) -> Iterator[list[Path]]:
    """Let the file import its neighbours, and forget them after: the next file has its own."""
    before, neighbours = set(sys.modules), list[Path]()
    sys.modules[_MODULE] = module
    sys.path.append(str(folder))  # Last, so that no neighbour shadows what we import meanwhile.
    try:
        with redirect_stdout(sys.stderr), chdir(Path.cwd()):
            yield neighbours
    finally:
        sys.path.remove(str(folder))
        del sys.modules[_MODULE]
        added = sorted(set(sys.modules) - before)
        theirs = {name for name in added if _is_in(sys.modules[name], folder / name)} - {*OURS}
        for name in (name for name in added if name.partition(".")[0] in theirs):
            if file := getattr(sys.modules.pop(name), "__file__", None):
                neighbours.append(Path(file))


def _is_in(module: Any, stem: Path) -> bool:
    places = [getattr(module, "__file__", None), *vars(module).get("__path__", ())]
    return any(Path(place).with_suffix("") == stem for place in places if place)


def _explained(error: BaseException, path: Path) -> str:
    """One line: the innermost place in the user's file, and the cause."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    if isinstance(error, SyntaxError):
        place = ":".join(str(part) for part in (error.filename or path, error.lineno) if part)
        return (
            f"{place}: this is not Python saved as UTF-8: {error.msg}"
            if _undecodable(error)
            else f"{place}: SyntaxError: {error.msg}"
        )
    if not frames and isinstance(error, RecursionError | MemoryError):
        return f"{path}: an expression is nested too deeply for Python"
    if not frames:
        return f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
    cause = str(error) if isinstance(error, ClaimError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        cause = "the file exits before its claims can be checked"
    if isinstance(error, ImportError):
        package = (error.name or "").partition(".")[0]
        twins = filter(Path.exists, (path.parent / package, path.parent / f"{package}.py"))
        if package in OURS and (twin := next(twins, None)):
            cause += f". {twin} has the name of rlproof's own package: rename it"
        elif package == "derive" and (
            missing := re.match(r"cannot import name '(\w+)'", error.msg)
        ):
            cause = f"{error.name} has no {missing[1]!r}"
            cause += nearest(missing[1], dir(sys.modules.get(error.name or "")))
    if isinstance(error, RecursionError):
        cause = "this is nested too deeply for Python"
    return f"{path}:{frames[-1].lineno}: {cause}"


def _undecodable(error: SyntaxError) -> bool:
    return any(sign in error.msg for sign in ("null bytes", "codec", "Non-UTF-8"))
