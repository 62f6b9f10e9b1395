"""Finite Markov decision processes, validated once so that solvers can trust them."""

from .checks import ModelError
from .model import MDP
from .outcomes import Outcomes

__all__ = ["MDP", "ModelError", "Outcomes"]
