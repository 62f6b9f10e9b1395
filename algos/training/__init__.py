"""What all learners share: errors, checked settings, schedules and callbacks."""

from algos.training.errors import (
    BadEnvironmentError,
    CoverageError,
    DivergenceError,
    Interrupted,
    LearningError,
    SettingError,
    SpaceError,
)
from algos.training.progress import Callback, Every, Progress, asks_to_stop
from algos.training.schedules import LinearDecay, PerVisit, PowerDecay, Schedule, Setting
from algos.training.settings import FRACTION, POSITIVE, UNIT, Interval, one_of, whole_number

__all__ = [
    "FRACTION",
    "POSITIVE",
    "UNIT",
    "BadEnvironmentError",
    "Callback",
    "CoverageError",
    "DivergenceError",
    "Every",
    "Interrupted",
    "Interval",
    "LearningError",
    "LinearDecay",
    "PerVisit",
    "PowerDecay",
    "Progress",
    "Schedule",
    "Setting",
    "SettingError",
    "SpaceError",
    "asks_to_stop",
    "one_of",
    "whole_number",
]
