"""Test a claim on cases that meet its hypotheses, and search for a small counterexample."""

from .evidence import Counterexample, Evidence, Quantity
from .examination import examine
from .limits import BUDGET
from .screening import screen

__all__ = ["BUDGET", "Counterexample", "Evidence", "Quantity", "examine", "screen"]
