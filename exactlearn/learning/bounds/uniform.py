"""Bounds on the probability that one of many things goes wrong."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympy import Add, Basic, Expr, Or, exp

from exactlearn.errors import InvalidModel
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Maximum, Minimum
from exactlearn.model.queries import P
from exactlearn.model.reading import read_event, read_expression
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources
from exactlearn.model.statistics import Mean
from exactlearn.model.supports import at_test_point
from exactlearn.numbers.reading import is_list, read_list

from ..classes.base import InfiniteClass, LossClass
from ..classes.capacity import Growth
from ..classes.line import Thresholds
from ..dictionaries import Dictionary
from ..processes import ContinuousDeviation, Deviation
from .events import check_independent, is_binary, read_inequality, read_level
from .formulas import SIZE, DisplayedFormula, Hypothesis, letters, n
from .tails import HoeffdingFormula, TailBound, bounded_range

epsilon, growth = letters("epsilon G")
_MOST_EVENTS = 50_000
_POSITIVE: Hypothesis = (epsilon > 0, "a positive level epsilon")


class DKWFormula(DisplayedFormula):
    title = "the DKW inequality"
    letters, hypotheses, shape = (n, epsilon), (SIZE, _POSITIVE), 2 * exp(-2 * n * epsilon**2)


class VCFormula(DisplayedFormula):
    title = "the VC bound"
    letters, hypotheses = (growth, n, epsilon), (SIZE, _POSITIVE)
    shape = 4 * growth * exp(-n * epsilon**2 / 8)


def _is_deviation(quantity: Expr) -> bool:
    """Whether it is a deviation from the population, and not from a ghost sample."""
    if isinstance(quantity, ContinuousDeviation):
        return not quantity.parts[-1].name
    return isinstance(quantity, Deviation) and not quantity.is_against_ghost


def _read_deviation(event: Any, title: str) -> tuple[Basic, Expr, Expr, Expr]:
    """The class, the sample size, the deviation and its level."""
    deviation, level = read_level(event, title)
    if not _is_deviation(deviation):
        raise InvalidModel(f"{title} needs an event of the form Deviation(F, S) >= epsilon")
    functions, data, *_ = deviation.parts
    if sources(functions):
        raise InvalidModel(f"{title} needs a class that is fixed before the data, and {functions} is random")
    if isinstance(data, Sample):
        check_independent(data, title)
    return functions, data.n if isinstance(data, Sample) else data, deviation, level


def _gaps(deviation: Deviation) -> tuple[Expr, ...]:
    greatest = deviation.definition
    return greatest.args if isinstance(greatest, Maximum) else (greatest,)


def _values(deviation: Deviation) -> list[Expr]:
    """The dictionary's entries at the test point."""
    return [at_test_point(mean) for mean in deviation.definition.atoms(Mean)]


def _parts(event: Basic, title: str) -> list[Basic]:
    """Events whose union is this one."""
    if isinstance(event, Or):
        return list(event.args)
    quantity, level = read_inequality(event, title, as_written=True)
    if isinstance(quantity, Deviation) and isinstance(quantity.parts[0], Dictionary):
        terms = _gaps(quantity)
    elif isinstance(quantity, Maximum):
        terms = quantity.args
    elif isinstance(-quantity, Minimum) and not isinstance(-quantity, Maximum):
        terms = tuple(-term for term in (-quantity).args)
    else:
        raise InvalidModel(
            f"{title} needs a union: A | B, a list of events, Max(...) >= a, or Deviation(F, S) >= epsilon "
            "for a finite dictionary"
        )
    return [term > level if event.rel_op in ("<", ">") else term >= level for term in terms]


@guarded
def _union(events: list[Basic]) -> Basic:
    return Or(*events)


class UnionBound(TailBound):
    """P(A_1 or ... or A_M) <= P(A_1) + ... + P(A_M). `each=Chebyshev`, say, bounds the terms in turn.

    For `Deviation(F, S) >= epsilon` the default is two-sided Hoeffding for each of the M entries:
    2M exp(-2 n epsilon^2/w^2), where w is the width of the widest range, or of `within=`. `each=P` is exact.
    """

    title = "the union bound"
    meaning = "a union is at most as probable as its parts together"

    def __new__(cls, events: Any, each: Callable[[Basic], Any] | None = None, within: Any = None) -> Any:
        if each is not None and (isinstance(each, Basic) or not callable(each)):
            raise InvalidModel(f"each= takes P or a bound such as Hoeffding, and got {each}")
        if is_list(events):
            parts = list(map(read_event, read_list(events, "events", _MOST_EVENTS)))
            event = _union(parts)
        else:
            event = read_event(events)
            if each is None and not isinstance(event, Or) and _is_deviation(read_level(event, cls.title)[0]):
                return DictionaryBound.over(event, within)
            parts = _parts(event, cls.title)
        if within is not None:
            raise InvalidModel("within= is for a deviation: write each=lambda A: Hoeffding(A, within=...)")
        return cls.of(Add(*(read_expression((each or P)(part)) for part in parts)), event)


class DictionaryBound(UnionBound):
    meaning = (
        "the union bound over the entries, with Hoeffding for both tails of each at the distance t; "
        "w is the squared width of the widest range, over n"
    )

    @classmethod
    @guarded
    def over(cls, event: Basic, within: Any) -> Any:
        functions, size, deviation, level = _read_deviation(event, cls.title)
        if not isinstance(functions, Dictionary):
            raise InvalidModel(
                f"{cls.title} needs a finite dictionary, and {functions} is not one: try VCBound"
            )
        ranges = [bounded_range(value, within, "Hoeffding's inequality") for value in _values(deviation)]
        width = Maximum(*(high - low for low, high in ranges))
        return cls.of(2 * len(functions) * HoeffdingFormula.make(level, width**2 / size), event)


class DKW(TailBound):
    """P(Deviation(Thresholds(), S) >= epsilon) <= 2 exp(-2 n epsilon^2), under any law on the line."""

    title = DKWFormula.title
    meaning = "Dvoretzky-Kiefer-Wolfowitz, two-sided, with Massart's constant 2, for any law on the line"

    @guarded
    def __new__(cls, event: Any) -> DKW:
        functions, size, _, level = _read_deviation(event, cls.title)
        if not isinstance(functions, Thresholds):
            raise InvalidModel(f"{cls.title} needs the class Thresholds(), and got {functions}: try VCBound")
        return cls.of(DKWFormula.make(size, level), event)


class VCBound(TailBound):
    """P(Deviation(F, S) >= epsilon) <= 4 Growth(F, 2n) exp(-n epsilon^2/8), for values 0 and 1."""

    title = VCFormula.title
    meaning = "Vapnik-Chervonenkis, two-sided, for values 0 and 1; G counts the labellings of 2n points"

    @guarded
    def __new__(cls, event: Any) -> VCBound:
        functions, size, deviation, level = _read_deviation(event, cls.title)
        is_listed = isinstance(functions, (Dictionary, LossClass))
        if not (
            isinstance(functions, InfiniteClass) or (is_listed and all(map(is_binary, _values(deviation))))
        ):
            raise InvalidModel(f"{cls.title} needs functions with the values 0 and 1: try UnionBound")
        return cls.of(VCFormula.make(Growth(functions, 2 * size), size, level), event)
