"""Settings under `[tool.rlproof]` in the nearest `pyproject.toml`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rlproof.errors import InputError, nearest


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    jobs: int | None = None  # None chooses by the amount of work.
    macros: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()  # Patterns of the files and folders that a folder leaves out.
    allow_unread: bool = False
    allow_empty: bool = False
    require_proof: bool = False

    def overridden(self, **options: Any) -> Settings:
        """These settings, with the options that were given on the command line in their place."""
        given = {name: value for name, value in options.items() if value not in (None, [])}
        given["macros"] = (*self.macros, *given.get("macros", ()))
        return replace(self, **given)


def _strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_FLAG = ("true or false", lambda value: isinstance(value, bool))
_KINDS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "seed": ("a whole number, 0 or more", lambda value: type(value) is int and value >= 0),
    "jobs": (
        "a whole number, or -1 for every core",
        lambda value: type(value) is int and value != 0,
    ),
    "macros": ('a list of files, such as ["macros.tex"]', _strings),
    "exclude": ('a list of patterns, such as ["drafts", "*.md"]', _strings),
    "allow-unread": _FLAG,
    "allow-empty": _FLAG,
    "require-proof": _FLAG,
}


def load(start: Path | None = None) -> Settings:
    """The first `[tool.rlproof]` from this folder upwards, as far as the repository's root."""
    start = (start or Path()).resolve()
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        if path.is_file() and (table := _table(path)) is not None:
            return _settings(table, path)
        if (folder / ".git").exists():
            break
    return Settings()


def _table(path: Path) -> Any:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: TOML must be saved as UTF-8 ({error})") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path}: cannot read the settings: {error}") from error
    for outer, tools in tables.items():
        for name in tools if isinstance(tools, dict) else ():
            if (outer, name) == ("tool", "rlproof"):
                return tools[name]
            if re.fullmatch(r"tools?\.rl[-_]?proof", f"{outer}.{name}", re.IGNORECASE):
                raise InputError(f"{path}: [{outer}.{name}] must be written [tool.rlproof]")
    return None


def _settings(table: Any, path: Path) -> Settings:
    if not isinstance(table, dict):
        raise InputError(f"{path}: tool.rlproof must be a table, written [tool.rlproof]")
    values = {}
    for written, value in table.items():
        name = written.replace("_", "-")
        if name not in _KINDS:
            hint = nearest(name, _KINDS, most=1) or f"; the settings are {', '.join(_KINDS)}"
            raise InputError(f"{path}: unknown setting {written!r} in [tool.rlproof]{hint}")
        wanted, fits = _KINDS[name]
        if not fits(value):
            raise InputError(f"{path}: the setting {written} must be {wanted}, not {value!r}")
        values[name.replace("-", "_")] = value
    values["macros"] = tuple(path.parent / file for file in values.get("macros", ()))
    values["exclude"] = tuple(values.get("exclude", ()))
    return Settings(**values)
