"""Gaussian vectors and other joint laws."""

from exactlearn.kernel.rule import Rule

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

BEFORE_PARTS: tuple[type[Rule], ...] = (LinearCovariance, JointDensityAt, DirichletSamplePosterior)
ON_CONDITIONS: tuple[type[Rule], ...] = (
    NormalConditional,
    LinearLaw,
    Isserlis,
    DirichletPosterior,
    StickBreakingGiven,
)
ON_AVERAGES: tuple[type[Rule], ...] = (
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
