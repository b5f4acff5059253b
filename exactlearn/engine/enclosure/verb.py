"""The verb: find the value as far as the rules go, then raise the precision until the bounds are close."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral as Whole
from typing import Any

from flint import arb
from sympy import Basic, Expr, Rational, S, Tuple

from exactlearn import calculus, decide
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.limits.budget import share
from exactlearn.limits.clock import processor_time
from exactlearn.limits.guard import guarded
from exactlearn.model.context import Context, plain
from exactlearn.model.reading import read_query
from exactlearn.model.scope import sources
from exactlearn.numbers.balls import ball, holds_by_signs
from exactlearn.numbers.digits import allow_printing, bits_for, decimal_bounds

from ..validity import check_answer, require_valid
from .operations import Effort, Opaque
from .search import BallSearch

MOST_DIGITS = 10_000
SECONDS = 10.0

_LEAST_SECONDS = 2.0
_BITS_FOR_SIGNS = 160
_SPARE_BITS = (24, 96, 384, 1_536, 6_144, 24_576, 98_304)
_ROUNDS_WITH_OPAQUE = 3


@guarded
def enclose(query: Any, digits: int = 30) -> tuple[Rational, Rational]:
    """Two rationals certain to contain the value, with a relative gap of at most 10**-digits.

    A rational value, such as a proved zero, is given twice. An infinite value, or one that cannot be
    told from zero, raises an error. `digits` runs from 1 to 10,000.
    """
    if isinstance(digits, bool) or not isinstance(digits, Whole) or digits < 1:
        raise InvalidModel(f"digits must be a whole number from 1 to {MOST_DIGITS:,}, not {digits!r}")
    if digits > MOST_DIGITS:
        raise TooLarge(f"enclose gives at most {MOST_DIGITS:,} digits: ask for fewer")
    effort = Effort(processor_time() + max(SECONDS * share(), _LEAST_SECONDS), _BITS_FOR_SIGNS)
    try:
        with calculus.time_limit(0):  # SymPy's answers are not proved
            value = _constant(read_query(query), BallSearch(Context(), effort))
            bounds = (value, value) if value.is_Rational else _bounds(value, int(digits), effort)
    except RecursionError:
        raise TooLarge("the expression is nested too deeply: enclose its parts one by one") from None
    allow_printing(Tuple(*bounds))
    return bounds


def _constant(query: Basic, search: BallSearch) -> Expr:
    require_valid(query, search)
    value = search.derive(query, tidied=True).value
    check_answer(query, value, search)
    if not isinstance(value, Expr) or value.is_Matrix:
        raise InvalidModel(f"enclose needs one number, and this is a {type(value).__name__}: use exact()")
    if sources(value):
        raise InvalidModel(f"{value} is random: enclose its expectation, or condition on a value with Eq")
    if symbols := value.free_symbols:
        names = ", ".join(sorted(map(str, symbols)))
        raise InvalidModel(f"the value depends on {names}: put in numbers with .subs(), or use exact()")
    for condition in (*search.context.conditions, *search.context.facts):
        _confirm(condition)
    if value in (S.Infinity, S.NegativeInfinity):
        raise Undefined(f"the value is {value}, which no rationals enclose: use exact()")
    return plain(value)


def _confirm(condition: Basic) -> None:
    """A condition on a parameter that the value does not hold is the model's own, as it is for `exact`."""
    verdict = (
        decide.satisfiable([condition]) if condition.free_symbols else holds_by_signs(condition, decide.sign)
    )
    if verdict is False:
        raise InvalidModel(f"the model needs {condition}, which is false: correct its numbers")
    if verdict is None:
        raise NoClosedForm(
            f"the model needs {condition}, which digits cannot confirm: for a density, divide its "
            "formula by its own Integral"
        )


def _balls(value: Expr, bits: int, effort: Effort) -> Iterator[arb]:
    """Ever closer balls. Cheap precision, that of the closed forms, is raised for as long as it helps."""
    is_opaque = value.has(Opaque)
    pace = 0.0  # seconds over the square of the precision
    for costly in _SPARE_BITS[: _ROUNDS_WITH_OPAQUE if is_opaque else 1]:
        effort.ceiling, last = bits + costly, arb.nan()
        for spare in (spare for spare in _SPARE_BITS if spare >= costly):
            started = processor_time()
            if pace and started + pace * (bits + spare) ** 2 > effort.deadline:
                return
            found = ball(value, bits + spare)
            pace = (processor_time() - started) / (bits + spare) ** 2
            yield found
            if is_opaque and last.is_finite() and not 2 * found.rad() < last.rad():
                break
            last = found


def _bounds(value: Expr, digits: int, effort: Effort) -> tuple[Rational, Rational]:
    for attempt, found in enumerate(_balls(value, bits_for(digits), effort)):
        if bounds := decimal_bounds(found, digits):
            return bounds
        if attempt == 1 and found.contains(0) and decide.sign(value) == 0:
            return S.Zero, S.Zero
    if not found.is_finite():
        raise NoClosedForm("no finite bounds were found: the value may be undefined, or not a real number")
    if found.contains(0):
        raise NoClosedForm(
            f"the value lies in {found.str(3)}, but is not proved to be zero or to differ from it: "
            "enclose 1 plus the value for bounds with an absolute gap"
        )
    raise TooLarge(
        f"the value lies in {found.str(10)}, and no closer bounds were found: ask for fewer digits"
    )
