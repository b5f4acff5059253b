"""Empirical processes of a class: its deviations and its Rademacher complexity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sympy import Abs, Basic, Expr, Integer, S, Tuple
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Maximum
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import E
from exactlearn.model.samples import Sample
from exactlearn.model.unknown_functions import ArbitraryClass, Member

from .classes import rademacher
from .classes.base import InfiniteClass, LossClass, read_class
from .classes.deviation import deviation_variable
from .classes.halfspaces import HalfSpaces
from .classes.line import Thresholds
from .classes.points import is_continuous, read_points, support
from .dictionaries import Dictionary
from .dictionary_pruning import Kept, unlike
from .listed import ListedCorrelation, mean_over_signs, values_at
from .losses import averaged
from .options import read_flag
from .predictors import Entry, apply, defined, known_to

_FEW_POINTS = 8  # for which a derivation writes out the sums


def value_at(entry: Entry | Member, point: Sequence[Basic]) -> Expr:
    if isinstance(entry, Member):
        return entry(*point)
    return defined(averaged(apply(entry, point), lambda value: value), entry, point)


def _read_sample(sample: Any) -> Sample:
    if not isinstance(sample, Sample):
        raise InvalidModel(f"a deviation is taken over a Sample, and got {sample}: write Sample(X, n)")
    return sample


def _measure(pen: Pen, n: Expr, primes: str) -> str:
    return pen.either(f"P{primes}_{pen(n)}", f"P{primes}_{{{pen(n)}}}")


def _empirical_measure(pen: Pen, sample: Sample) -> str:
    return _measure(pen, sample.n, sample.primes)


def _greatest_gap(pen: Pen, functions: Basic, first: str, second: str) -> str:
    gap = f"{first} f - {second} f"
    return pen.either(
        f"sup(|{gap}|, f in {pen(functions)})", rf"\sup_{{f \in {pen(functions)}}} \left|{gap}\right|"
    )


def _finite_values(functions: Basic, sample: Sample, what: str) -> list[Tuple]:
    if (values := support(sample.variables)) is None:
        raise NoClosedForm(
            f"no rule gives {what} of {functions} under this law: give the variables a finite law"
        )
    return values


class PopulationMean(Defined, Scalar):
    text, latex = "P %s", "{P %s}"
    meaning = "the population average"


class EmpiricalMean(Defined, Scalar):
    meaning = "the average over the sample"

    def notation(self, pen: Pen) -> str:
        sample, entry = self.parts
        written = f"{_empirical_measure(pen, sample)} {pen(entry)}"
        return pen.either(written, f"{{{written}}}")


def _empirical(entry: Entry | Member, sample: Sample) -> Expr:
    return EmpiricalMean.make(sample.mean(value_at(entry, sample.variables)), sample, entry)


def _population(entry: Entry | Member, sample: Sample) -> Expr:
    known = list(dict.fromkeys([*known_to(entry), *sample.shared]))
    return PopulationMean.make(E(value_at(entry, sample.variables), given=known), entry)


class ContinuousDeviation(Defined, Scalar):
    """With args (variable, class, n, the sample's primes, the ghost's). It does not hold its sample."""

    meaning = "the Kolmogorov-Smirnov statistic, whose law is the same under every continuous law"
    precedence = 40

    def notation(self, pen: Pen) -> str:
        functions, n, own, ghost = self.parts
        other = _measure(pen, n, ghost.name) if ghost.name else "P"
        return _greatest_gap(pen, functions, _measure(pen, n, own.name), other)


class Deviation(Defined, Scalar):
    """sup |P_n f - Pf| over the class: a random variable.

    An infinite class needs a finite law, but for the thresholds, which take any continuous one too.
    """

    is_against_ghost = False
    precedence = 40  # a supremum reaches as far as a sum does

    @guarded
    def __new__(cls, dictionary: Any, sample: Sample) -> Expr:
        data = _read_sample(sample)

        def gap(entry: Entry | Member) -> Expr:
            return Abs(_empirical(entry, data) - cls._against(entry, data), evaluate=False)

        if isinstance(dictionary, ArbitraryClass):
            return cls.make(dictionary.sup(gap), dictionary, data)
        functions = read_class(dictionary, data)
        if functions in (Thresholds(), HalfSpaces(1)) and is_continuous(data.variables):
            ghost = data.ghost().primes if cls.is_against_ghost else ""
            variable = deviation_variable(data, cls.is_against_ghost)
            return ContinuousDeviation.make(variable, functions, data.n, Str(data.primes), Str(ghost))
        if not isinstance(functions, Dictionary):
            kept = Kept(functions.on(_finite_values(functions, data, "the deviation")))
        else:
            kept = unlike(functions, data.variables)
        return cls.make(Maximum(*kept.marked(map(gap, kept.dictionary.entries))), functions, data)

    @property
    def meaning(self) -> str:  # type: ignore[override]
        if isinstance(self.parts[0], (InfiniteClass, LossClass)):
            return "the greatest gap, over one member for each labelling of the law's values"
        return "the greatest gap over the dictionary"

    _against = staticmethod(_population)

    def _other(self, pen: Pen) -> str:
        return "P"

    def notation(self, pen: Pen) -> str:
        entries, sample = self.parts
        return _greatest_gap(pen, entries, _empirical_measure(pen, sample), self._other(pen))


class GhostDeviation(Deviation):
    """sup |P_n f - P'_n f| over the dictionary, against the ghost sample: a random variable."""

    is_against_ghost = True

    @staticmethod
    def _against(entry: Entry | Member, sample: Sample) -> Expr:
        return _empirical(entry, sample.ghost())

    def _other(self, pen: Pen) -> str:
        return _empirical_measure(pen, self.parts[1].ghost())


