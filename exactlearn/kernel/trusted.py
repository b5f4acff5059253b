"""The closed list of rules that a derivation may use. A step by any other verifies nothing."""

from importlib import import_module

from .rule import Rule

# By module. A rule is listed here as well as where it is tried, so that trusting it is a decision.
TRUSTED = {
    "cli.reproduction.back_references": "_Recalled",
    "engine.boundaries": "ByBoundary",
    "engine.enclosure.search": "ByBalls",
    "engine.rules.algebra": "LawVariance VariableMoments Constant Linearity DivergentTerm "
    "IndependentFactors VarianceOfSum SquareAboutMean ProductOfDraws Tower SeparateDraws",
    "engine.rules.calculus": "WriteOut Calculus ClosedForm Differentiate",
    "engine.rules.closure": "AffineMap MergeSummands",
    "engine.rules.conditioning": "FixedValue TakeOutKnown DropIndependent Sufficiency Quotient "
    "ObservedValues",
    "engine.rules.definitions": "Definition CovarianceByMoments LawFormula OwnLaw OwnRule OwnSearch "
    "SplitOnFree",
    "engine.rules.delta_elimination": "OnAtoms DeltaElimination",
    "engine.rules.densities": "ByDensity ByPosterior ByMarginal TotalExpectation",
    "engine.rules.enumeration": "Enumeration ManyForms ConditionalTable",
    "engine.rules.integration": "Collect GeneratingFunction ByCdf IntegrateOut",
    "engine.rules.iterated": "Existence",
    "engine.rules.joint.densities": "ChangeOfMeasure JointDensityAt",
    "engine.rules.joint.dirichlet": "MixedMoments MultinomialGenerating MergedCategories StickBreaking "
    "StickBreakingGiven DirichletPosterior DirichletSamplePosterior",
    "engine.rules.joint.gaussian": "LinearCovariance LinearLaw NormalConditional Regression "
    "NormalCoordinates LogNormalProduct",
    "engine.rules.joint.quadratic": "ExponentialTilt Cochran Polar Studentised",
    "engine.rules.joint.stein": "Isserlis Orthants",
    "engine.rules.laws": "ByValues OfLaw LawFromKernel DensityAtPoint",
    "engine.rules.local_conditions": "CaseByCase TermByTerm OperationsFirst",
    "engine.rules.normal_forms": "NormalForm",
    "engine.rules.quantiles": "EachValue Endless FirstInteger InvertCdf",
    "engine.rules.regions.rule": "OverRegions",
    "engine.rules.sampling.order_statistics": "OrderEvent UniformOrder DiscreteOrder OrderStatisticDensity "
    "ExponentialMoments GivenExtreme",
    "engine.rules.sampling.polynomials": "SampleMoments",
    "engine.rules.sampling.posterior": "SampleBayesRule",
    "engine.rules.sampling.single": "Exchangeable JointAverage DistributionFree SplitOnSize "
    "SplitOnSingleDraw SeparateNamedDraws TabulateStatistics WriteOutDraws",
    "engine.rules.sampling.sums": "SplitSums Factorise TwoValued SumLaw NormalSample",
    "engine.rules.substitution": "Substitute Arithmetic",
    "engine.rules.unfolding": "Alias Membership SumOut SumOutFew SplitMixture",
    "proof.general.identities": "Definitions CovarianceExpanded GivenEvent Linearity DropIndependent "
    "SameLaw Tower PutBackKnown Independence ByCases ForAnyNumbers KnownValues",
    "proof.general.inequalities": "Jensen Monotonicity CauchySchwarz Consequence",
    "proof.general.instances": "Instance",
    "proof.matrices.rules": "Assumed Implied QuadraticForm CompletedSquares ByEntries Diagonal Inherited "
    "InvertibleFactors LowRank OwnTranspose MatrixCounterexample",
    "proof.measurability.lemmas": "Projection SumsAndProducts IndexedSum Continuous KnownBorel AssumedBorel "
    "OrderStatistic FirstLeast Pieces Preimage CountablyValued MatrixEntry Inversion",
    "proof.measurability.rules": "Evident Parameterization SameEitherWay Section",
    "proof.parameters.rules": "Solver ByParts ByCases Evaluated AlmostSurely FailingPart Counterexample "
    "Constants Rewriting BelowInfinity NoRoot LeastAt",
    "proof.sigma.rules": "BorelFunction NoFailure Witness FailedObligation",
    "proof.steps.independence": "SeparateSources Factorises Correlated",
    "proof.steps.rules": "ByAlgebra ByPremise FailsAt",
    "proof.verb": "FailsInCase",
}


def is_trusted(rule: Rule) -> bool:
    kind = type(rule)
    is_listed = kind.__name__ in TRUSTED.get(kind.__module__.removeprefix("exactlearn."), "").split()
    return is_listed and getattr(import_module(kind.__module__), kind.__name__) is kind
