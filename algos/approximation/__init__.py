"""Function approximators behind one protocol."""

from algos.approximation.bases import FourierBasis, TileCoding, WaveletBasis
from algos.approximation.linear import (
    Active,
    FeatureMap,
    Features,
    Linear,
    OneHot,
    PairLinear,
    Table,
)
from algos.approximation.network import Network
from algos.approximation.protocol import Approximator, Array, Linearisation

__all__ = [
    "Active",
    "Approximator",
    "Array",
    "FeatureMap",
    "Features",
    "FourierBasis",
    "Linear",
    "Linearisation",
    "Network",
    "OneHot",
    "PairLinear",
    "Table",
    "TileCoding",
    "WaveletBasis",
]
