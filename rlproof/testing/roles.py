"""What a function's parameters mean, going by the names that people give them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np

from rlproof.errors import InputError, nearest
from rlproof.testing.cases import Rollout, TrustRegion
from rlproof.testing.formulas import best_values, chosen_values


@dataclass(frozen=True)
class Role:
    """One meaning of a parameter: its usual names, and its value in a case.

    `extent` says whether the value has an entry for each step, belongs to the last, or neither.
    """

    names: str
    value: Callable[[Any], Any]
    extent: Literal["steps", "last", "whole"] = "steps"


_ROLLOUT = {
    "rewards": Role("rewards reward r rs rew rews r_t", lambda x: x.rewards),
    "values_and_last": Role(
        "values v vs vals value_preds vpred vpreds state_values baselines",
        lambda x: np.append(x.values, x.next_values[-1]),
    ),
    "values": Role(
        "values value v vs val vals value_preds vpred vpreds state_values baselines v_tm1",
        lambda x: x.values,
    ),
    "next_values": Role(
        "next_values next_value next_v next_vs next_vals next_val v_next value_next values_next "
        "next_state_value next_state_values v_t v_tp1 nv v_prime v2",
        lambda x: x.next_values,
    ),
    "last_value": Role(
        "last_value last_values last_val last_v next_value next_val next_v bootstrap "
        "bootstrap_value bootstrap_values final_value v_last",
        lambda x: x.next_values[-1],
        "last",
    ),
    "terminated": Role(
        "terminated terminateds terminal terminals termination terminations term terms is_terminal",
        lambda x: x.terminated,
    ),
    "truncated": Role(
        "truncated truncateds truncation truncations trunc truncs timeout timeouts",
        lambda x: x.truncated,
    ),
    "dones": Role("dones done d ends episode_ends is_done", lambda x: x.ended),
    "masks": Role(
        "masks mask not_done not_dones nonterminal non_terminal continues", lambda x: ~x.ended
    ),
    "episode_starts": Role(
        "episode_starts starts firsts", lambda x: np.append(False, x.ended[:-1])
    ),
    "last_done": Role("last_done last_dones next_done", lambda x: x.ended[-1], "last"),
    "discounts": Role("discounts discount_t pcontinues", lambda x: x.gamma * ~x.terminated),
    "next_q": Role(
        "next_q next_qs q_next qs_next next_q_values q_values_next q_next_values next_qvals "
        "next_action_values q_t q_tp1",
        lambda x: x.next_q,
    ),
    "next_actions": Role("next_actions next_action next_a a_next a_t", lambda x: x.next_actions),
    "chosen_next_q": Role("chosen_next_q next_q_value", chosen_values),
    "best_next_q": Role("best_next_q max_next_q next_q_max max_q", best_values),
    "q_table": Role("q_table q", lambda x: x.next_q, "whole"),
    "next_states": Role(
        "next_states next_state next_s s_next", lambda x: np.arange(len(x.rewards))
    ),
    "gamma": Role(
        "gamma discount discount_factor discount_rate g gam γ", lambda x: x.gamma, "whole"
    ),
    "lam": Role(
        "lam lambda lmbda lambd lamda lmb gae_lambda gae_lam lambda_gae td_lambda trace_decay "
        "tau l λ",
        lambda x: x.lam,
        "whole",
    ),
    "length": Role("t n num_steps horizon length", lambda x: len(x.rewards), "whole"),
}
_TRUST_REGION = {
    "g": Role("g grad grads gradient policy_gradient", lambda x: x.g, "whole"),
    "F": Role("f fisher fim fisher_matrix h hessian", lambda x: x.F, "whole"),
    "fvp": Role("fvp hvp hx fisher_vector_product", lambda x: x.F, "whole"),
    "delta": Role("delta radius δ", lambda x: x.delta, "whole"),
    "max_kl": Role("max_kl kl target_kl kl_limit", lambda x: x.delta / 2, "whole"),
    "parameters": Role("theta params parameters θ", lambda x: np.zeros_like(x.g), "whole"),
    "damping": Role("damping cg_damping", lambda x: 0.0, "whole"),
}
ROLES = _ROLLOUT | _TRUST_REGION
_PADDING = "arr array b batch buf buffer ep episode flag flags is list mb pred preds seq t tensor"
_BY_CASES = {Rollout: _ROLLOUT, TrustRegion: _TRUST_REGION}


def readings(
    signature: inspect.Signature, formula: str, cases: type, stated: Mapping[str, str]
) -> list[dict[str, str]]:
    """Each plausible way to give the parameters a role. One with a default may have none."""
    known = _BY_CASES[cases]
    for name, role in stated.items():
        if name not in signature.parameters:
            raise InputError(f"there is no parameter {name!r}{nearest(name, signature.parameters)}")
        if role not in known:
            raise InputError(f"{role!r} is not a role in {formula}{nearest(role, known)}")
    options = {}
    for name, parameter in signature.parameters.items():
        roles = _roles(name, known)
        if formula == "q_learning_target" and {"next_q", "next_values"} & set(roles):
            roles = ["next_q", "best_next_q"]  # Who takes the maximum: the function, or its caller?
        if formula == "sarsa_target" and "next_values" in roles:
            roles = ["next_q"]
        if roles == ["length"] and parameter.default is not parameter.empty:
            roles = []
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if name in stated or roles:
            options[name] = [stated[name]] if name in stated else roles
        elif parameter.default is parameter.empty:
            raise InputError(
                f"cannot tell what the parameter {name!r} means. Say so with "
                f"arguments={{{name!r}: ROLE}}, where ROLE is one of {', '.join(known)}; "
                "or give it a value with functools.partial"
            )
    every = (dict(zip(options, roles, strict=True)) for roles in product(*options.values()))
    found = [_in_context(reading, formula) | dict(stated) for reading in every]
    return [reading for reading in found if _coherent(set(reading.values()))] or found


def _roles(name: str, known: Mapping[str, Role]) -> list[str]:
    """The roles of a name as it stands or, failing that, without words such as `batch`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().strip("_").split("_")
    bare = [word for word in words if word not in _PADDING.split()]
    for spelling in ("_".join(words), "_".join(bare)):
        if roles := [role for role in known if spelling in known[role].names.split()]:
            return roles
    return []


def _in_context(reading: dict[str, str], formula: str) -> dict[str, str]:
    """Settle the roles that depend on the other parameters, or on the formula."""
    roles, renamed = set(reading.values()), {}
    if "episode_starts" in roles:
        renamed["dones"] = "last_done"
    elif "last_done" in roles:
        renamed["dones"] = "episode_starts"
    if formula == "q_learning_target":
        renamed |= dict.fromkeys(("last_value", "chosen_next_q"), "best_next_q")
    if formula == "sarsa_target":
        renamed["last_value"] = "chosen_next_q"
        if "next_actions" not in roles:
            renamed["next_q"] = "chosen_next_q"
    return {name: renamed.get(role, role) for name, role in reading.items()}


def _coherent(roles: set[str]) -> bool:
    """The value after the last step is given once at most."""
    return len(roles & {"values_and_last", "next_values", "last_value"}) <= 1
