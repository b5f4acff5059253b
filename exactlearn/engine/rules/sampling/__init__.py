"""Samples of symbolic size, or from laws that are not finite."""

from ..base import Move
from .order_statistics import (
    DiscreteOrder,
    ExponentialMoments,
    GivenExtreme,
    OrderEvent,
    RankedDraw,
    UniformOrder,
)
from .posterior import Posterior
from .single import (
    BesideExtremes,
    EveryDraw,
    Exchangeable,
    JointAverage,
    LeastSize,
    OneDraw,
    RanksOnly,
    Tabulated,
)
from .sums import Factorise, NormalSample, SplitSums, SumLaw, TwoValued

BEFORE_PARTS: tuple[type[Move], ...] = (JointAverage,)
ON_CONDITIONS: tuple[type[Move], ...] = (
    Posterior,
    SplitSums,
    Exchangeable,
    RanksOnly,
    LeastSize,
    BesideExtremes,
)
ON_AVERAGES: tuple[type[Move], ...] = (
    Factorise,
    OrderEvent,
    ExponentialMoments,
    DiscreteOrder,
    TwoValued,
    SumLaw,
    OneDraw,
    UniformOrder,
    GivenExtreme,
    NormalSample,
    Tabulated,
    RankedDraw,
)
LAST: tuple[type[Move], ...] = (EveryDraw,)
