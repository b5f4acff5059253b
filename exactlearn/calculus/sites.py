"""Finds the innermost integral, sum, product or limit of an expression, and what is known there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sympy import And, Basic, Dummy, Eq, Expr, Integral, Limit, Not, Or, Product, S, Sum, Tuple, floor

from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Cases
from exactlearn.model.extended_reals import rebuilt
from exactlearn.model.scope import sources, substitute

BINDING = (Sum, Product, Integral, Limit)


@dataclass(frozen=True)
class Site:
    """An innermost operation, what is known where it stands, and how to put its value there."""

    problem: Expr
    conditions: tuple[Basic, ...]
    put: Callable[[Basic], Basic]
    names: dict[Basic, Basic]  # the variables bound around it, by the stand-ins that it holds for them


def peeled(expr: Expr) -> tuple[Expr, tuple[Basic, ...]]:
    """The body of the outermost operation, and its variable with its range."""
    if isinstance(expr, Limit):
        return expr.args[0], (expr.args[1],)
    *inner, outer = expr.limits
    if len(outer) != 3:
        raise NoClosedForm(f"{expr} has no limits, so it has no single value: give both limits")
    return expr.func(expr.function, *inner) if inner else expr.function, tuple(outer)


def range_of(expr: Expr, variable: Expr, low: Expr, high: Expr) -> Basic:
    if not isinstance(expr, Integral):
        return And(variable >= low, variable <= high)
    return Or(And(variable > low, variable < high), And(variable > high, variable < low))


def first_site(expr: Basic, conditions: tuple[Basic, ...], names: dict[Basic, Basic]) -> Site | None:
    if not expr.has(*BINDING):
        return None
    if isinstance(expr, BINDING):
        body, (variable, *ends) = peeled(expr)
        if not any(end.has(*BINDING) for end in ends):
            return _site_in_body(expr, body, variable, ends, conditions, names)
        inner = first_site(Tuple(*ends), conditions, names)
        return inner and _within(inner, lambda new: expr.func(body, (variable, *new)))
    if isinstance(expr, Cases) and not expr.args[0].has(*BINDING):
        events, options = expr.events(), expr.options.args
        place = next(place for place, option in enumerate(options) if option.has(*BINDING))
        inner = first_site(options[place], (*conditions, events[place], *map(Not, events[:place])), names)
        return inner and _within(
            inner, lambda new: expr.with_options([*options[:place], new, *options[place + 1 :]])
        )
    place = next(place for place, arg in enumerate(expr.args) if arg.has(*BINDING))
    inner = first_site(expr.args[place], conditions, names)
    return inner and _within(
        inner, lambda new: rebuilt(expr, [*expr.args[:place], new, *expr.args[place + 1 :]])
    )


def _site_in_body(
    expr: Expr,
    body: Expr,
    variable: Expr,
    ends: list[Expr],
    conditions: tuple[Basic, ...],
    names: dict[Basic, Basic],
) -> Site | None:
    if not body.has(*BINDING):
        return Site(expr, conditions, lambda value: value, names)
    # A fixed index makes the stand-in the same when the step is checked.
    kind = "integer" if isinstance(expr, (Sum, Product)) else "real"
    stand_in = Dummy(variable.name, dummy_index=len(names), **{kind: True})
    inside = [range_of(expr, stand_in, *ends)] if ends else []
    inner = first_site(body.subs(variable, stand_in), (*conditions, *inside), {**names, stand_in: variable})

    def put(new: Basic) -> Basic:
        new = substitute(new, {stand_in: variable})
        return expr.func(new, (variable, *ends)) if ends else Limit(new, *expr.args[1:])

    return inner and _within(inner, put)


def _within(site: Site, outer: Callable[[Basic], Basic]) -> Site:
    return Site(site.problem, site.conditions, lambda value: outer(site.put(value)), site.names)


def own_conditions(site: Site) -> list[Basic]:
    """What the notation of a sum or product takes for granted: whole limits that do not run backwards."""
    if not isinstance(site.problem, (Sum, Product)):
        return []
    _, low, high = site.problem.limits[0]
    if sources(low, high) or Tuple(low, high).has(*site.names):
        return []
    finite = [end for end in (low, high) if end not in (S.Infinity, S.NegativeInfinity)]
    claims = [Eq(floor(end), end) for end in finite] + ([high >= low - 1] if len(finite) == 2 else [])
    return [claim for claim in claims if claim not in (S.true, S.false)]
