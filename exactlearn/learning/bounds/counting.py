"""Bounds that count a class's labellings: Sauer's and Massart's lemmas, and the VC generalisation bound."""

from __future__ import annotations

from typing import Any

from sympy import Add, And, Basic, Contains, Dummy, Expr, Integer, Ne, Or, S, Sum, binomial, log, sqrt

from exactlearn.limits.budget import over_budget, raised
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Indicator, Maximum
from exactlearn.model.context import Context
from exactlearn.model.laws.formulas import power
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample

from ..classes.base import InfiniteClass, LossClass, read_class
from ..classes.capacity import Growth, VCDimension
from ..classes.points import read_points
from ..dictionaries import Dictionary
from ..options import read_flag, read_word
from ..processes import value_at
from .confidence import RISK, risk
from .formulas import CONFIDENCE, SIZE, BoundFormula, DisplayedFormula, Hypothesis, delta, letters, n

_MOST_BITS = 10**9  # in all the terms of Sauer's sum
_MOST_SYMBOLIC_TERMS = 200
_INDEX = Dummy("i", integer=True)
d, growth, count, radius = letters("d G M r")
_DIMENSION: Hypothesis = (Contains(d, S.Integers) & (d >= 0), "a VC dimension d that is a whole number")


def _is_class(value: Any) -> bool:
    return isinstance(value, (InfiniteClass, LossClass, Dictionary, list, dict))


class SauerBound(BoundFormula):
    """C(n, 0) + ... + C(n, d): the most labellings of n points by a class of VC dimension d.

    Give the class or d. `form="exponential"` is (e n/d)^d, for n >= d >= 1; `form="polynomial"` is n^d + 1.
    """

    title = "Sauer's lemma"
    meaning = "Sauer: a class of VC dimension d gives n points at most C(n, 0) + ... + C(n, d) labellings"
    letters, hypotheses = (d, n), (_DIMENSION, SIZE)

    @guarded
    def __new__(cls, dimension: Any, n: Any, form: str = "sum") -> Any:
        forms = {"sum": SauerBound, "exponential": SauerExponentialBound, "polynomial": SauerPolynomialBound}
        read_word(form, "the form of Sauer's lemma", forms)
        return forms[form].read(VCDimension(dimension) if _is_class(dimension) else dimension, n)

    def value(self, context: Context) -> Basic:
        dimension, size = self.args
        if context.truth(dimension >= size):
            return power(Integer(2), size)
        if not dimension.is_Integer:
            return Sum(binomial(size, _INDEX), (_INDEX, 0, dimension))
        if not size.is_Integer and dimension <= _MOST_SYMBOLIC_TERMS:
            return Add(*(binomial(size, index) for index in range(dimension + 1)))
        if not size.is_Integer or dimension**2 * size.p.bit_length() > raised(_MOST_BITS):
            raise over_budget(f'Sauer\'s sum has too many terms at d = {dimension}: pass form="exponential"')
        total = term = 1
        for index in range(dimension):
            term = term * (size.p - index) // (index + 1)
            total += term
        return Integer(total)


class SauerExponentialBound(BoundFormula):
    title, letters = SauerBound.title, SauerBound.letters
    hypotheses = (*SauerBound.hypotheses, ((d >= 1) & (n >= d), "n >= d >= 1 in its exponential form"))
    meaning = "Sauer: a class of VC dimension d gives n >= d >= 1 points at most (e n/d)^d labellings"
    shape = (S.Exp1 * n / d) ** d


class SauerPolynomialBound(BoundFormula):
    title, letters, hypotheses = SauerBound.title, SauerBound.letters, SauerBound.hypotheses
    meaning = "Sauer: a class of VC dimension d gives n points at most n^d + 1 labellings"
    shape = n**d + 1


class VCGeneralisationBound(BoundFormula):
    """risk + sqrt((8/n) log(4 Growth(F, 2n)/delta)), for all classifiers at once, under the 0-1 loss.

    Give the class, or its VC dimension, for which Sauer's sum stands in for the growth function. The root
    bounds the gap on both sides, so an empirical risk of 0 gives the gap itself.
    """

    title = "the VC generalisation bound"
    meaning = (
        "Vapnik-Chervonenkis: risk + sqrt((8/n) log(4G/delta)), where G counts the labellings of 2n points"
    )
    letters = (risk, growth, n, delta)
    hypotheses = (RISK, SIZE, CONFIDENCE)
    shape = risk + sqrt(8 / n * log(4 * growth / delta))

    @guarded
    def __new__(cls, empirical_risk: Any, functions: Any, n: Any, delta: Any) -> VCGeneralisationBound:
        size = read_expression(n)
        cls.read(empirical_risk, 1, size, delta)  # so that a bad n is not reported as a bad 2n
        labellings = (Growth if _is_class(functions) else SauerBound)(functions, 2 * size)
        return cls.read(empirical_risk, labellings, size, delta)


class MassartFormula(DisplayedFormula):
    title = "Massart's lemma"
    letters, hypotheses, shape = (radius, count, n), (), radius * sqrt(2 * log(count)) / n


def _count_distinct(vectors: list[tuple[Expr, ...]]) -> Expr:
    """Vectors that are written differently may still be equal, at some parameters or outcomes."""
    if all(value.is_number for vector in vectors for value in vector):
        return Integer(len(vectors))
    is_new = (
        And(*(Or(*map(Ne, vector, earlier)) for earlier in vectors[:place]))
        for place, vector in enumerate(vectors)
    )
    return Add(*map(Indicator, is_new))


class MassartBound(Defined, Scalar):
    """r sqrt(2 log M)/n, which bounds `RademacherComplexity` with the same arguments.

    M counts the different vectors of values at the n points, doubled if `absolute`, and r is the greatest
    length of one. For an infinite class, M is its growth on the points and r is sqrt(n).
    """

    text, latex = "Massart_%s(%s)", r"\operatorname{Massart}_{%s}\left(%s\right)"
    meaning = "Massart: M vectors of length at most r have Rademacher complexity at most r sqrt(2 log M)/n"

    @guarded
    def __new__(cls, functions: Any, points: Any, absolute: bool = False) -> MassartBound:
        functions, rows = read_class(functions, points), read_points(points)
        size = Integer(len(rows))
        if isinstance(functions, InfiniteClass):
            length, vectors = sqrt(size), Growth(functions, points if isinstance(points, Sample) else rows)
        else:
            listed = functions if isinstance(functions, Dictionary) else functions.on(rows)
            values = dict.fromkeys(tuple(value_at(entry, row) for row in rows) for entry in listed.entries)
            length = sqrt(Maximum(*(Add(*(value**2 for value in vector)) for vector in values)))
            vectors = _count_distinct(list(values))
        return cls.make(
            MassartFormula.make(length, 2 * vectors if read_flag(absolute, "absolute") else vectors, size),
            size,
            functions,
        )
