"""The closed list of rules that a derivation may use. A step by any other verifies nothing."""

from importlib import import_module

from .rule import Rule

# By module. A rule is listed here as well as where it is tried, so that trusting it is a decision.
TRUSTED = {
    "engine.boundaries": "ByBoundary",
    "engine.enclosure.search": "ByBalls",
    "engine.rules.algebra": "Constant Linearity DivergentTerm Independence VarianceOfSum SquareAboutMean "
    "ProductOfDraws Tower SeparateDraws",
    "engine.rules.calculus": "WriteOut Calculus ClosedForm",
    "engine.rules.closure": "AffineMap MergeSummands",
    "engine.rules.conditioning": "FixedValue TakeOutKnown DropIndependent Sufficiency Quotient "
    "ObservedValues",
    "engine.rules.definitions": "Definition Spread LawFormula OwnLaw OwnRule OwnSearch SplitOnFree",
    "engine.rules.delta_elimination": "OnAtoms Sift",
    "engine.rules.densities": "ByDensity ByPosterior ByMarginal TotalExpectation",
    "engine.rules.derivatives": "Differentiate",
    "engine.rules.enumeration": "Enumeration ManyForms ConditionalTable",
    "engine.rules.guards": "CaseByCase",
    "engine.rules.indices": "TermByTerm OperationsFirst",
    "engine.rules.integration": "Collect GeneratingFunction ByCdf IntegrateOut",
    "engine.rules.iterated": "Existence",
    "engine.rules.joint.densities": "ChangeOfMeasure JointDensityAt",
    "engine.rules.joint.dirichlet": "MixedMoments MultinomialGenerating MergedCategories StickBreaking "
    "StickBreakingGiven DirichletPosterior DirichletSamplePosterior",
    "engine.rules.joint.gaussian": "LinearCovariance LinearLaw NormalConditional Regression "
    "NormalCoordinates LogNormalProduct",
    "engine.rules.joint.quadratic": "ExponentialTilt Cochran Polar Studentised",
    "engine.rules.joint.stein": "Isserlis Orthants",
    "engine.rules.laws": "ByValues OfLaw ByKernel DensityAtPoint",
    "engine.rules.moments": "LawVariance VariableMoments",
    "engine.rules.quantiles.inversion": "Endless FirstInteger InvertCdf",
    "engine.rules.quantiles.questions": "EachValue",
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
    "proof.boundaries": "FailsInCase",
    "proof.general.identities": "Definitions SpreadOut GivenEvent Linearity DropIndependent SameLaw Tower "
    "PutBackKnown Independence ByCases ForAnyNumbers KnownValues",
    "proof.general.inequalities": "Jensen Monotonicity CauchySchwarz Consequence",
    "proof.general.instances": "Instance",
    "proof.matrices.rules": "Assumed Implied QuadraticForm CompletedSquares ByEntries Diagonal Inherited "
    "InvertibleFactors LowRank OwnTranspose MatrixCounterexample",
    "proof.measurability.lemmas": "Projection SumsAndProducts IndexedSum Continuous KnownBorel AssumedBorel "
    "OrderStatistic FirstLeast Pieces Preimage CountablyValued MatrixEntry Inversion",
    "proof.measurability.rules": "Evident Parameterization SameEitherWay Section",
    "proof.parameters.rules": "Solver ByParts ByCases Evaluated AlmostSurely FailingPart Counterexample",
    "proof.parameters.sign_rules": "Constants Rewriting BelowInfinity NoRoot LeastAt",
    "proof.sigma.rules": "BorelFunction NoFailure Witness FailedObligation",
}


def is_trusted(rule: Rule) -> bool:
    kind = type(rule)
    is_listed = kind.__name__ in TRUSTED.get(kind.__module__.removeprefix("exactlearn."), "").split()
    return is_listed and getattr(import_module(kind.__module__), kind.__name__) is kind
