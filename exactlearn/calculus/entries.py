"""Integrals, sums, products and limits of expressions whose nouns have been evaluated, innermost first."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from sympy import And, Basic, Dummy, Eq, Expr, Integral, Limit, Not, Or, Product, S, Sum, Tuple, floor

from exactlearn.decide.unknowns import unknowns
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.limits.budget import raised, share
from exactlearn.limits.clock import processor_time
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.definedness import where_defined
from exactlearn.model.extended_reals import rebuilt
from exactlearn.model.reading import protect
from exactlearn.model.scope import sources, substitute
from exactlearn.numbers.polynomials import is_zero
from exactlearn.symbolic.pieces import first_kink, pieces
from exactlearn.symbolic.signs import OpenQuestion, is_infinite

from .cases import Case, K, Result, X, by_cases
from .comparison import agrees_numerically
from .growth import approaching, leading_sign, limit_at_infinity
from .integrals import definite, in_table_functions
from .last_resort import ask_sympy
from .series import multiplied, summed
from .worker import seconds_allowed

BINDING = (Sum, Product, Integral, Limit)
Stretch = tuple[Expr, Expr, Expr]  # low, high, formula

_SECONDS = 4.0
# The time for telling cases apart, which comes on top of a short limit for SymPy.
_LEAST_SECONDS = 4.0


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


def stretches(expr: Expr, x: Expr, context: Context) -> list[Stretch] | None:
    """They cover the line in order, but for their ends. None if their order depends on the parameters."""
    known = Case(context, processor_time() + raised(_SECONDS))
    try:
        found = [piece[:3] for piece in pieces(expr, x, S.NegativeInfinity, S.Infinity, known)]
        if any(first_kink(formula, x) for _, _, formula in found):
            return None
    except (OpenQuestion, NoClosedForm):
        return None
    merged = found[:1]
    for low, high, formula in found[1:]:
        if is_zero(formula - merged[-1][2]):
            merged[-1] = merged[-1][0], high, formula
        else:
            merged.append((low, high, formula))
    return merged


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
