"""The update rules that `algos` runs, and the claims behind each algorithm."""

from . import learning, planning, policy
from .rule import Algorithm, Rule

_AREAS = (planning, learning, policy)
RULES: dict[str, Rule] = {
    value.name: value for area in _AREAS for value in vars(area).values() if isinstance(value, Rule)
}
ALGORITHMS: dict[str, Algorithm] = {one.name: one for area in _AREAS for one in area.ALGORITHMS}

__all__ = ["ALGORITHMS", "RULES", "Algorithm", "Rule"]
