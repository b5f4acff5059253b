"""Gaussian vectors and other joint laws."""

from ..base import Move
from .densities import ChangeOfMeasure, JointDensityAt
from .dirichlet import (
    DirichletPosterior,
    DirichletSamplePosterior,
    MergedCategories,
    MixedMoments,
    MultinomialGenerating,
    StickBreaking,
    StickBreakingGiven,
)
from .gaussian import (
    LinearCovariance,
    LinearLaw,
    LogNormalProduct,
    NormalConditional,
    NormalCoordinates,
    Regression,
)
from .quadratic import Cochran, ExponentialTilt, Polar, Studentised
from .stein import Isserlis, Orthants

BEFORE_PARTS: tuple[type[Move], ...] = (LinearCovariance, JointDensityAt, DirichletSamplePosterior)
ON_CONDITIONS: tuple[type[Move], ...] = (
    NormalConditional,
    LinearLaw,
    Isserlis,
    DirichletPosterior,
    StickBreakingGiven,
)
ON_AVERAGES: tuple[type[Move], ...] = (
    LogNormalProduct,
    ExponentialTilt,
    Orthants,
    Polar,
    Cochran,
    Studentised,
    Regression,
    NormalCoordinates,
    MixedMoments,
    MultinomialGenerating,
    MergedCategories,
    StickBreaking,
    ChangeOfMeasure,
)
