"""The customary short cuts to a probability: a table, the 68-95-99.7 rule, a normal or a Poisson law."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

from sympy import Abs, Add, And, Basic, Eq, Expr, Or, Rational, S, erf, erfc, floor, sqrt
from sympy.core.relational import Relational

from exactlearn.errors import ExactLearnError, NoClosedForm
from exactlearn.model.laws.countable import Poisson
from exactlearn.model.laws.normal import Normal
from exactlearn.model.queries import E, Var
from exactlearn.model.scope import sources, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.variables import rv

from ..findings import Finding
from ..formulas import Tree
from ..formulas.tree import Application, QueryOf, walk
from ..models.model_builder import FormulaSetting
from .sides import Value, evaluate, worked_out

Fits = Callable[[Expr], bool]

_MOST_LOOKED_UP = 4
_ARGUMENT_PLACES, _ENTRY_PLACES = 2, 4
_LAST_ROW = Rational(7, 2)  # most tables stop at 3.49, and what lies beyond is taken as 0
_WITHIN_DEVIATIONS = [
    {1: Rational(68, 100), 2: Rational(95, 100), 3: Rational(997, 1000)},
    {1: Rational(683, 1000), 2: Rational(954, 1000), 3: Rational(997, 1000)},
]
_LEAST_VARIANCE = 2  # of a count that anyone would take as normal
_POISSON_LIKE = Rational(3, 4)  # the least ratio of its variance to its mean, to take it as Poisson


def _to_places(size: Expr, places: int, offset: Rational = S.Half) -> Expr:
    return floor(size * 10**places + offset) / S(10) ** places


def _scores(value: Expr) -> tuple[Expr, dict[Expr, Expr]]:
    """The value in terms of erf, with the z-score of each."""
    value = value.replace(erfc, lambda argument: 1 - erf(argument))
    return value, {call: call.args[0] * sqrt(2) for call in value.atoms(erf)}


def _from_table(value: Expr) -> Iterator[Expr]:
    """With each z-score rounded or cut off to two places, and each entry exact or rounded to four."""
    value, scores = _scores(value)
    if not 0 < len(scores) <= _MOST_LOOKED_UP:
        return
    choices = [
        {z / abs(z) * _to_places(abs(z), _ARGUMENT_PLACES, offset) for offset in (S.Half, S.Zero)}
        for z in scores.values()
    ]
    for entered in product(*choices):
        exact = [erf(z / sqrt(2)) for z in entered]
        printed = [2 * _to_places((1 + each) / 2, _ENTRY_PLACES) - 1 for each in exact]
        ended = [
            z / abs(z) if abs(z) >= _LAST_ROW else each for z, each in zip(entered, printed, strict=True)
        ]
        for entries in (exact, printed, ended):
            yield value.xreplace(dict(zip(scores, entries, strict=True)))


def _by_rule(value: Expr) -> Iterator[Expr]:
    value, scores = _scores(value)
    for within in _WITHIN_DEVIATIONS:
        if scores and all(abs(z) in within for z in scores.values()):
            yield value.xreplace({call: z / abs(z) * within[abs(z)] for call, z in scores.items()})


def _random_part(expr: Expr) -> Expr:
    """T in a + bT or |a + bT|."""
    part = Add(*(term for term in Add.make_args(expr) if sources(term)))
    part = part.as_independent(*(s for s in part.free_symbols if sources(s)), as_Add=False)[1]
    part = -part if part.could_extract_minus_sign() else part
    return _random_part(part.args[0]) if isinstance(part, Abs) else part


def _corrected(event: Basic) -> Basic:
    """The event with half a unit more at each end that it holds, and half a unit less at each other."""
    if isinstance(event, (And, Or)):
        return event.func(*map(_corrected, event.args))
    if isinstance(event, Eq):
        return And(event.lhs - event.rhs > -S.Half, event.lhs - event.rhs < S.Half)
    if not hasattr(event, "lts"):
        raise NoClosedForm("it has no continuity correction")
    return event.lts < event.gts + (S.Half if "=" in event.rel_op else -S.Half)


def _approximated(method: str, setting: FormulaSetting, event: Basic) -> Basic:
    """The event, with a law of the same mean in the place of its one random quantity."""
    parts = {_random_part(each.lhs - each.rhs) for each in event.atoms(Relational) if sources(each)}
    if len(parts) == 1:
        (part,) = parts
        mean, variance = (worked_out(question(part), (), setting)[0] for question in (E, Var))
        if all(each.is_number and each.is_finite for each in (mean, variance)):
            is_sum = part.is_Add or any(isinstance(each, OfSample) for each in part.free_symbols)
            if method == "poisson" and _POISSON_LIKE * mean <= variance < mean:
                return substitute(event, {part: rv("T", Poisson(mean))})
            if method != "poisson" and (is_sum or variance >= _LEAST_VARIANCE):
                event = _corrected(event) if method == "corrected" else event
                normal = rv("T", Normal(mean, variance=variance))
                return substitute(event, {part: normal, -part: -normal})
    raise NoClosedForm("no law is commonly put in its place")


_APPROXIMATIONS = {
    "corrected": "the normal approximation with a continuity correction",
    "normal": "the normal approximation",
    "poisson": "the Poisson approximation",
}


def explained(
    finding: Finding, side: Value, tree: Tree, setting: FormulaSetting, fits: Fits
) -> Finding | None:
    """The verdict on a false step, if a short cut from this side leads to the other."""
    value = side.value
    written = {part.notation.name for part in walk(tree) if isinstance(part, (Application, QueryOf))}
    if written & {"erf", "erfc"}:
        return None
    if any(map(fits, _from_table(value))):
        return Finding(
            "rounded", f"{finding.detail}; a normal table, entered with two places, explains the gap"
        )
    if any(map(fits, _by_rule(value))):
        return Finding("unchecked", f"{finding.detail}, but the figure is that of the 68-95-99.7 rule")
    if "P" not in written or value.has(erf, erfc):
        return None
    for method, words in _APPROXIMATIONS.items():
        with suppress(ExactLearnError):
            near = evaluate(
                tree, replace(setting, approximation=partial(_approximated, method, setting))
            ).value
            if near != value and any(map(fits, (near, *_from_table(near), *_by_rule(near)))):
                return Finding("unchecked", f"{finding.detail}, but the figure is that of {words}")
    return None
