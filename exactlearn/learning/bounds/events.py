"""Reading a user's event as the tails of a quantity, and a quantity as a sum of independent terms."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sympy import Abs, Add, Basic, Eq, Expr, Or, S, Sum
from sympy.core.relational import _Inequality

from exactlearn.engine import exact, written_out
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.model.context import Context
from exactlearn.model.kinks import (
    with_plain_kinks,
)
from exactlearn.model.laws.counts import Bernoulli, Binomial
from exactlearn.model.named import Defined
from exactlearn.model.queries import Law
from exactlearn.model.reading import protect, read_event
from exactlearn.model.samples import Sample
from exactlearn.model.scope import lineage, sources, substitute
from exactlearn.model.statistics import Draw, OfSample, Total
from exactlearn.model.supports import Supports, at_test_point, surely
from exactlearn.model.variables import RandomVariable, Seal, rv
from exactlearn.symbolic.ranges import Range

from ..processes import ContinuousDeviation, Deviation


def listed_values(expr: Expr) -> list[Expr] | None:
    """The values of a function of variables with finite laws."""
    if not all(isinstance(source, Seal) and source.law.is_table for source in lineage(expr)):
        return None
    try:
        law = exact(Law(expr))
    except (NoClosedForm, TooLarge):
        return None
    if not getattr(law, "size", None):
        return None
    return [protect(value) for value, mass in law.table() if mass != 0]


class _ByLaws(Supports):
    def by_parts(self, expr: Basic) -> Range:
        if values := listed_values(expr):
            return self.hull((value, value) for value in values)
        return super().by_parts(expr)

    def whole(self, expr: Expr) -> Range:
        return self(with_plain_kinks(expr))


def range_of(expr: Expr) -> Range:
    return _ByLaws().whole(expr)


def is_binary(expr: Expr) -> bool:
    """Whether it is surely 0 or 1."""
    values = listed_values(expr) or [expr]
    return all(surely(Eq(value, 0) | Eq(value, 1), Context()) for value in values)


def read_inequality(event: Any, title: str, as_written: bool = False) -> tuple[Expr, Expr]:
    """The event as `quantity >= level`, with a level that is not random."""
    claim = read_event(event)
    if not (isinstance(claim, _Inequality) and sources(claim)):
        raise InvalidModel(
            f"{title} needs a tail of a random quantity, such as X >= 3 or abs(X - 1) >= 2, and got {claim}"
        )
    greater, less = (side if as_written else with_plain_kinks(side) for side in (claim.gts, claim.lts))
    if not sources(less):
        return greater, less
    return (greater - less, S.Zero) if sources(greater) else (-less, -greater)


def _linear(expr: Expr) -> dict[Expr, Expr]:
    """The coefficient of each random term; that of 1 is the constant."""
    if not sources(expr):
        return {S.One: expr}
    if isinstance(expr, Defined) and isinstance(expr.definition, Total):
        return {expr.definition: S.One}
    if isinstance(expr, Sum) and (written := written_out(expr)) != expr:
        return _linear(written)
    terms: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    random = [factor for factor in expr.args if sources(factor)]
    if expr.is_Add:
        for term, weight in (pair for part in expr.args for pair in _linear(part).items()):
            terms[term] += weight
    elif expr.is_Mul and len(random) == 1:
        scale = expr.func(*(factor for factor in expr.args if not sources(factor)))
        terms.update({term: scale * weight for term, weight in _linear(random[0]).items()})
    else:
        terms[expr] = S.One
    return dict(terms)


def split(expr: Expr) -> tuple[Expr, Expr]:
    """The random part and the constant."""
    terms = _linear(expr)
    constant = terms.pop(S.One, S.Zero)
    return Add(*(weight * term for term, weight in terms.items())), constant


def read_level(event: Any, title: str) -> tuple[Expr, Expr]:
    """As `read_inequality`, with constants and a positive factor moved to the level."""
    written, level = read_inequality(event, title)
    quantity, constant = split(written)
    (term, weight), *others = _linear(quantity).items()
    if not others and weight.is_positive and isinstance(term, (Abs, Deviation, ContinuousDeviation)):
        return term, (level - constant) / weight
    return quantity, level - constant


@dataclass(frozen=True)
class Tails:
    """The event that `side * quantity >= level` for one of the pairs (side, level), with sides 1 or -1."""

    quantity: Expr
    levels: tuple[tuple[int, Expr], ...]

    def gaps(self, mean: Expr) -> list[Expr]:
        """How far beyond the mean each tail starts."""
        return [level - side * mean for side, level in self.levels]


def read_tails(event: Any, title: str) -> Tails:
    if isinstance(event, Or) and len(event.args) == 2:
        (one, above), (other, below) = (read_level(part, title) for part in event.args)
        if split(one + other)[0] == 0:
            return Tails(one, ((1, above), (-1, below)))
    quantity, level = read_level(event, title)
    if not isinstance(quantity, Abs):
        return Tails(quantity, ((1, level),))
    inner, constant = split(quantity.args[0])
    return Tails(inner, ((1, level - constant), (-1, level + constant)))


@dataclass(frozen=True)
class Terms:
    """`count` independent copies of `scale * body`."""

    count: Expr
    scale: Expr
    body: Expr


def _dependent(title: str, cause: str) -> InvalidModel:
    return InvalidModel(f"{title} needs a sum of independent terms, and {cause}")


def check_independent(sample: Sample, title: str) -> None:
    if sample.parents:
        shared = ", ".join(map(str, sample.shared))
        raise _dependent(title, f"all the draws share {shared}: give that a fixed value")


def _of_sample(terms: dict[Expr, Expr], title: str) -> list[Terms]:
    """The terms that mention one sample: its sums and means, or functions of single draws."""
    if all(isinstance(term, Total) for term in terms):
        for total in terms:
            check_independent(total.sample, title)
            if sources(*total.bodies):
                raise _dependent(title, "these share something random, such as a predictor fitted to data")
        first, lead = next(iter(terms.items()))
        scale = lead * first.weight
        bodies = (weight * total.weight / scale * at_test_point(total) for total, weight in terms.items())
        return [Terms(first.sample.n, scale, with_plain_kinks(Add(*bodies)))]
    by_draw: dict[Basic, Expr] = defaultdict(lambda: S.Zero)
    for term, weight in terms.items():
        draws = {leaf for leaf in term.free_symbols if isinstance(leaf, (OfSample, RandomVariable))}
        places = {(leaf.sample, leaf.position) if isinstance(leaf, Draw) else None for leaf in draws}
        place = places.pop() if len(places) == 1 else None
        if place is None or not place[1].is_Integer or term.has(Defined):
            raise _dependent(title, f"{term} is not one, or shares its draws with another term")
        check_independent(place[0], title)
        variables = {variable.name: variable for variable in place[0].variables}
        by_draw[place[1]] += weight * substitute(term, {draw: variables[draw.name] for draw in draws})
    return [Terms(S.One, S.One, body) for body in by_draw.values()]


def _of_variables(terms: dict[Expr, Expr]) -> Terms:
    (term, weight), *others = terms.items()
    if others:
        return Terms(S.One, S.One, Add(*(weight * term for term, weight in terms.items())))
    if isinstance(term, RandomVariable) and type(law := term.source.law) is Binomial and not sources(law):
        return Terms(law.args[0], weight, rv(f"{term.name}_i", Bernoulli(law.args[1])))
    return Terms(S.One, weight, term)


def independent_terms(quantity: Expr, title: str) -> list[Terms]:
    """The summands of a quantity with no constant. Terms that share a variable or a sample count as one."""
    groups: list[tuple[set[Basic], dict[Expr, Expr]]] = []
    for term, weight in _linear(quantity).items():
        samples = {source for source in sources(term) if isinstance(source, Sample)}
        keys = samples | {leaf for leaf in term.free_symbols if isinstance(leaf, RandomVariable)}
        terms = {term: weight}
        for group in [group for group in groups if group[0] & keys]:
            groups.remove(group)
            keys, terms = keys | group[0], group[1] | terms
        groups.append((keys, terms))
    found: list[Terms] = []
    owners: dict[Basic, Expr] = {}
    for keys, terms in groups:
        first = next(iter(terms))
        for source in lineage(*terms):
            if (owner := owners.setdefault(source, first)) is not first:
                raise _dependent(
                    title, f"{owner} and {first} may be dependent: name their sum with rv(name, Dirac(...))"
                )
        is_sampled = any(isinstance(key, Sample) for key in keys)
        found += _of_sample(terms, title) if is_sampled else [_of_variables(terms)]
    return found
