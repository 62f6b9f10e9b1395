"""The library's claims that are checked by seeded experiments against exact answers."""

from rlproof.experiments.catalogue import EXPERIMENTS
from rlproof.experiments.experiment import Curve, Experiment, Outcome

__all__ = ["EXPERIMENTS", "Curve", "Experiment", "Outcome"]
