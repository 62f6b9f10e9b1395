"""What users may pass as ``policy=`` or ``critic=``, and the objects that it stands for."""

import sys
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from algos.approximation import Approximator, Array, Network, Table
from algos.policy.actions import actions_of
from algos.policy.arrays import finite_array
from algos.policy.observations import Inputs, Moments, Recorder
from algos.policy.policies import Policy
from algos.training import SettingError

FORMS = ("tabular", "linear", "network")
LARGEST_DEFAULT_TABLE = 10**6  # states


def make_policy(
    form: Any,
    observation_space: Space,
    action_space: Space,
    *,
    available: Array | None = None,
    parameters: Any = None,
    normalise_observations: bool | None = None,
    rng: np.random.Generator,
) -> Policy:
    """A new policy, which shares nothing with ``form``."""
    if isinstance(form, Policy):
        if (form.observation_space, form.action_space) != (observation_space, action_space):
            raise SettingError(
                f"the policy maps {form.observation_space} to {form.action_space}, "
                f"but the environment needs {observation_space} to {action_space}"
            )
        approximator, inputs = deepcopy((form.approximator, form.inputs))
        parameters = form.parameters if parameters is None else parameters
    else:
        record, outputs = Recorder(observation_space), actions_of(action_space).size
        approximator = make_approximator("policy", form, record, outputs, rng, output_scale=0)
        if normalise_observations is None and parameters is not None:
            normalise_observations = False
        inputs = make_inputs(form, approximator, record, normalise_observations)
    policy = Policy(approximator, inputs, action_space, available, seed=rng.integers(2**63))
    if parameters is not None:
        if isinstance(approximator, Table) and np.ndim(parameters) == 2:
            _check_table("initial", np.shape(parameters), approximator.weights.shape)
        policy.parameters = parameters
    return policy


def make_approximator(
    role: str,
    form: Any,
    record: Recorder,
    outputs: int,
    rng: np.random.Generator,
    *,
    output_scale: float = 1.0,
    extra_inputs: int = 0,
) -> Approximator:
    """``form`` is None, a name in FORMS, an approximator, a PyTorch module or a table."""
    if form is None:
        most = max(LARGEST_DEFAULT_TABLE, record.size)  # or a network would be larger still
        small = record.index is not None and record.index.size <= most
        form = "tabular" if small and not extra_inputs else "network"
    width = record.size + extra_inputs
    if isinstance(form, str) and form in FORMS:
        if form == "tabular":
            return Table(record.states, outputs)
        hidden = (64, 64) if form == "network" else ()
        return Network(
            width, outputs, hidden, seed=rng, output_scale=output_scale, dtype=np.float32
        )
    if isinstance(form, np.ndarray | list | tuple):
        table = finite_array(role, form)
        shape = table.shape if table.ndim != 1 else (*table.shape, 1)
        _check_table(role, shape, (record.states, outputs))
        return Table(len(table), outputs, table)
    if is_torch_module(form):
        from algos.policy.torch_adapter import TorchModule

        is_grid = isinstance(record.space, spaces.Box) and len(record.space.shape) > 1
        grid = record.space.shape if is_grid and not extra_inputs else None
        return TorchModule(form, outputs, input_shape=grid)
    if not isinstance(form, Approximator):
        raise SettingError(
            f"{role} must be one of {', '.join(map(repr, FORMS))}, a table, an approximator or a "
            f"PyTorch module; got {form!r}"
        )
    if form.outputs != outputs:
        raise SettingError(f"the {role} has {form.outputs} outputs, but needs {outputs}")
    return form.with_parameters(form.parameters)


def make_inputs(
    form: Any, approximator: Approximator, record: Recorder, normalise: bool | None
) -> Inputs:
    """By default, only an approximator that was given by name gets standardised vectors."""
    if normalise is None:
        normalise = (form is None or isinstance(form, str)) and record.index is None
    if normalise and record.index is not None:
        raise SettingError(f"normalise_observations does not apply to the space {record.space}")
    return Inputs(record, approximator, Moments.standard(record.size) if normalise else None)


def is_torch_module(form: Any) -> bool:
    """Nobody has a module without having imported torch, so it need not be imported to tell."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(form, torch.nn.Module)


def _check_table(name: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape != expected:
        raise SettingError(f"{name} must be a table of shape {expected}, got {shape}")
