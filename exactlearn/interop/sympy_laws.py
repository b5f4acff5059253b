"""The laws of `sympy.stats` variables."""

from __future__ import annotations

from typing import Any

from sympy import Basic, Dummy, Interval, Lambda, Piecewise, Range, S, Symbol

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.formulas import families
from exactlearn.model.laws.written import Density, Mass
from exactlearn.model.queries import Law
from exactlearn.model.variables import rv


def _written(kind: type[Density | Mass], function: Lambda, support: Basic) -> Distribution:
    (point,), formula = function.variables, function.expr
    is_run = support in (S.Naturals, S.Naturals0, S.Integers) or (
        isinstance(support, Range) and abs(support.step) == 1
    )
    if not (isinstance(support, Interval) if kind is Density else is_run):
        raise NoClosedForm(f"a {kind.__name__} has one unbroken range, unlike {support}: write a Mixture")
    if isinstance(formula, Piecewise):
        inner = formula.args[0].expr
        if formula == Piecewise((inner, support.as_relational(point)), (0, True)):  # SymPy's own guard
            formula = inner
    return kind(point, formula, (support.inf, support.sup))


def _is_foreign(part: Basic) -> bool:
    return type(part).__module__.startswith("sympy.stats")


def _law(variable: Basic, known: dict[Basic, Basic]) -> Distribution:
    from sympy.stats.crv import SingleContinuousDistribution
    from sympy.stats.drv import SingleDiscreteDistribution

    distribution = getattr(variable.pspace, "distribution", None)
    if distribution is None or not _is_foreign(distribution):
        raise NoClosedForm(
            f"{variable} has no named law, as after given(...): convert the plain variable, and use given="
        )
    if type(distribution).__name__ == "CompoundDistribution":  # it only marks that a parameter is random
        distribution = distribution.args[0]
    family = type(distribution).__name__.replace("Distribution", "", 1)
    for kind in families(Distribution):
        if family in kind.counterparts.sympy:
            return kind.counterparts.sympy[family](*(_translated(arg, known) for arg in distribution.args))
    kinds = {SingleContinuousDistribution: Density, SingleDiscreteDistribution: Mass}
    written = next((ours for theirs, ours in kinds.items() if isinstance(distribution, theirs)), None)
    if written is None:
        raise NoClosedForm(
            f"sympy.stats' {family} has no twin here: write its formula with Density, Mass or Finite"
        )
    point = Dummy("x", real=True)
    function = distribution.pdf if family.endswith("Handmade") else Lambda(point, distribution.pdf(point))
    return _written(written, _translated(function, known), _translated(distribution.set, known))


def _translated(expr: Any, known: dict[Basic, Basic]) -> Any:
    """The expression with one of our variables for each of SymPy's."""
    from sympy.stats.rv import RandomSymbol

    if not isinstance(expr, Basic):
        return expr
    if expr not in known:
        if type(expr) is RandomSymbol and isinstance(expr.symbol, Symbol):
            known[expr] = rv(expr.symbol.name, _law(expr, known))
        elif _is_foreign(expr):
            raise NoClosedForm(
                f"{expr} cannot be converted inside an expression: convert each whole variable, name it "
                "with rv, and write the expression in those"
            )
        else:
            args = tuple(_translated(arg, known) for arg in expr.args)
            known[expr] = expr if args == expr.args else expr.func(*args)
    return known[expr]


def from_sympy(variable: Any) -> Distribution:
    """The law of a `sympy.stats` variable, or of an expression in such variables.

    A parameter that is itself a variable stays random: it becomes `rv(its name, from_sympy(it))`.
    """
    from sympy.stats.rv import RandomSymbol

    if not isinstance(variable, Basic) or not variable.has(RandomSymbol):
        raise InvalidModel(
            f'from_sympy takes a sympy.stats variable, such as Normal("X", 0, 1), and got {variable!r}'
        )
    return _law(variable, {}) if isinstance(variable, RandomSymbol) else Law(_translated(variable, {}))
