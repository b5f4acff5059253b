"""`prove`: offers a claim to each kind of argument in turn."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sympy import Basic

from exactlearn.engine.boundaries import DEEPEST, Boundary
from exactlearn.engine.search import Search
from exactlearn.engine.validity import check_consistent, check_samples, require_valid
from exactlearn.engine.verbs import read_assumptions
from exactlearn.errors import InternalError, NoClosedForm, TooLarge, Undefined
from exactlearn.limits.guard import guarded
from exactlearn.model.context import Context
from exactlearn.model.reading import read_event

from . import general, matrices, measurability, parameters, sigma
from .boundaries import at_edges, extended
from .verdict import Verdict, unknown

# Each gives None for a claim that is not of its kind.
_ARGUMENTS = (sigma, measurability, matrices, parameters, general)


class Prover:
    """The claim's conditions, and a search that evaluates nouns under them."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.context = search.context

    def prove(self, claim: Basic) -> Verdict:
        reason = ""
        for argument in _ARGUMENTS:
            try:
                verdict = argument.attempt(claim, self)
            except (NoClosedForm, TooLarge) as refusal:
                verdict = unknown(claim, str(refusal))
            if verdict is not None and verdict.status != "unknown":
                return verdict
            reason = reason if verdict is None else verdict.reason
        return unknown(claim, reason or "no rule applies to a claim of this kind")


def prove(claim: Any, assuming: Any = None) -> Verdict:
    """Decides a relation between nouns, a `Q` predicate or a statement about measurability.

    The claim ranges over all values that the laws' own conditions and the assumptions allow, and at
    which it is defined. Relations between random variables are meant almost surely.
    """
    try:
        return _within_limits(claim, assuming)
    except InternalError as failure:
        return unknown(claim, str(failure))


@guarded
def _within_limits(claim: Any, assuming: Any) -> Verdict:
    statement, search = read_event(claim), Search(Context())
    check_samples(statement)
    try:
        for assumption in read_assumptions(assuming):
            search.assume(assumption)
        return _verdict(statement, search, 0)
    except RecursionError:
        raise TooLarge("the claim is nested too deeply: prove it in parts") from None


def _verdict(claim: Basic, search: Search, depth: int) -> Verdict:
    context = search.context
    decimals = require_valid(claim, search)
    check_consistent(context)
    stated = context.conditions
    try:
        verdict = Prover(search).prove(claim)
    except Undefined as refusal:
        if depth >= DEEPEST:
            raise
        return at_edges(refusal, Boundary(claim, search, stated), depth, _verdict)
    if verdict.derivation is not None:
        derivation = replace(
            verdict.derivation, conditions=context.conditions + context.facts, decimals=decimals
        )
        verdict = replace(verdict, derivation=derivation)
    check_consistent(Context(c for c in context.conditions if c not in context.restrictions))
    return extended(verdict, search, stated, depth, _verdict)
