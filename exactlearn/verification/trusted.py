"""The closed list of rules that a derivation may use. A step by any other verifies nothing."""

from importlib import import_module

from exactlearn.engine import rules
from exactlearn.model.derivation import Rule

_SEARCH_RULES = frozenset([*rules.BEFORE_PARTS, *rules.WITH_PARTS_KNOWN, *rules.ON_PLAIN_EXPRESSIONS])

# By name, so that checking a value does not import the prover.
OTHER_RULES = {
    "engine.boundaries": "ByBoundary",
    "engine.rules.substitution": "Substitute Arithmetic",
    "proof.boundaries": "FailsInCase",
    "proof.general.identities": "Linearity DropIndependent SameLaw Tower PutBackKnown Independence ByCases "
    "Definitions SpreadOut GivenEvent ForAnyNumbers KnownValues",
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
    is_listed = kind.__name__ in OTHER_RULES.get(kind.__module__.removeprefix("exactlearn."), "").split()
    return kind in _SEARCH_RULES or (
        is_listed and getattr(import_module(kind.__module__), kind.__name__) is kind
    )
