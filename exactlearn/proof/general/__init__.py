"""Claims about every law, every sample size and every class of functions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import And, AppliedPredicate, Basic, Eq, Ne, Symbol

from exactlearn.engine.integrability import MissingHypothesis
from exactlearn.engine.rules.guards import guarded
from exactlearn.errors import InvalidModel
from exactlearn.model.context import Context, Statement
from exactlearn.model.laws.base import Distribution
from exactlearn.model.node import Noun
from exactlearn.model.queries import Probability
from exactlearn.model.reading import is_event
from exactlearn.model.scope import lineage, sources
from exactlearn.model.structure import all_listable

from ..verdict import Verdict, proved, unknown
from .arguing import Arguer
from .instances import open_parts, refute
from .questions import opened, parts

if TYPE_CHECKING:
    from ..proving import Prover

_FEW_TRIALS, _MOST_TRIALS = 6, 60


def _given_events(claim: Basic) -> Iterator[Basic]:
    """The conditions in the claim, but for equations, on which one may condition even if they are null."""
    for question in filter(None, map(opened, parts(claim))):
        if question.given and all(map(is_event, question.given)):
            event = And(*question.given)
            if not event.has(Eq) or all_listable(lineage(event)):
                yield event


def _has_unknown_law(claim: Basic) -> bool:
    return any(not isinstance(part, Symbol) for part in open_parts(claim, Context()))


def attempt(claim: Basic, prover: Prover) -> Verdict | None:
    if claim.has(Statement, AppliedPredicate) or not (claim.has(Noun) or sources(claim)):
        return None
    if any(
        isinstance(side, Distribution) and sources(side) for part in claim.atoms(Eq, Ne) for side in part.args
    ):
        return unknown(claim, "a law in it has a random parameter: compare the Law of a variable that has it")
    for event in _given_events(claim):
        # Without it the claim is not defined, unless that part of it stands in a branch.
        add = prover.context.restrict if next(guarded(claim), None) else prover.context.require
        add(Probability(event) > 0)
    arguer = Arguer(prover.search)
    if clash := arguer.contradictory():
        raise InvalidModel(f"no law meets all of {', '.join(map(str, clash))}: drop or correct an assumption")
    try:
        arguer.finite.order(claim)
    except MissingHypothesis as missing:
        refutation = refute(claim, prover.context, slice(_FEW_TRIALS * 4))
        return unknown(claim, str(missing)) if refutation is None else refutation
    needed = tuple(arguer.finite.used)
    for argue, trials in (
        (arguer.directly, slice(_FEW_TRIALS)),
        (arguer.with_lemmas, slice(_FEW_TRIALS, _MOST_TRIALS)),
    ):
        if derivation := argue(claim):
            *steps, last = derivation.steps
            return proved(
                replace(derivation, steps=(*steps, replace(last, hypotheses=last.hypotheses + needed)))
            )
        if (refutation := refute(claim, prover.context, trials)) is not None:
            return refutation
    if not _has_unknown_law(claim):
        return None  # the engine's own refusal says more
    return unknown(
        claim, "the rules for every law do not prove it, and no small law that was tried refutes it"
    )
