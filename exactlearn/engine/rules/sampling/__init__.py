"""Samples of symbolic size, or from laws that are not finite."""

from ..base import Move
from .order_statistics import (
    DiscreteOrder,
    ExponentialMoments,
    GivenExtreme,
    OrderEvent,
    OrderStatisticDensity,
    UniformOrder,
)
from .posterior import SampleBayesRule
from .single import (
    DistributionFree,
    Exchangeable,
    JointAverage,
    SeparateNamedDraws,
    SplitOnSingleDraw,
    SplitOnSize,
    TabulateStatistics,
    WriteOutDraws,
)
from .sums import Factorise, NormalSample, SplitSums, SumLaw, TwoValued

BEFORE_PARTS: tuple[type[Move], ...] = (JointAverage,)
ON_CONDITIONS: tuple[type[Move], ...] = (
    SampleBayesRule,
    SplitSums,
    Exchangeable,
    DistributionFree,
    SplitOnSize,
    SeparateNamedDraws,
)
ON_AVERAGES: tuple[type[Move], ...] = (
    Factorise,
    OrderEvent,
    ExponentialMoments,
    DiscreteOrder,
    TwoValued,
    SumLaw,
    SplitOnSingleDraw,
    UniformOrder,
    GivenExtreme,
    NormalSample,
    TabulateStatistics,
    OrderStatisticDensity,
)
LAST: tuple[type[Move], ...] = (WriteOutDraws,)
