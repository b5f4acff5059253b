"""The verb: read the query, simulate it, and compare."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from sympy import Basic, Expr, Symbol

from exactlearn.engine import enclose, exact
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.model.reading import read_query
from exactlearn.model.scope import sources

from .result import Simulation, shortened

_CERTIFIED_DIGITS = 12
_MOST_NAMED = 3


def _read(query: Any) -> Expr:
    query = read_query(query)
    if not isinstance(query, Expr) or query.is_Matrix:
        raise InvalidModel(
            f"simulate needs one number, and {shortened(query)} is not: ask for an E, P, Var or Cov, "
            "and for a matrix or a list, one entry at a time"
        )
    if sources(query):
        raise InvalidModel(
            f"{shortened(query)} is random: simulate its E or Var, or condition on a value with Eq"
        )
    if names := sorted(str(symbol) for symbol in query.free_symbols if isinstance(symbol, Symbol)):
        raise InvalidModel(f"a simulation needs numbers for {', '.join(names)}: put them in with .subs()")
    return query


def _check_whole(value: Any, name: str, least: int) -> None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, Integral) or value < least):
        raise InvalidModel(f"{name} must be a whole number of at least {least}, not {value!r}")


def _first_opinion(query: Basic) -> tuple[Any, Any, Exception | None]:
    """The exact value, or certified bounds, or the reason for neither. An invalid model raises its error."""
    try:
        return exact(query), None, None
    except Undefined as refusal:
        return None, None, refusal
    except (NoClosedForm, TooLarge) as refusal:
        try:
            return None, enclose(query, _CERTIFIED_DIGITS), refusal
        except (NoClosedForm, TooLarge, Undefined):
            return None, None, refusal


def simulate(query: Any, runs: int | None = None, seed: int | None = 0) -> Simulation:
    """Estimates a numeric query from random draws, and compares the estimate with the exact value.

    The result prints both, with a 99.9% confidence interval. `runs` is 100,000, or fewer if a run is costly.
    The same `seed` gives the same draws, and `seed=None` gives new ones.
    """
    import numpy as np

    from . import arithmetic, averaging, fallbacks
    from .trial import Trial

    _check_whole(runs, "runs", averaging.FEWEST_RUNS)
    _check_whole(seed, "seed", 0)
    query = _read(query)
    try:
        formula = arithmetic.Unfolding()(query)
        if not (questions := list(dict.fromkeys(arithmetic.questions_in(formula)))):
            raise NoClosedForm(
                f"{shortened(query)} is not made of averages, so there is nothing to draw: use exact(), "
                "or simulate an E, P, Var or Cov"
            )
        value, bounds, refusal = _first_opinion(query)
        known = bounds[0] if bounds else value
        target = np.nan if known is None else fallbacks.as_float(known)
        trial = Trial(formula, questions, runs and int(runs), np.random.SeedSequence(seed).entropy)
        with np.errstate(all="ignore"):
            found, agrees = trial.compare(target, isinstance(refusal, Undefined))
    except RecursionError:
        raise TooLarge("the expression is nested too deeply: simulate its parts one by one") from None

    notes = [*filter(None, [found.doubt]), *trial.experiment.notes]
    if inner := list(trial.experiment.evaluated):
        named = "; ".join(map(shortened, inner[:_MOST_NAMED]))
        more = f"; and {len(inner) - _MOST_NAMED} more" if len(inner) > _MOST_NAMED else ""
        notes.append(f"Evaluated exactly, and so not checked: {named}{more}.")
    if known is not None and known.is_infinite:
        notes.append("The value is infinite, which no average of finitely many runs can show.")
    elif np.isinf(target) or (target == 0 and value is not None and value.is_zero is False):
        agrees = None
        notes.append("Floats cannot judge this value: it is beyond their range.")
    drawn = found.value, (found.low, found.high), trial.runs, seed
    return Simulation(query, *drawn, value, bounds, str(refusal or ""), agrees, tuple(notes))
