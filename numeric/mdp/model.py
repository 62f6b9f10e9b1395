"""The validated model that every algorithm takes."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from . import checks, matrix
from .checks import EPSILON, Bools, Floats, ModelError
from .matrix import Matrix
from .outcomes import Outcomes, numbered, read_table

BLOCK = 2**15  # rewards averaged at a time, so that they stay in the processor's cache


@dataclass(frozen=True, init=False, eq=False, repr=False)
class MDP:
    """A finite Markov decision process with S states and A actions. It never changes.

    Args:
        P: an array of shape (S, A, S), or a SciPy sparse matrix of shape (S·A, S) whose row
            s·A + a is P(·|s,a). It is copied.
        R: rewards of shape (S, A) or (S, A, S); −inf marks an unavailable action.
        gamma: the discount, in [0, 1].
        start: a distribution over states, uniform by default.
        terminal: a Boolean mask of the states with value 0, whose rows of P and R are ignored.
        available: a Boolean mask of shape (S, A), another way to mark unavailable actions.

    Attributes:
        transitions: shape (S·A, S), an ndarray for dense input and otherwise a ``csr_array``.
            Row s·A + a holds the probability of going on from each next state, so that
            ``Q = rewards + gamma * (transitions @ V).reshape(S, A)``. An outcome flagged as
            terminated is left out, and its row sums to less than 1. The rows of terminal
            states and unavailable actions are zero.
        rewards: the expected reward, shape (S, A); −inf if unavailable, 0 in terminal states.
        available: shape (S, A); True throughout a terminal state.
        episodic: whether any state is terminal, or any outcome terminates.
        width: the most terms in a sum over next states. Rounding errors grow with it, and a
            full row sums to 1 within ``2 * (width + 2)`` machine epsilons.
        reward_error: (absolute, relative). Where ``rewards`` are averages, rounding has moved
            each by at most ``absolute + relative * abs(reward)``.
    """

    n_states: int
    n_actions: int
    gamma: float
    transitions: Matrix
    rewards: Floats
    available: Bools
    terminal: Bools
    episodic: bool
    is_sparse: bool
    width: int
    reward_error: tuple[float, float]

    def __init__(
        self,
        P: Any,
        R: Any,
        gamma: float,
        start: Any = None,
        terminal: Any = None,
        *,
        available: Any = None,
    ) -> None:
        gamma = checks.discount(gamma)
        P = matrix.read_transitions(P)
        S, A = P.shape[:2] if P.ndim == 3 else (P.shape[1], P.shape[0] // P.shape[1])
        R = checks.as_floats("R", R)
        if R.shape not in ((S, A), (S, A, S)):
            raise ModelError(
                f"P has {S} states and {A} actions, so R must have shape {(S, A)} or "
                f"{(S, A, S)}, not {R.shape}"
            )
        terminal = _terminal_mask(terminal, S)
        if available is not None:
            R[~checks.mask("available", available, (S, A))] = -np.inf
        episodic = bool(terminal.any())
        if episodic:
            R[terminal] = 0
        usable = checks.availability(R.max(axis=2) if R.ndim == 3 else R)
        ignored = ~usable
        if episodic:
            ignored[terminal] = True
        P, width = matrix.clean_copy(P, ignored.ravel())
        reward_error = 0.0, 0.0
        if R.ndim == 3:
            self._set(_transition_rewards=R.reshape(S * A, S))
            R, reward_error = _expected_rewards(P, R, usable, width)
            usable = checks.availability(R)
            if not usable.all():
                matrix.clear_rows(P, ~usable.ravel())
                matrix.check_probabilities(P)
        self._store(P, R, usable, gamma, start, terminal, episodic, width, reward_error)

    @classmethod
    def from_outcomes(
        cls, table: Any, gamma: float, start: Any = None, terminal: Any = None
    ) -> Self:
        """Build a model from ``table[s][a]``: a list of (probability, next, reward, terminated).

        Lists and dictionaries both work. An action that is missing or has an empty list is
        unavailable. No value follows a terminated outcome, whichever state it names.
        """
        table = numbered(table, "the table of outcomes")
        if not table:
            raise ModelError("the table of outcomes has no states")
        terminal = _terminal_mask(terminal, len(table))
        return cls._from_flat(*read_table(table, terminal), gamma, start, terminal)

    @classmethod
    def _from_flat(
        cls, outcomes: Outcomes, listed: Bools, gamma: float, start: Any, terminal: Bools
    ) -> Self:
        """Build a model from valid outcomes, whose sums are all that is left to check."""
        (S, A), gamma = listed.shape, checks.discount(gamma)
        rows, width = outcomes.rows(), int(np.diff(outcomes.offsets).max())
        sums = np.where(listed.ravel(), outcomes.total(outcomes.probability), 1.0)
        scales = matrix.row_scales(sums, A, width)
        if scales is not None:
            outcomes = outcomes._replace(probability=outcomes.probability / scales[rows])
        terms = outcomes.probability * outcomes.reward
        means = outcomes.total(terms)
        R = np.where(listed | terminal[:, None], means.reshape(S, A), -np.inf)
        kept = ~outcomes.terminated | terminal[outcomes.next_state]
        where = rows[kept], outcomes.next_state[kept]
        P = matrix.copy_sparse(sp.csr_array((outcomes.probability[kept], where), (S * A, S)))
        episodic = bool(terminal.any() or outcomes.terminated.any())
        reward_error = averaging_error(means, outcomes.total(np.abs(terms)), width)
        mdp = cls.__new__(cls)
        mdp._store(
            P, R, checks.availability(R), gamma, start, terminal, episodic, width, reward_error
        )
        mdp._set(outcomes=_read_only(outcomes))
        return mdp

    @classmethod
    def from_gymnasium(cls, env_or_id: Any, gamma: float, **options: Any) -> Self:
        """Read a Gymnasium environment's table, keeping its state numbers and its start.

        ``options`` go to ``gymnasium.make``. A time limit is no part of the table.
        """
        from .environment import read_environment

        table, start = read_environment(env_or_id, **options)
        return cls.from_outcomes(table, gamma, start)

    def with_gamma(self, gamma: float) -> Self:
        """Return the same model under another discount, sharing its arrays."""
        other = copy(self)
        other._set(gamma=checks.discount(gamma))
        return other

    @cached_property
    def start(self) -> Floats:
        """The distribution of the first state, shape (S,)."""
        return _read_only([np.full(self.n_states, 1 / self.n_states)])[0]

    @cached_property
    def outcomes(self) -> Outcomes:
        """The lists of outcomes, for sampling. A model made from arrays builds them on demand."""
        P = sp.csr_array(self.transitions)
        rows, successors = matrix.entry_rows(P), P.indices.astype(np.int64)
        full = vars(self).get("_transition_rewards")
        reward = self.rewards.ravel()[rows] if full is None else full[rows, successors]
        offsets = P.indptr.astype(np.int64)
        return _read_only(Outcomes(offsets, P.data, successors, reward, self.terminal[successors]))

    def policy_table(self, policy: Any) -> Floats:
        """Validate a policy of shape (S,) or (S, A), and return π(a|s) with shape (S, A)."""
        return checks.policy_table(policy, self.available, self.terminal)

    def chain(self, policy: Any) -> tuple[Matrix, Floats]:
        """Return P_π, shape (S, S) and sparse if the model is, and r_π, shape (S,)."""
        table = self.policy_table(policy)
        rows = np.flatnonzero(table)
        states, weights = rows // self.n_actions, table.ravel()[rows]
        shape = self.n_states, table.size
        mix = sp.csr_array((weights, (states, rows)), shape=shape)
        return mix @ self.transitions, mix @ np.where(self.available, self.rewards, 0).ravel()

    def expect(self, values: Floats) -> Floats:
        """Return E[values(s') | s, a], shape (S, A), counting 0 after a terminated outcome."""
        return (self.transitions @ values).reshape(self.rewards.shape)

    def __repr__(self) -> str:
        storage = "sparse" if self.is_sparse else "dense"
        return f"MDP({self.n_states} states, {self.n_actions} actions, γ={self.gamma}, {storage})"

    def _set(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def _store(
        self,
        P: Matrix,
        R: Floats,
        available: Bools,
        gamma: float,
        start: Any,
        terminal: Bools,
        episodic: bool,
        width: int,
        reward_error: tuple[float, float],
    ) -> None:
        if start is not None:
            self._set(start=_read_only([checks.start_distribution(start, len(R))])[0])
        sparse = sp.issparse(P)
        _read_only((P.data, P.indices, P.indptr) if sparse else (P,))
        _read_only((R, available, terminal))
        self._set(n_states=R.shape[0], n_actions=R.shape[1], gamma=gamma, is_sparse=sparse)
        self._set(transitions=P, rewards=R, available=available, terminal=terminal)
        self._set(episodic=episodic, width=width, reward_error=reward_error)


def _terminal_mask(terminal: Any, n_states: int) -> Bools:
    if terminal is None:
        return np.zeros(n_states, bool)
    return checks.mask("terminal", terminal, (n_states,))


def _expected_rewards(
    P: Matrix, R: Floats, usable: Bools, width: int
) -> tuple[Floats, tuple[float, float]]:
    """Average r(s,a,s') over the possible next states, and bound the rounding in doing so."""
    R = R.reshape(P.shape)
    means, sizes = np.empty((2, len(R)))
    step = BLOCK // R.shape[1] + 1
    for rows in (slice(first, first + step) for first in range(0, len(R), step)):
        weights, rewards = P[rows].toarray() if sp.issparse(P) else P[rows], R[rows]
        if rewards.min() == -np.inf:  # which counts only where it can happen
            rewards = np.where(weights > 0, rewards, 0)
        means[rows], sizes[rows] = np.vecdot(weights, rewards), np.vecdot(weights, abs(rewards))
    means[~usable.ravel()] = -np.inf
    finite = means > -np.inf
    return means.reshape(usable.shape), averaging_error(means[finite], sizes[finite], width)


def averaging_error(means: Floats, sizes: Floats, terms: int) -> tuple[float, float]:
    """Bound the rounding in sums, given the sums of their terms' magnitudes.

    Only cancellation counts as absolute, so a huge penalty on one action taints no other.
    """
    relative = (terms + 2) * EPSILON / 2
    return relative * float((sizes - np.abs(means)).max(initial=0)), relative


def _read_only(arrays: Any) -> Any:
    for array in arrays:
        array.flags.writeable = False
    return arrays
