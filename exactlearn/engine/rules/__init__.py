"""The rules, in the order in which they are tried."""

from exactlearn.kernel.rule import Rule

from . import joint, quantiles, regions, sampling
from .algebra import (
    Constant,
    DivergentTerm,
    Independence,
    Linearity,
    ProductOfDraws,
    SeparateDraws,
    SquareAboutMean,
    Tower,
    VarianceOfSum,
)
from .calculus import Calculus, ClosedForm, WriteOut
from .closure import AffineMap, MergeSummands
from .conditioning import DropIndependent, FixedValue, ObservedValues, Quotient, Sufficiency, TakeOutKnown
from .definitions import Definition, LawFormula, OwnLaw, OwnRule, OwnSearch, SplitOnFree, Spread
from .delta_elimination import OnAtoms, Sift
from .densities import ByDensity, ByMarginal, ByPosterior, TotalExpectation
from .derivatives import Differentiate
from .enumeration import ConditionalTable, Enumeration, ManyForms
from .guards import CaseByCase
from .indices import OperationsFirst, TermByTerm
from .integration import ByCdf, Collect, GeneratingFunction, IntegrateOut
from .iterated import Existence
from .laws import ByKernel, ByValues, DensityAtPoint, OfLaw
from .moments import LawVariance, VariableMoments
from .sampling.polynomials import SampleMoments
from .unfolding import Alias, Membership, SplitMixture, SumOut, SumOutFew

# Tried before the nouns inside an expression are evaluated.
BEFORE_PARTS: tuple[type[Rule], ...] = (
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
    Spread,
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
    Independence,
    SquareAboutMean,
    ProductOfDraws,
    # What is left is averaged over one source at a time: known forms first.
    SampleMoments,
    VariableMoments,
    *sampling.ON_AVERAGES,
    MergeSummands,
    *joint.ON_AVERAGES,
    ByValues,
    ByKernel,
    ByMarginal,
    SplitMixture,
    Sift,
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
