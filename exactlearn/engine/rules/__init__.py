"""The rules, in the order in which they are tried."""

from exactlearn.kernel.rule import Rule

from . import joint, quantiles, regions, sampling
from .algebra import (
    Constant,
    DivergentTerm,
    IndependentFactors,
    LawVariance,
    Linearity,
    ProductOfDraws,
    SeparateDraws,
    SquareAboutMean,
    Tower,
    VariableMoments,
    VarianceOfSum,
)
from .calculus import Calculus, ClosedForm, Differentiate, WriteOut
from .closure import AffineMap, MergeSummands
from .conditioning import DropIndependent, FixedValue, ObservedValues, Quotient, Sufficiency, TakeOutKnown
from .definitions import CovarianceByMoments, Definition, LawFormula, OwnLaw, OwnRule, OwnSearch, SplitOnFree
from .delta_elimination import DeltaElimination, OnAtoms
from .densities import ByDensity, ByMarginal, ByPosterior, TotalExpectation
from .enumeration import ConditionalTable, Enumeration, ManyForms
from .integration import ByCdf, Collect, GeneratingFunction, IntegrateOut
from .iterated import Existence
from .laws import ByValues, DensityAtPoint, LawFromKernel, OfLaw
from .local_conditions import CaseByCase, OperationsFirst, TermByTerm
from .normal_forms import NormalForm
from .sampling.polynomials import SampleMoments
from .unfolding import Alias, Membership, SplitMixture, SumOut, SumOutFew

# Tried before the nouns inside an expression are evaluated.
BEFORE_PARTS: tuple[type[Rule], ...] = (
    NormalForm,
    OwnSearch,
    WriteOut,
    Definition,
    CaseByCase,
    Differentiate,
    TermByTerm,
    OperationsFirst,
    LawVariance,
    *joint.BEFORE_PARTS,
    VarianceOfSum,
    CovarianceByMoments,
    Tower,
    TotalExpectation,
    OfLaw,
    DensityAtPoint,
    *sampling.BEFORE_PARTS,
    SplitOnFree,
)

WITH_PARTS_KNOWN: tuple[type[Rule], ...] = (
    OwnRule,
    ManyForms,
    LawFormula,
    *quantiles.RULES,
    OnAtoms,
    Collect,
    Constant,
    # Conditions are simplified, and then removed.
    Membership,
    FixedValue,
    TakeOutKnown,
    DropIndependent,
    *sampling.ON_CONDITIONS,
    Sufficiency,
    OwnLaw,
    SeparateDraws,
    Alias,
    AffineMap,
    *joint.ON_CONDITIONS,
    ByPosterior,
    ByDensity,
    ObservedValues,
    Quotient,
    # An average is taken apart.
    Linearity,
    DivergentTerm,
    IndependentFactors,
    SquareAboutMean,
    ProductOfDraws,
    # What is left is averaged over one source at a time: known forms first.
    SampleMoments,
    VariableMoments,
    *sampling.ON_AVERAGES,
    MergeSummands,
    *joint.ON_AVERAGES,
    ByValues,
    LawFromKernel,
    ByMarginal,
    SplitMixture,
    DeltaElimination,
    SumOutFew,
    GeneratingFunction,
    *regions.RULES,
    ByCdf,
    IntegrateOut,
    SumOut,
    *sampling.LAST,
    Existence,
    ConditionalTable,
    Enumeration,
)

ON_PLAIN_EXPRESSIONS: tuple[type[Rule], ...] = (Calculus, ClosedForm)
