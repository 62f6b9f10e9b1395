"""From the words of the command to a checked call."""

import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import gymnasium

import algos
from algos.environments import BUILT_IN, Environment, as_task
from algos.models.files import DEFAULT_GAMMA, SUFFIXES
from rlproof.assignments import assignment
from rlproof.errors import InputError, nearest
from rlproof.train.catalogue import METHODS, Kind
from rlproof.train.modelling import model_and_plan

_NOT_SETTINGS = {"env", "model", "gamma", "steps", "seed", "callback"}


@dataclass(frozen=True)
class Request:
    algorithm: str
    env_name: str
    kind: Kind
    learner: Callable[..., Any]
    env: Environment
    options: dict[str, Any]

    def __call__(self, **changes: Any) -> Any:
        return self.learner(self.env, **self.options | changes)

    def open(self) -> gymnasium.Env:
        """A fresh environment like the one that is learned from."""
        return as_task(self.env, self.options["gamma"], self.options.get("horizon")).env


def read_request(
    algorithm: str,
    env_name: str,
    gamma: float | None,
    steps: int | None,
    seed: int,
    settings: Iterable[str],
) -> Request:
    name = algorithm.lower().replace("-", "_")
    if name not in METHODS:
        if name in dir(algos):
            raise InputError(f"{name} is not a trainer; call algos.{name} from Python")
        hint = nearest(name, METHODS) or "."
        raise InputError(f"unknown algorithm {algorithm!r}{hint} `rlproof train --help` lists them")
    learner = model_and_plan if METHODS[name] == Kind.MODEL else getattr(algos, name)
    keywords = _keywords(learner)
    options = dict(_setting(text, name, keywords) for text in settings)
    if "target" in keywords:
        options.setdefault("target", None)
    env = _environment(env_name, gamma)
    task = as_task(env, gamma, default_gamma=DEFAULT_GAMMA)
    task.env.close()
    options |= {"gamma": task.gamma, "seed": seed} | ({} if steps is None else {"steps": steps})
    return Request(name, env_name, METHODS[name], learner, env, options)


def _environment(name: str, gamma: float | None) -> Environment:
    """A built-in's name wins over a file's, and a file's over a Gymnasium id."""
    if name not in BUILT_IN and (os.path.isfile(name) or Path(name).suffix.lower() in SUFFIXES):
        return algos.models.load(name, gamma)
    return name


def _keywords(learner: Callable[..., Any]) -> set[str]:
    """The named parameters, and those of its `**options: Unpack[...]`."""
    names = set()
    for name, parameter in inspect.signature(learner, eval_str=True).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            names |= get_args(parameter.annotation)[0].__annotations__.keys()
        else:
            names.add(name)
    return names - _NOT_SETTINGS


def _setting(text: str, algorithm: str, keywords: set[str]) -> tuple[str, Any]:
    name, value = assignment(text, "step_size=0.1")
    if name in ("gamma", "steps", "seed"):
        raise InputError(f"give {name} as --{name} {value}")
    if name not in keywords:
        raise InputError(
            f"{algorithm} has no setting {name!r}; it has {', '.join(sorted(keywords))}"
        )
    return name, value
