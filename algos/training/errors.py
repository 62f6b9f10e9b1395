"""What a learner raises."""

from typing import Any


class LearningError(ValueError):
    """A learner cannot go on with what it was given."""


class SettingError(LearningError):
    """An argument is out of range or of the wrong shape."""


class SpaceError(LearningError):
    """The method cannot work with this observation or action space."""


class CoverageError(LearningError):
    """The behaviour policy never takes an action that the target policy may take."""


class BadEnvironmentError(LearningError):
    """The environment cannot be made, or it returned something unusable such as a NaN."""


class DivergenceError(LearningError, ArithmeticError):
    """The parameters grew without bound."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a learner. ``result`` is what it would have returned at that point."""

    def __init__(self, result: Any = None) -> None:
        super().__init__()
        self.result = result
