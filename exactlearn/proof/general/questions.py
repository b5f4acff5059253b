"""Expectations as a reader sees them: a body and what is given, in the user's own variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from sympy import Abs, Basic, Expr, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.model.alpha_equivalence import same
from exactlearn.model.branching import Indicator
from exactlearn.model.extended_reals import rebuilt
from exactlearn.model.named import Defined
from exactlearn.model.queries import Binder, Expectation, Known, Probability
from exactlearn.model.reading import is_event
from exactlearn.model.samples import Sample
from exactlearn.model.scope import FREE, Source, ancestry, lineage, move, sources, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.variables import RandomVariable, Seal

Given = tuple[Basic, ...]


@dataclass(frozen=True)
class Question:
    kind: type[Binder]
    body: Basic
    given: Given

    @property
    def is_average(self) -> bool:
        """Whether it is an expectation or a probability, and no event is among the conditions."""
        return self.kind in (Expectation, Probability) and not any(map(is_event, self.given))

    @property
    def integrand(self) -> Expr:
        return Indicator(self.body) if self.kind is Probability else self.body


@lru_cache(maxsize=256)  # each rule looks at each noun
def opened(expr: Basic) -> Question | None:
    """The question from which the public constructor would build this noun, if there is one."""
    if not isinstance(expr, Binder):
        return None
    body, given = move(Tuple(expr.body, Tuple(*expr.given)), expr.bound, FREE)
    question = Question(type(expr), body, tuple(c.value if isinstance(c, Known) else c for c in given))
    try:
        closed = _closed(question.kind, body, question.given)
        return question if same(closed, expr) or same(closed, _with_given_bound(expr)) else None
    except InvalidModel:
        return None


def _with_given_bound(question: Binder) -> Basic:
    """The same question, whose body reads each given variable from the bound twin that equals it."""
    twins = (item for item in question.given if isinstance(item, Known) and item.is_twin)
    equal = {item.value: item.bound for item in twins if isinstance(item.value, (RandomVariable, Sample))}
    return question.ask(type(question), substitute(question.body, equal))


def opened_average(expr: Basic) -> Question | None:
    question = opened(expr)
    return question if question and question.is_average else None


def _closed(kind: type[Binder], body: Basic, given: Iterable[Basic]) -> Expr:
    return kind(body, list(given))


def average(body: Expr, given: Iterable[Basic] = ()) -> Expr:
    """E[body | given], written as a probability if the body is an indicator."""
    if isinstance(body, Indicator):
        return _closed(Probability, body.args[0], given)
    return _closed(Expectation, body, given)


def everywhere(expr: Basic, rewrite: Callable[[Basic], Basic | None]) -> Basic:
    """The expression with a rewrite applied at the outermost places where it fits."""
    if (new := rewrite(expr)) is not None:
        return new
    if question := opened(expr):
        body = everywhere(question.body, rewrite)
        return expr if body is question.body else _closed(question.kind, body, question.given)
    if _is_leaf(expr):
        return expr
    args = [everywhere(arg, rewrite) for arg in expr.args]
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    return Abs(*args, evaluate=False) if isinstance(expr, Abs) and sources(*args) else rebuilt(expr, args)


def _is_leaf(expr: Basic) -> bool:
    return not expr.args or isinstance(expr, (Binder, Defined, Source, RandomVariable, OfSample))


def parts(expr: Basic) -> Iterator[Basic]:
    """The expression and all that `everywhere` can reach in it, outermost first."""
    yield expr
    question = opened(expr)
    for part in [question.body] if question else () if _is_leaf(expr) else expr.args:
        yield from parts(part)


def is_known(expr: Basic, given: Given) -> bool:
    """Whether the expression is plainly a function of what is given."""
    if not sources(expr) or any(same(expr, item) for item in given):
        return True
    if question := opened(expr):
        return all(is_known(item, given) for item in question.given if not is_event(item))
    if isinstance(expr, Source):
        return isinstance(expr, Seal) and all(variable in given for variable in expr.variables)
    if isinstance(expr, Binder):
        return all(is_known(source, given) for source in sources(expr))
    return all(
        is_known(arg, given) for arg in ([expr.definition] if isinstance(expr, Defined) else expr.args)
    )


def generators(found: Iterable[Source]) -> Given:
    """Variables and samples that say all about these sources and their ancestors."""
    groups = ([source] if isinstance(source, Sample) else source.variables for source in ancestry(found))
    return tuple(item for group in groups for item in group)


def parents_of(*exprs: Basic) -> Given:
    """The variables that stand in the parameters of these expressions' laws."""
    return generators(parent for source in lineage(*exprs) for parent in source.parents)