class RademacherComplexity(Defined, Scalar):
    """E sup (1/n) sum sigma_i f(x_i), over independent signs; `absolute=True` puts bars round the sum.

    On a `Sample` it is the empirical complexity, a random variable.
    """

    text, latex = "Rad_%s(%s)", r"\hat{\mathcal{R}}_{%s}\left(%s\right)"
    meaning = "the mean, over independent signs, of the best correlation with them"

    @guarded
    def __new__(cls, dictionary: Any, points: Any, absolute: bool = False) -> RademacherComplexity:
        functions = read_class(dictionary, points)
        data = points if isinstance(points, Sample) else read_points(points)
        n = data.n if isinstance(data, Sample) else Integer(len(data))
        return cls.make(_best_correlation(functions, data, read_flag(absolute, "absolute")) / n, n, functions)


def _best_correlation(functions: Any, data: Sample | list[Tuple], absolute: bool) -> Expr:
    if isinstance(functions, LossClass):
        return _of_losses(functions, data, absolute)
    if isinstance(functions, InfiniteClass):
        if isinstance(data, Sample):
            return rademacher.on_sample(functions, data, data.variables, absolute)
        return rademacher.on_points(functions, data, absolute)
    rows = read_points(data)
    kept = unlike(functions, data.variables) if isinstance(data, Sample) else Kept(functions)
    entries = kept.dictionary.entries
    if len(rows) > _FEW_POINTS and (table := values_at(entries, rows)) is not None:
        return ListedCorrelation.make(table, S(absolute))
    first, *others = ([value_at(entry, row) for row in rows] for entry in entries)
    return mean_over_signs([kept.marked(first), *others], absolute)


def _of_losses(losses: LossClass, data: Sample | list[Tuple], absolute: bool) -> Expr:
    """If a wrong label always costs the same, the outcomes only flip signs, which changes no law."""
    if isinstance(data, Sample):
        *features, outcome = data.variables
        rows = [Tuple(*features, *value) for value in support([outcome]) or [[outcome]]]
    else:
        rows = data
    points, extras = losses.split(rows)
    if len(costs := set(map(abs, extras))) == 1 and not absolute and (cost := costs.pop()).is_number:
        if isinstance(data, Sample):
            return cost * rademacher.on_sample(losses.members, data, features, absolute)
        return cost * rademacher.on_points(losses.members, points, absolute)
    values = _finite_values(losses, data, "the complexity") if isinstance(data, Sample) else rows
    return _best_correlation(losses.on(values), data, absolute)
