"""Asking z3 for a point of a region, and checking what it offers."""

from collections.abc import Iterator
from typing import Any, Literal

import z3
from flint import fmpq
from sympy import And, Dummy, Poly

from exactlearn.decide.evaluation import Point, Value, holds
from exactlearn.decide.logic import Formula
from exactlearn.decide.regions import Region, simplest_between
from exactlearn.decide.translation import Translation
from exactlearn.limits.clock import alarm, processor_time
from exactlearn.numbers.rationals import from_fmpq

_MAX_ROOT_DEGREE = 12
_ROUNDINGS = (fmpq(1, 2), fmpq(1, 20), fmpq(1, 1000), fmpq(1, 10**9))
_ROOT_DIGITS = 40
_NLSAT_OPTIONS = {"simple_check": True} if z3.get_version() >= (4, 14) else {}


def search(region: Region, formula: Formula, deadline: float) -> Point | Literal[False] | None:
    """A checked point of the region where `formula` holds; False if there is provably none; else None."""
    translation = Translation()
    variables = {unknown: translation.variable(unknown) for unknown in region.facts}
    goal = translation.sides((And, region.formula, formula))[0]
    # z3 is complete on the reals but not on the integers, so the reals go first.
    for extra in [[], translation.integer_facts] if translation.integer_facts else [[]]:
        seconds = (deadline - processor_time()) / (1 if extra or not translation.integer_facts else 2)
        if seconds <= 0:
            break
        solver = _solver(translation.context)
        solver.add(goal, *translation.facts, *extra)
        with alarm(seconds, solver.interrupt):  # z3's own timeout is on the wall clock
            outcome = solver.check()
        if outcome == z3.unsat:
            return False
        if outcome == z3.sat:
            model = solver.model()
            values = {unknown: model.eval(v, model_completion=True) for unknown, v in variables.items()}
            for point in _candidates(values):
                if region.contains(point) and holds(formula, point):
                    return point
    return None


def _solver(context: Any) -> Any:
    """z3's default, but that on nonlinear reals would give up its first method by the wall clock."""
    nlsat = z3.With("qfnra-nlsat", ctx=context, **_NLSAT_OPTIONS)
    nonlinear = z3.Then("propagate-values", nlsat, ctx=context)
    by_kind = z3.Cond(z3.Probe("is-qfnra", context), nonlinear, z3.Tactic("default", context), context)
    solver = z3.Then("simplify", by_kind, ctx=context).solver()
    solver.set(ctrl_c=False)  # or z3 would swallow Ctrl-C
    return solver


def _candidates(values: dict[Any, Any]) -> Iterator[Point]:
    """The model rounded to simple fractions, ever more finely, and last the model itself."""
    near = {unknown: _approximation(value) for unknown, value in values.items()}
    for margin in _ROUNDINGS:
        yield {unknown: simplest_between(value - margin, value + margin) for unknown, value in near.items()}
    yield {unknown: _exact(value, near[unknown]) for unknown, value in values.items()}


def _approximation(value: Any) -> fmpq:
    return fmpq((value.approx(_ROOT_DIGITS) if z3.is_algebraic_value(value) else value).as_string())


def _exact(value: Any, near: fmpq) -> Value:
    if not z3.is_algebraic_value(value) or len(value.poly()) > _MAX_ROOT_DEGREE + 1:
        return near
    weights = [from_fmpq(_approximation(weight)) for weight in reversed(value.poly())]
    return Poly(weights, Dummy()).real_roots()[value.index() - 1]
