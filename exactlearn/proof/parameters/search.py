"""Evaluates a claim's nouns, then tries points, a certificate, a small grid, the solver and a wide grid."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from sympy import (
    And,
    Basic,
    Contains,
    Derivative,
    Dummy,
    Eq,
    Equivalent,
    Implies,
    Integral,
    Limit,
    MatrixSymbol,
    Ne,
    Not,
    Or,
    Product,
    S,
    Subs,
    Sum,
    Symbol,
)

from exactlearn import decide
from exactlearn.decide.claims import SECONDS, failure
from exactlearn.decide.counterexamples import on_grid, simplified
from exactlearn.decide.evaluation import Point, as_expr, holds
from exactlearn.decide.logic import atoms, is_comparison, reduced
from exactlearn.decide.regions import Region
from exactlearn.decide.unknowns import is_unknown, unknowns
from exactlearn.engine import Search, check_answer, check_consistent, guarded_parts
from exactlearn.errors import ExactLearnError, NoClosedForm
from exactlearn.limits.clock import deadline
from exactlearn.model.context import Context
from exactlearn.model.node import Noun
from exactlearn.model.queries import Law
from exactlearn.model.scope import sources, substitute
from exactlearn.model.structure import inner_nouns, outermost
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.quotients import leaves

from ..verdict import Verdict, deduction, proved, refuted, unknown
from .certificates import CertificateSearch
from .meaning import is_numerical, known, unpack
from .rules import (
    AlmostSurely,
    ByParts,
    Counterexample,
    Evaluated,
    FailingPart,
    Solver,
    certainty,
    obstacle,
    ways,
    with_values,
)

if TYPE_CHECKING:
    from ..verb import Prover

_GRID_SECONDS = 1.0
_FIRST_TRIALS, _MOST_TRIALS = 60, 20_000
_COMPOUND = (And, Or, Not, Implies, Equivalent)
_CALCULUS = (Sum, Product, Integral, Limit, Derivative, Subs)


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
        if certificate := CertificateSearch(context).certify(claim):
            return proved(certificate)
        point = on_grid(region, formula, _FIRST_TRIALS, deadline(_GRID_SECONDS))
    if point is None:
        if (found := failure(region, formula)) is False:
            return proved(deduction(claim, True, Solver()))
        point = found
    if point is None and blocked is None:
        point = on_grid(region, formula, _MOST_TRIALS, deadline(_GRID_SECONDS))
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


def attempt(claim: Basic, prover: Prover) -> Verdict | None:
    if prover.context.facts:
        conditions = Context()
        conditions.conditions = known(prover.context)
        check_consistent(conditions)
    if not _is_about_values(claim):
        return _by_parts(claim, prover) if isinstance(claim, _COMPOUND) else None
    try:
        return _almost_surely(claim, prover) if sources(claim) else _evaluated(claim, prover)
    except NoClosedForm:
        if isinstance(claim, _COMPOUND) and (verdict := _by_parts(claim, prover)).status != "unknown":
            return verdict
        raise


def _is_about_values(claim: Basic) -> bool:
    parts = atoms(reduced(claim))
    fits = (is_comparison(p) or isinstance(p, (Eq, Ne, Contains)) or p in (S.true, S.false) for p in parts)
    return all(fits) and not claim.has(MatrixSymbol)


def _symbols(claim: Basic) -> set[Symbol]:
    return {symbol for symbol in claim.free_symbols if isinstance(symbol, Symbol)}


def unevaluated(claim: Basic) -> list[Basic]:
    """The outermost nouns, sums and integrals, and the tables of cases that guard any."""
    tables = [part for part, _ in guarded_parts(claim)]
    return [*tables, *outermost(substitute(claim, {table: Dummy() for table in tables}), (Noun, *_CALCULUS))]


def _evaluated(claim: Basic, prover: Prover) -> Verdict:
    return by_values(claim, unevaluated(claim), prover, lambda c: settle(c, prover.context, _symbols(claim)))


def by_values(claim: Basic, parts: list[Basic], prover: Prover, prove: Callable[[Basic], Verdict]) -> Verdict:
    """The verdict on the claim, from that on the one in which these parts have their values."""
    values = list(map(prover.search.derive, dict.fromkeys(parts)))
    for found in values:
        check_answer(claim, found.value, prover.search)
    filled = with_values(claim, {found.query: found.value for found in values})
    verdict = prove(filled)
    if verdict.derivation is None:
        return unknown(claim, verdict.reason)
    if not values:
        return verdict
    premises = values if filled in (S.true, S.false) else [*values, verdict.derivation]
    derivation = deduction(claim, verdict.status == "proved", Evaluated(), premises)
    return Verdict(claim, verdict.status, derivation, verdict.counterexample)


def _almost_surely(claim: Basic, prover: Prover) -> Verdict | None:
    if not is_numerical(claim):
        return None
    try:
        verdict = _evaluated(certainty(claim), prover)
    except NoClosedForm:
        # What holds for all real values needs no law.
        if not inner_nouns(claim) and (verdict := settle(claim, prover.context)).status == "proved":
            return verdict
        raise
    if verdict.derivation is None:
        return unknown(claim, verdict.reason)
    derivation = deduction(claim, verdict.status == "proved", AlmostSurely(), [verdict.derivation])
    if verdict.counterexample is None:
        return proved(derivation)
    point = dict(verdict.counterexample)
    return refuted(derivation, point | _outcome(claim, point))


def _outcome(claim: Basic, point: dict[Basic, Basic]) -> dict[Basic, Basic]:
    """Values of the claim's variables that have positive probability and break it, if they can be listed."""
    variables = sorted((v for v in claim.atoms(RandomVariable) if sources(v) <= sources(claim)), key=str)
    if not variables or sources(*variables) != sources(claim):
        return {}
    try:
        question = substitute(Law(tuple(variables), given=Not(claim)), point)
        law = Search(Context()).value(question) if question.is_table else None
    except ExactLearnError:
        return {}
    for value, mass in law.table() if law is not None and law.size else ():
        if decide.sign(mass) == 1:
            return dict(zip(variables, value if len(variables) > 1 else [value], strict=True))
    return {}


