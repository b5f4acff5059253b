"""Relative entropy, in nats, and its inverse."""

from __future__ import annotations

from typing import Any

from flint import arb
from sympy import Add, Basic, Eq, Expr, Matrix, Ne, Or, S, Tuple, log, sqrt

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.joint import MultivariateNormal
from exactlearn.model.laws.normal import Normal
from exactlearn.model.named import Computed
from exactlearn.model.node import Scalar
from exactlearn.numbers.powers import exponential

from .confidence_limits import entropy_limit
from .formulas import BoundFormula, letters

_MOST_ATOMS = 2_000
q, c = letters("q c")


def first_that_holds(context: Context, *cases: tuple[Any, Basic]) -> Basic:
    """Cases (a function that gives the value, its condition), less those that the context rules out."""
    kept = []
    for value, condition in cases:
        holds = context.truth(condition)
        if holds is not False:
            kept.append((value(), S.true if holds else condition))
        if holds:
            break
    return kept[0][0] if len(kept) == 1 else Cases(kept)


def _entropy_term(mass: Expr, reference: Expr, context: Context) -> Expr:
    """mass log(mass/reference), where the reference is 0 only if the mass is."""
    return first_that_holds(
        context, (lambda: S.Zero, Eq(mass, 0)), (lambda: mass * log(mass / reference), S.true)
    )


def binary_entropy(level: Expr, mean: Expr) -> Expr:
    """kl(level || mean), for 0 < mean < level <= 1."""
    rest = S.Zero if level == 1 else (1 - level) * log((1 - level) / (1 - mean))
    return level * log(level / mean) + rest


def _between_tables(law: Distribution, reference: Distribution, context: Context) -> Expr:
    if (needed := max(law.size or 0, reference.size or 0)) > (limit := raised(_MOST_ATOMS)):
        raise over_budget(
            f"KL takes laws with at most {limit:,} values: for a product, add its factors' KL",
            needed,
            limit,
        )
    masses, references = dict(law.table()), dict(reference.table())
    if len(masses | references) > 1 and Tuple(*masses, *references).free_symbols:
        raise NoClosedForm("KL must know which values of the two laws coincide: give them as numbers")
    pairs = [(mass, references.get(point, S.Zero)) for point, mass in masses.items()]
    unmatched = (Eq(other, 0) & Ne(mass, 0) for mass, other in pairs if not other.is_positive)
    return first_that_holds(
        context,
        (lambda: S.Infinity, Or(*(claim for claim in unmatched if context.truth(claim) is not False))),
        (lambda: Add(*(_entropy_term(mass, other, context) for mass, other in pairs if other != 0)), S.true),
    )


def _between_vectors(law: MultivariateNormal, reference: MultivariateNormal, context: Context) -> Expr:
    (mean, spread), (centre, scale) = (map(Matrix, each.args) for each in (law, reference))
    volume, unit = spread.det(), scale.det()
    if not context.truth(Ne(volume, 0) | Ne(unit, 0)):
        raise NoClosedForm(
            "KL needs one of the two covariances to be invertible: drop the redundant coordinates, or say "
            "where one is with assuming="
        )

    def between_densities() -> Expr:
        inverse, shift = scale.inv(), mean - centre
        distance = (inverse * spread).trace() + (shift.T * inverse * shift)[0]
        return (distance - law.dimension + log(unit / volume)) / 2

    return first_that_holds(
        context, (lambda: S.Infinity, Eq(volume, 0) | Eq(unit, 0)), (between_densities, S.true)
    )


class KL(Computed, Scalar):
    """KL(Q || P) = E_Q[log dQ/dP], in nats, between finite or normal laws. It may be infinite."""

    text, latex = "KL(%s || %s)", r"\operatorname{KL}\left(%s \,\middle\|\, %s\right)"
    meaning = "the mean, under the first law, of the natural logarithm of their ratio, with 0 log 0 = 0"

    def __new__(cls, law: Any, reference: Any) -> KL:
        if not (isinstance(law, Distribution) and isinstance(reference, Distribution)):
            raise InvalidModel("KL takes two laws, such as Bernoulli(p), Finite({value: mass}) or Law(X)")
        if law.dimension != reference.dimension:
            raise InvalidModel(f"{law} and {reference} differ in dimension: give laws on one space")
        return cls.make(law, reference)

    def compute(self, context: Context) -> Basic:
        law, reference = self.args
        if (law.size and reference.is_continuous) or (law.is_continuous and reference.size):
            return S.Infinity
        if law.size and reference.size:
            return _between_tables(law, reference, context)
        if isinstance(law, Normal) and isinstance(reference, Normal):
            (mean, variance, _), (centre, scale, _) = law.args, reference.args
            return ((variance + (mean - centre) ** 2) / scale - 1 + log(scale / variance)) / 2
        if isinstance(law, MultivariateNormal) and isinstance(reference, MultivariateNormal):
            return _between_vectors(law, reference, context)
        raise NoClosedForm(
            f"no rule gives {self}: write it as E(log(ratio of the densities)) under the first law"
        )


class KLInverse(BoundFormula):
    """The largest p with kl(q || p) <= c, where kl is the relative entropy of two Bernoulli laws."""

    title = "the inverse of kl"
    meaning = "the largest p with kl(q || p) <= c"
    letters = (q, c)
    hypotheses = (((q >= 0) & (q <= 1), "q in [0, 1]"), (c >= 0, "a nonnegative c"))

    def __new__(cls, q: Any, c: Any) -> KLInverse:
        return cls.read(q, c)

    def value(self, context: Context) -> Basic:
        mean, budget = self.args
        if context.truth(Eq(mean, 1) | Eq(budget, 0)):
            return mean
        if context.truth(Eq(mean, 0)):
            return 1 - exponential(-budget)
        if mean == S.Half:
            return (1 + sqrt(1 - exponential(-2 * budget))) / 2
        raise NoClosedForm(f"{self} has no closed form: give numbers, and use enclose")

    def enclosure(self, bits: int) -> arb:
        mean, budget = self.args
        return entropy_limit(mean, budget, bits)
