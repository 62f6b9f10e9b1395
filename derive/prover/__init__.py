"""The untrusted prover. It searches for certificates; a fault here costs a proof, not the truth."""

from .derivation import Passage, suppositions
from .links import Link
from .prover import BUDGET, Proof, Prover

__all__ = ["BUDGET", "Link", "Passage", "Proof", "Prover", "suppositions"]
