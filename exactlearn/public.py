"""Every name that `exactlearn` offers."""

from exactlearn.checker.checking import check
from exactlearn.engine import derive, exact
from exactlearn.engine.enclosure import enclose
from exactlearn.engine.sweep import sweep
from exactlearn.errors import ExactLearnError, InvalidModel, NoClosedForm, StaleFile, TooLarge, Undefined
from exactlearn.extras import MissingExtra
from exactlearn.interop.scipy_laws import to_scipy
from exactlearn.interop.sympy_laws import from_sympy
from exactlearn.learning.bounds.comparing import compare_bounds
from exactlearn.learning.bounds.confidence import (
    ClopperPearson,
    HoldoutBound,
    McAllesterBound,
    OccamBound,
    PACBayesBound,
    RademacherBound,
)
from exactlearn.learning.bounds.counting import MassartBound, SauerBound, VCGeneralisationBound
from exactlearn.learning.bounds.entropy import KL, KLInverse
from exactlearn.learning.bounds.least import Least
from exactlearn.learning.bounds.tails import Bernstein, Cantelli, Chebyshev, Chernoff, Hoeffding, Markov
from exactlearn.learning.bounds.uniform import DKW, UnionBound, VCBound
from exactlearn.learning.classes.capacity import Growth, VCDimension
from exactlearn.learning.classes.halfspaces import HalfSpaces
from exactlearn.learning.classes.kolmogorov import Kolmogorov, Smirnov
from exactlearn.learning.classes.labellings import Labellings, Shatters
from exactlearn.learning.classes.line import Intervals, Thresholds
from exactlearn.learning.decisions import BayesActions, PosteriorRisk
from exactlearn.learning.dictionaries import Dictionary
from exactlearn.learning.games.problem import DecisionProblem
from exactlearn.learning.linear import Determinant
from exactlearn.learning.losses import absolute, hinge, log_loss, pinball, squared, zero_one
from exactlearn.learning.processes import Deviation, GhostDeviation, RademacherComplexity
from exactlearn.learning.ridge import Ridge
from exactlearn.learning.tasks import Task
from exactlearn.limits.budget import budget
from exactlearn.model.branching import Indicator
from exactlearn.model.data.listed import Data
from exactlearn.model.data.spreadsheets import read_csv
from exactlearn.model.derivation import Derivation, Step
from exactlearn.model.extremes import Max, Min
from exactlearn.model.function_classes import ArbitraryClass
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.laws.bounded import Beta, Uniform
from exactlearn.model.laws.compound import Compound
from exactlearn.model.laws.countable import Geometric, NegativeBinomial, Poisson
from exactlearn.model.laws.counts import Bernoulli, Binomial, DiscreteUniform, Hypergeometric
from exactlearn.model.laws.finite import Dirac, Finite, Rademacher
from exactlearn.model.laws.gamma import ChiSquared, Exponential, Gamma
from exactlearn.model.laws.joint import Dirichlet, MultivariateNormal
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.laws.multinomial import Multinomial
from exactlearn.model.laws.normal import Normal
from exactlearn.model.laws.symmetric import Cauchy, Laplace, StudentT
from exactlearn.model.laws.written import Density, Mass
from exactlearn.model.queries import Cov, E, Law, P, Var
from exactlearn.model.samples import Sample
from exactlearn.model.sigma import MeasurableSpace, sigma
from exactlearn.model.table import Table
from exactlearn.model.unknown_functions import Borel, Bounded
from exactlearn.model.variables import rv
from exactlearn.notes.results import Macro
from exactlearn.notes.writing import write_macros
from exactlearn.numbers.matrices import Singular
from exactlearn.plots.curves import plot_sweep, plot_tail
from exactlearn.plots.laws import plot_law
from exactlearn.plots.risks import plot_learning_curve, plot_risks
from exactlearn.proof.matrices.statements import MatrixSum, PositiveSemidefinite
from exactlearn.proof.measurability.statements import JointlyMeasurable, MeasurableSections, NonBorelSet
from exactlearn.proof.proving import prove
from exactlearn.proof.sigma.listing import Atoms, Members
from exactlearn.proof.sigma.statements import Measurable, PosteriorVersion
from exactlearn.proof.verdict import Verdict
from exactlearn.render.notebook import init_notebook, show
from exactlearn.simulation import Simulation, simulate

__all__ = [
    "DKW",
    "KL",
    "Arbitrary",
    "ArbitraryClass",
    "Atoms",
    "BayesActions",
    "Bernoulli",
    "Bernstein",
    "Beta",
    "Binomial",
    "Borel",
    "Bounded",
    "Cantelli",
    "Cauchy",
    "Chebyshev",
    "Chernoff",
    "ChiSquared",
    "ClopperPearson",
    "Compound",
    "Cov",
    "Data",
    "DecisionProblem",
    "Density",
    "Derivation",
    "Determinant",
    "Deviation",
    "Dictionary",
    "Dirac",
    "Dirichlet",
    "DiscreteUniform",
    "E",
    "ExactLearnError",
    "Exponential",
    "Finite",
    "Gamma",
    "Geometric",
    "GhostDeviation",
    "Growth",
    "HalfSpaces",
    "Hoeffding",
    "HoldoutBound",
    "Hypergeometric",
    "Indicator",
    "Intervals",
    "InvalidModel",
    "JointlyMeasurable",
    "KLInverse",
    "Kolmogorov",
    "Labellings",
    "Laplace",
    "Law",
    "Least",
    "Macro",
    "Markov",
    "Mass",
    "MassartBound",
    "MatrixSum",
    "Max",
    "McAllesterBound",
    "Measurable",
    "MeasurableSections",
    "MeasurableSpace",
    "Members",
    "Min",
    "MissingExtra",
    "Mixture",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "NoClosedForm",
    "NonBorelSet",
    "Normal",
    "OccamBound",
    "P",
    "PACBayesBound",
    "Poisson",
    "PositiveSemidefinite",
    "PosteriorRisk",
    "PosteriorVersion",
    "Rademacher",
    "RademacherBound",
    "RademacherComplexity",
    "Ridge",
    "Sample",
    "SauerBound",
    "Shatters",
    "Simulation",
    "Singular",
    "Smirnov",
    "StaleFile",
    "Step",
    "StudentT",
    "Table",
    "Task",
    "Thresholds",
    "TooLarge",
    "Undefined",
    "Uniform",
    "UnionBound",
    "VCBound",
    "VCDimension",
    "VCGeneralisationBound",
    "Var",
    "Verdict",
    "absolute",
    "budget",
    "check",
    "compare_bounds",
    "derive",
    "enclose",
    "exact",
    "from_sympy",
    "hinge",
    "init_notebook",
    "log_loss",
    "pinball",
    "plot_law",
    "plot_learning_curve",
    "plot_risks",
    "plot_sweep",
    "plot_tail",
    "prove",
    "read_csv",
    "rv",
    "show",
    "sigma",
    "simulate",
    "squared",
    "sweep",
    "to_scipy",
    "write_macros",
    "zero_one",
]
