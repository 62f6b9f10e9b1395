"""Policies on disk: an ``.npz`` archive of plain arrays with a JSON header, and no pickle."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from algos.approximation import Approximator, Array, Network, Table
from algos.policy.arrays import finite_array
from algos.policy.forms import make_approximator
from algos.policy.observations import Inputs, Moments, Recorder
from algos.policy.policies import Policy
from algos.training import SettingError, SpaceError
from algos.training.limits import POLICY_FILE_BYTES
from numeric.files import replacing

FORMAT, VERSION = "rlproof policy", 1

# What a damaged archive, header or array can raise as it is read and rebuilt.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    TypeError,
    ValueError,
    AssertionError,
    ArithmeticError,
    MemoryError,
)


class PolicyFileError(ValueError):
    """A file cannot be loaded as a policy."""


def save_policy(policy: Policy, path: str | os.PathLike[str]) -> None:
    header: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "observation_space": _describe_space(policy.observation_space),
        "action_space": _describe_space(policy.action_space),
        "approximator": _describe_approximator(policy.approximator),
    }
    arrays: dict[str, Any] = {"parameters": policy.parameters}
    if (moments := policy.inputs.moments) is not None:
        arrays |= {"mean": moments.mean, "std": moments.std, "count": moments.count}
    if policy.actions.available is not None:
        arrays["available"] = policy.actions.available
    arrays |= _fixed(policy.approximator)
    header["arrays"] = list(arrays)
    with replacing(path) as file:
        np.savez_compressed(file, header=json.dumps(header), **arrays)


def load_policy(path: str | os.PathLike[str], approximator: Any = None, seed: Any = 0) -> Policy:
    """Read a file that ``Policy.save`` wrote. ``seed`` is for the actions that it will draw.

    A file holds no code. So if the policy was a PyTorch module or had features of your own, pass
    an ``approximator`` of the same form: a copy of it receives the saved parameters.
    """
    name = os.fspath(path)
    try:
        file = open(path, "rb")  # noqa: SIM115 (errors in opening and in reading differ)
    except OSError as error:
        raise PolicyFileError(f"cannot read {name}: {error.strerror}") from None
    try:
        with file:
            return _rebuild(_read_arrays(file), approximator, seed)
    except PolicyFileError as error:
        raise PolicyFileError(f"{name} {error}") from None
    except _DAMAGE as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise PolicyFileError(f"{name} is a damaged policy file: {cause}") from error


def _read_arrays(file: Any) -> dict[str, Array]:
    if not zipfile.is_zipfile(file):
        raise PolicyFileError("is not a policy file, or is cut short: it is no whole .npz archive")
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > POLICY_FILE_BYTES:
            raise PolicyFileError(f"unpacks to more than the limit of {POLICY_FILE_BYTES:,} bytes")
        if (member := archive.testzip()) is not None:
            raise ValueError(f"{member} fails its checksum")
    file.seek(0)
    with np.load(file, allow_pickle=False) as arrays:
        if "header" not in arrays:
            raise PolicyFileError("is not a policy file: it has no header")
        return dict(arrays)


def _rebuild(arrays: dict[str, Array], form: Any, seed: Any) -> Policy:
    header = json.loads(str(arrays["header"]))
    if header["format"] != FORMAT:
        raise PolicyFileError(f"is not a policy file: its format is {header['format']!r}")
    if header["version"] != VERSION:
        raise PolicyFileError(
            f"has format version {header['version']}, but this rlproof reads version {VERSION}"
        )
    arrays = {name: arrays[name] for name in header["arrays"]}
    record = Recorder(_build_space(header["observation_space"]))
    parameters, moments = arrays["parameters"], None
    if "mean" in arrays:
        mean, std = (finite_array(key, arrays[key]).reshape(record.size) for key in ("mean", "std"))
        if not (std > 0).all():
            raise ValueError("a standard deviation is not positive")
        moments = Moments(mean, std, float(finite_array("count", arrays["count"])))
    approximator = _build_approximator(header["approximator"], form, record, parameters)
    for name, view in _fixed(approximator).items():
        if name not in arrays or arrays[name].shape != view.shape:
            raise PolicyFileError(f"does not fit the approximator passed: {name} differs")
        view[...] = arrays[name]
    available = arrays.get("available")
    if available is not None:
        available = available.astype(bool).reshape(record.states, approximator.outputs)
    inputs = Inputs(record, approximator, moments)
    policy = Policy(approximator, inputs, _build_space(header["action_space"]), available, seed)
    policy.parameters = parameters
    return policy


def _fixed(approximator: Approximator) -> dict[str, Array]:
    return {f"fixed.{name}": view for name, view in getattr(approximator, "fixed", {}).items()}


def _describe_approximator(approximator: Approximator) -> dict[str, Any]:
    described: dict[str, Any] = {
        "kind": "other",
        "name": type(approximator).__name__,
        "outputs": approximator.outputs,
        "size": approximator.parameters.size,
    }
    if type(approximator) is Table:
        described["kind"] = "table"
    elif type(approximator) is Network:
        dtype = approximator.parameters.dtype.name
        described |= {"kind": "network", "hidden": approximator.hidden, "dtype": dtype}
    return described


def _build_approximator(
    described: dict[str, Any], form: Any, record: Recorder, parameters: Array
) -> Approximator:
    outputs, own = described["outputs"], parameters[: described["size"]]
    if form is not None:
        try:
            approximator = make_approximator(
                "policy", form, record, outputs, np.random.default_rng()
            )
            return approximator.with_parameters(own)
        except SettingError as error:
            raise PolicyFileError(f"does not fit the approximator passed: {error}") from None
    if described["kind"] == "table":
        return Table(record.states, outputs, own)
    if described["kind"] == "network":
        dtype = {"float32": np.float32, "float64": np.float64}[described["dtype"]]
        return Network(record.size, outputs, described["hidden"], dtype=dtype, parameters=own)
    raise PolicyFileError(
        f"holds the parameters of a {described['name']} but not its code: "
        "pass one of the same form as approximator="
    )


def _describe_space(space: Space) -> list[Any]:
    match space:
        case spaces.Discrete():
            return ["discrete", int(space.n), int(space.start), str(space.dtype)]
        case spaces.MultiDiscrete():
            return ["multi-discrete", space.nvec.tolist(), space.start.tolist(), str(space.dtype)]
        case spaces.MultiBinary():
            return ["multi-binary", np.asarray(space.n).tolist()]
        case spaces.Box():
            return ["box", space.low.tolist(), space.high.tolist(), str(space.dtype)]
        case spaces.Tuple():
            return ["tuple", *map(_describe_space, space)]
        case spaces.Dict():
            return ["dict", *([key, _describe_space(part)] for key, part in space.items())]
    raise SpaceError(f"a policy over the space {space} cannot be saved")


def _build_space(described: Any) -> Space:
    match described:
        case ["discrete", n, start, dtype]:
            return spaces.Discrete(n, start=start, dtype=dtype)
        case ["multi-discrete", counts, start, dtype]:
            return spaces.MultiDiscrete(counts, start=start, dtype=dtype)
        case ["multi-binary", n]:
            return spaces.MultiBinary(n)
        case ["box", low, high, dtype]:
            return spaces.Box(np.array(low, dtype), np.array(high, dtype), dtype=dtype)
        case ["tuple", *parts]:
            return spaces.Tuple(map(_build_space, parts))
        case ["dict", *items]:
            return spaces.Dict([(key, _build_space(part)) for key, part in items])
    raise ValueError(f"unknown space {described!r:.80}")
