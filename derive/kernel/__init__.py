"""The trusted kernel: the only code whose faults could make a false claim `proved`.

It searches for nothing. A certificate is a tree of `Step`s, and `check` replays it.
"""

from .atoms import KernelError
from .rules import Sequent, Step, check, conclude, goal_of

__all__ = ["KernelError", "Sequent", "Step", "check", "conclude", "goal_of"]
