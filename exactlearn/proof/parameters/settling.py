"""Decides a claim about numbers: trial points, a certificate, a small grid, the solver, a wide grid."""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Basic, Symbol

from exactlearn import decide
from exactlearn.decide.claims import SECONDS, failure
from exactlearn.decide.counterexamples import on_grid, simplified
from exactlearn.decide.evaluation import Point, as_expr, holds
from exactlearn.decide.logic import atoms, reduced
from exactlearn.decide.regions import Region
from exactlearn.decide.unknowns import is_unknown, unknowns
from exactlearn.limits.clock import processor_time
from exactlearn.model.context import Context
from exactlearn.numbers.quotients import leaves

from ..verdict import Verdict, deduction, proved, refuted, unknown
from .certificates import Certifier
from .meaning import is_numerical, known, unpack
from .rules import Counterexample, Solver, obstacle

_GRID_SECONDS = 1.0
_FIRST_TRIALS, _MOST_TRIALS = 60, 20_000


def settle(claim: Basic, context: Context, symbols: Iterable[Symbol] = ()) -> Verdict:
    """Nouns and random variables are taken as unknown real numbers, and then nothing is refuted.

    A counterexample gives values to the further `symbols` as well.
    """
    statement, own = unpack(claim)
    conditions = (*known(context), *own)
    if not is_numerical(statement):
        return unknown(claim, f"no rule reduces {claim} to comparisons of numbers")
    formula, blocked = reduced(statement), obstacle(claim, context)
    region = Region(map(reduced, conditions), [*unknowns(atoms(formula)), *sorted(symbols, key=str)])
    point = next((point for point in region.points() if holds(formula, point) is False), None)
    if point is None:
        if not any(holds(formula, point) for point in region.points()) and _is_undefined(
            statement, conditions
        ):
            return unknown(claim, f"no allowed value was found at which {claim} is defined")
        if certificate := Certifier(context).certify(claim):
            return proved(certificate)
        point = on_grid(region, formula, _FIRST_TRIALS, processor_time() + _GRID_SECONDS)
    if point is None:
        if (found := failure(region, formula)) is False:
            return proved(deduction(claim, True, Solver()))
        point = found
    if point is None and blocked is None:
        point = on_grid(region, formula, _MOST_TRIALS, processor_time() + _GRID_SECONDS)
    if blocked is not None:
        return unknown(claim, f"whether {claim} holds depends on more than is known of {blocked}")
    if point is None:
        return unknown(claim, _missing(statement))
    return _refutation(claim, simplified(region, formula, point))


def _is_undefined(claim: Basic, conditions: tuple[Basic, ...]) -> bool:
    """Whether the claim is shown to be neither true nor false, wherever the conditions hold."""
    return all(decide.satisfiable([*conditions, side]) is False for side in (claim, ~claim))


def _refutation(claim: Basic, point: Point) -> Verdict:
    values = {symbol: as_expr(point[symbol]) for symbol in sorted(point, key=str)}
    return refuted(deduction(claim, False, Counterexample(tuple(values.items()))), values)


def _missing(claim: Basic) -> str:
    sides = [side for atom in atoms(reduced(claim)) for side in atom.args]
    curved = [leaf for leaf in leaves(sides) if leaf.free_symbols and not is_unknown(leaf)]
    if not claim.free_symbols:
        return f"the sides of {claim} could neither be told apart nor shown to be equal"
    lacking = (
        f"no known bound on {', '.join(map(str, curved[:3]))} is enough"
        if curved
        else "it has no certificate"
    )
    return (
        f"no counterexample to {claim} was found, {lacking}, and the solver did not settle it "
        f"within {SECONDS:g} seconds: fix a parameter, or narrow its range with assuming="
    )
