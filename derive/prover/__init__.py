"""The untrusted prover. It searches for certificates; a fault here costs a proof, not the truth."""

from ..limits import BUDGET
from .derivation import Passage, suppositions
from .links import Link
from .prover import Proof, Prover

__all__ = ["BUDGET", "Link", "Passage", "Proof", "Prover", "suppositions"]
