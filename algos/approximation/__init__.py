"""Function approximators behind one protocol."""

from algos.approximation.linear import Active, FeatureMap, Features, Linear, OneHot, Table
from algos.approximation.network import Network
from algos.approximation.protocol import Approximator, Array, Linearisation

__all__ = [
    "Active",
    "Approximator",
    "Array",
    "FeatureMap",
    "Features",
    "Linear",
    "Linearisation",
    "Network",
    "OneHot",
    "Table",
]
