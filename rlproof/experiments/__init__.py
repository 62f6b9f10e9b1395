"""The library's claims that are checked by seeded experiments against exact answers."""

from rlproof.experiments import learning, policy
from rlproof.experiments.experiment import Curve, Experiment, Outcome

EXPERIMENTS: tuple[Experiment, ...] = (*learning.EXPERIMENTS, *policy.EXPERIMENTS)

__all__ = ["EXPERIMENTS", "Curve", "Experiment", "Outcome"]