def _by_parts(claim: Basic, prover: Prover) -> Verdict:
    """A compound of claims that other arguments have to settle."""
    if isinstance(claim, Not):
        return _negation(claim, prover)
    reason = f"no rule settles {claim} from its parts"
    for way in ways(claim, ()):
        verdicts = [prover.prove(part) for part in way]
        if all(verdict.status == "proved" for verdict in verdicts):
            return proved(deduction(claim, True, ByParts(), [v.derivation for v in verdicts if v.derivation]))
        for verdict in verdicts if isinstance(claim, And) else ():
            if verdict.status == "refuted" and (whole := _extended(claim, verdict, prover)) is not None:
                return whole
        reason = next((verdict.reason for verdict in verdicts if verdict.reason), reason)
    advice = ": pass its hypothesis as assuming=" if isinstance(claim, Implies) else ""
    return unknown(claim, reason + advice)


def _negation(claim: Basic, prover: Prover) -> Verdict:
    inner = prover.prove(claim.args[0])
    if inner.status == "refuted":
        return unknown(claim, f"{inner.claim} is refuted, which does not show that it always fails")
    whole = _extended(claim, inner, prover) if inner.status == "proved" else None
    return unknown(claim, inner.reason or "no allowed values were found") if whole is None else whole


def _extended(claim: Basic, part: Verdict, prover: Prover) -> Verdict | None:
    """The refutation of a compound by one part."""
    point = filled_in(part, claim, known(prover.context))
    if point is None or part.derivation is None:
        return None
    return refuted(deduction(claim, False, FailingPart(), [part.derivation]), point)


def filled_in(part: Verdict, claim: Basic, conditions: Iterable[Basic]) -> dict[Basic, Basic] | None:
    """A part's counterexample, with values for the claim's other symbols that meet the conditions."""
    given = dict(part.counterexample or {})
    fixed = [Eq(key, value, evaluate=False) for key, value in given.items() if isinstance(key, Symbol)]
    free = [Eq(symbol, symbol, evaluate=False) for symbol in sorted(_symbols(claim), key=str)]
    point = decide.find_point([*conditions, *fixed, *free])
    return None if point is None else point | given
