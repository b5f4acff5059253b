"""Samples of symbolic size, or from laws that are not finite."""

from exactlearn.kernel.rule import Rule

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

BEFORE_PARTS: tuple[type[Rule], ...] = (JointAverage,)
ON_CONDITIONS: tuple[type[Rule], ...] = (
    SampleBayesRule,
    SplitSums,
    Exchangeable,
    DistributionFree,
    SplitOnSize,
    SeparateNamedDraws,
)
ON_AVERAGES: tuple[type[Rule], ...] = (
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
LAST: tuple[type[Rule], ...] = (WriteOutDraws,)
