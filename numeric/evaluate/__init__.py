"""One evaluator for any term: on a batch of cases in floats, or on one case without rounding.

It reads terms as they are written, and shares no code with the kernel.
"""

from .axes import Unsupported
from .values import evaluate, evaluate_batch

__all__ = ["Unsupported", "evaluate", "evaluate_batch"]
