"""Gaussian vectors and other joint laws."""

from ..base import Move
from .densities import AgainstDensity, JointDensityAt
from .dirichlet import (
    CountsGenerating,
    DirichletPosterior,
    MergedCategories,
    MixedMoments,
    OneAtATime,
    OneAtATimeGiven,
    SamplePosterior,
)
from .gaussian import (
    LinearCovariance,
    LinearLaw,
    LogNormalProduct,
    NormalConditional,
    NormalCoordinates,
    Regression,
)
from .quadratic import Cochran, Polar, Studentised, Tilt
from .stein import Isserlis, Orthants

BEFORE_PARTS: tuple[type[Move], ...] = (LinearCovariance, JointDensityAt, SamplePosterior)
ON_CONDITIONS: tuple[type[Move], ...] = (
    NormalConditional,
    LinearLaw,
    Isserlis,
    DirichletPosterior,
    OneAtATimeGiven,
)
ON_AVERAGES: tuple[type[Move], ...] = (
    LogNormalProduct,
    Tilt,
    Orthants,
    Polar,
    Cochran,
    Studentised,
    Regression,
    NormalCoordinates,
    MixedMoments,
    CountsGenerating,
    MergedCategories,
    OneAtATime,
    AgainstDensity,
)
