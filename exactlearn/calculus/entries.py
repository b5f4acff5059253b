"""Integrals, sums, products and limits of expressions whose nouns have been evaluated."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from sympy import And, Basic, Dummy, Eq, Expr, Integral, Limit, Product, S, Sum, Tuple

from exactlearn.decide.unknowns import unknowns
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.limits.budget import share
from exactlearn.limits.clock import processor_time
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context
from exactlearn.model.definedness import where_defined
from exactlearn.model.reading import protect
from exactlearn.model.scope import substitute
from exactlearn.symbolic.pieces import first_kink
from exactlearn.symbolic.signs import is_infinite

from .cases import Case, by_cases
from .comparison import agrees_numerically
from .growth import approaching, leading_sign, limit_at_infinity
from .integrals import definite, in_table_functions
from .last_resort import ask_sympy
from .result import K, Result, X
from .series import multiplied, summed
from .worker import seconds_allowed

# The time for telling cases apart, which comes on top of a short limit for SymPy.
_LEAST_SECONDS = 4.0


def _written(message: str, back: dict[Basic, Basic], *exprs: Basic) -> str:
    """The message in the caller's names, without the underscore that SymPy puts before a dummy's."""
    dummies = Tuple(*exprs, *back.values()).atoms(Dummy)
    names = {str(dummy): dummy.name for dummy in dummies}
    names |= {str(new): getattr(old, "name", str(old)) for new, old in back.items()}
    return re.sub(r"\b_\w+", lambda found: names.get(found[0], found[0]), message)


def _solve(
    solve: Callable[..., Result],
    problem: Tuple,
    names: dict[Basic, Basic],
    context: Context,
    absolutely: bool,
    shown: Callable[[], Basic],
) -> Result:
    """Runs a calculation in the table's own names, and gives its answer in the caller's."""
    back = {new: old for old, new in names.items()}
    parameters = {old: new for old, new in names.items() if new not in (X, K)}
    body, *ends = map(protect, problem)
    problem = Tuple(
        protect(in_table_functions(substitute(body, names))), *(substitute(end, parameters) for end in ends)
    )
    inner = Context(substitute(condition, parameters) for condition in context.conditions)
    started = processor_time()
    known = Case(inner, started + max(seconds_allowed(), _LEAST_SECONDS * share()), absolutely)
    try:
        result = by_cases(solve, problem, known)
    except Undefined as refusal:
        raise Undefined(_written(f"{shown()} does not exist: {refusal}", back, problem)) from None
    except NoClosedForm as refusal:
        raise NoClosedForm(_written(f"no closed form for {shown()}: {refusal}", back, problem)) from None
    primitive = None if result.antiderivative is None else substitute(result.antiderivative, back)
    return replace(result, value=substitute(result.value, back), antiderivative=primitive)


def integrate(
    integrand: Expr, variable: Expr, low: Expr, high: Expr, context: Context, absolutely: bool = False
) -> Result:
    """The integral, improper where it must be, at every parameter that meets the context's conditions.

    With `absolutely`, one that converges only conditionally is `Undefined`, as an expectation would be.
    """
    problem = Tuple(integrand, low, high)
    return _solve(
        definite,
        problem,
        {variable: X},
        context,
        absolutely,
        lambda: Integral(integrand, (variable, low, high)),
    )


def _whole_names(index: Expr, *ends: Expr) -> dict[Basic, Basic]:
    """Integer stand-ins for the index, and for the unknowns that the ends need to be whole."""
    loose = [end for end in map(S, ends) if not is_infinite(end) and not end.is_integer]
    names = {
        unknown: Dummy(
            str(unknown), **{**(unknown.assumptions0 if unknown.is_Symbol else {}), "integer": True}
        )
        for unknown in unknowns(loose)
        if unknown.is_integer is None
    }
    for end in loose:
        if not substitute(end, names).is_integer:
            raise InvalidModel(f"the limit {end} of a sum or product may not be a whole number: use floor()")
    return {**names, index: K}


def summation(
    term: Expr, index: Expr, low: Expr, high: Expr, context: Context, absolutely: bool = False
) -> Result:
    """The sum over the integers from low to high, which are taken to be whole. It is 0 if there are none."""
    names = _whole_names(index, low, high)
    problem = Tuple(term, low, high)
    return _solve(summed, problem, names, context, absolutely, lambda: Sum(term, (index, low, high)))


def product(term: Expr, index: Expr, low: Expr, high: Expr, context: Context) -> Result:
    """The product over the integers from low to high. It is 1 if there are none."""
    names = _whole_names(index, low, high)
    problem = Tuple(term, low, high)
    return _solve(multiplied, problem, names, context, False, lambda: Product(term, (index, low, high)))


def _one_sided(expr: Expr, point: Expr, side: int, known: Case) -> Result:
    while kink := first_kink(expr, X):
        found = leading_sign(approaching(kink.switch, X, point, side), known)
        if found is None:
            break
        expr = substitute(expr, {kink.part: kink.formula(found)})
    if kink is None and (value := limit_at_infinity(approaching(expr, X, point, side), known)) is not None:
        return Result(value, ("comparing leading terms",))
    return ask_sympy(Limit(expr, X, point, "+" if side > 0 else "-"), known)


def limit(expr: Expr, variable: Expr, point: Expr, direction: str, context: Context) -> Result:
    """The limit from above ("+"), from below ("-") or from both sides ("+-")."""

    def solve(body: Expr, target: Expr, known: Case) -> Result:
        toward = "-" if target is S.Infinity else "+" if target is S.NegativeInfinity else direction
        first, *others = (_one_sided(body, target, 1 if side == "+" else -1, known) for side in toward)
        if not all(known.same(first.value, other.value) for other in others):
            raise Undefined("its limits from the left and from the right differ")
        return first

    def shown() -> Basic:
        return Limit(expr, variable, point, direction)

    return _solve(solve, Tuple(expr, point), {variable: X}, context, False, shown)


def _check_real_near(problem: Limit, context: Context) -> None:
    """The domain of each root and logarithm must reach the point. "+" may be only SymPy's default."""
    body, variable, point, direction = problem.args
    sides = "-" if str(direction) == "-" or point.is_infinite else "+-"
    for need in And.make_args(where_defined(body)):
        if getattr(need, "rel_op", "") not in (">=", "<=") or not need.has(variable):
            continue
        try:
            held = [limit(Indicator(need), variable, point, side, context).value for side in sides]
        except (NoClosedForm, Undefined):
            continue
        if all(value == 0 for value in held):
            raise Undefined(f"{problem} does not exist: near that point the expression is not real")
        if point.is_infinite and not context.truth(Eq(held[0], 1)):
            raise NoClosedForm(f"{problem} needs {need} near that point: add an assumption that ensures it")


def evaluated(problem: Expr, context: Context, absolutely: bool = False) -> Result:
    """The value of one of SymPy's unevaluated operations, over one variable."""
    if problem is S.NaN:  # as SymPy writes an integral of NaN
        raise Undefined("what is averaged has no value at any outcome")
    if isinstance(problem, Limit):
        body, variable, point, direction = problem.args
        _check_real_near(problem, context)
        return limit(body, variable, point, str(direction), context)
    variable, low, high = problem.limits[0]
    if isinstance(problem, Product):
        return product(problem.function, variable, low, high, context)
    operation = integrate if isinstance(problem, Integral) else summation
    return operation(problem.function, variable, low, high, context, absolutely)


def confirmed(problem: Expr, value: Expr, context: Context, absolutely: bool = False) -> bool:
    """Whether numerical values bear the closed form out. Raises if they are too rough to tell."""
    if (verdict := agrees_numerically(problem, value, context, absolutely)) is None:
        message = f"{problem} cannot be worked out numerically to enough digits to check it"
        raise TooLarge(_written(message, {}, problem))
    return verdict
