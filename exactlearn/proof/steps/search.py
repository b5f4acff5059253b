"""Judges one relation: a quick proof, a few instances, every means of proof, and then many instances."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any

import sympy
from sympy import And, Basic, Eq, Expr, Q, S, Symbol, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from exactlearn.algebra import general_symbols
from exactlearn.algebra.quantifiers import indices_in
from exactlearn.engine import EngineValues, Search, is_algebraic
from exactlearn.errors import ExactLearnError, NoClosedForm, TooLarge
from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import deadline
from exactlearn.limits.guard import within
from exactlearn.model.context import Context, ForEvery
from exactlearn.model.events import Event, Independent
from exactlearn.model.matrices import compared, typed
from exactlearn.model.queries import Binder, E, P
from exactlearn.model.random_vectors import RandomColumn
from exactlearn.model.scope import FREE
from exactlearn.model.structure import model_parts
from exactlearn.model.variables import RandomVariable

from ..verdict import Verdict, deduction, proved, refuted, unknown
from . import reasons
from .counterexamples import instances
from .inequalities import SOLVER
from .problem import Problem
from .rules import (
    CALCULUS_SECONDS,
    ByAlgebra,
    FailsAt,
    argue,
    assumptions_of,
    in_one_step,
    judged_form,
    shown,
)

_PROOF_SECONDS, _INSTANCE_SECONDS = 0.6, 0.3  # after which no further means or instance is tried
_MOST_SECONDS = 1.0  # after which one is stopped
_FEW_TRIALS, _EQUATION_TRIALS, _MOST_TRIALS = 3, 25, 80
_MOST_HYPOTHESES = 16


def note_general(claims: Sequence[Basic], context: Context) -> None:
    if symbols := general_symbols(claims, [*context.conditions, *context.facts]):
        context.require(ForEvery.make(*sorted(symbols, key=str)))


def is_only_ours(claim: Basic, context: Context) -> bool:
    """Whether it, or an assumption, has what the other arguments cannot read."""
    everything = Tuple(claim, *context.conditions, *context.facts)
    over_data = (
        part for part in everything.atoms(sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative)
    )
    return (
        is_algebraic(everything)
        or claim.has(sympy.MatrixSymbol, sympy.Identity, sympy.OneMatrix)
        or any(part.has(sympy.Indexed, AppliedUndef) for part in over_data)
    )


class Judge:
    """`adds_moments` says whether a proof may assume that the means which it takes are finite."""

    def __init__(self, claim: Basic, search: Search, adds_moments: bool = True) -> None:
        self.written, self.search, self.adds_moments = claim, search, adds_moments
        self.assumptions, self.general = assumptions_of(search.context)
        self.claim = judged_form(claim, self.assumptions, self.general)
        self.reason = "no rule proves it, and no small instance that was tried refutes it"

    def verdict(self) -> Verdict:
        trials = _EQUATION_TRIALS if self.claim.is_Equality else _MOST_TRIALS
        attempts: list[partial[Verdict | None]] = [
            partial(self.proof, is_quick=True),
            partial(self.refutation, 0, _FEW_TRIALS),
            partial(self.proof),
            partial(self.refutation, _FEW_TRIALS, trials),
        ]
        too_slow = []  # a method whose short form runs out of time would do so again
        for attempt in attempts if self.claim.is_Equality else attempts[1:]:
            if attempt.func in too_slow:
                continue
            try:
                if (found := within(seconds_of(_MOST_SECONDS), attempt)) is not None:
                    return found
            except TooLarge as refusal:
                self.reason = str(refusal)
                too_slow.append(attempt.func)
        return unknown(self.written, self.reason)

    def proof(self, is_quick: bool = False) -> Verdict | None:
        claim, context = self.claim, self.search.context
        if not isinstance(claim, Relational) or claim.rel_op == "!=":
            return None
        values = EngineValues.asking(self.search, claim, 0 if is_quick else CALCULUS_SECONDS)
        setting = values.setting(self.assumptions, self.general, _PROOF_SECONDS)
        try:
            if (found := argue(claim, setting, is_quick)) is None:
                return None
            premises, required = tuple(values.premises.values()), list(values.required)
            needs = values.unproved_conditions(found[0])
        except (NoClosedForm, TooLarge) as refusal:
            self.reason = str(refusal)
            return None
        if needs and not self.adds_moments:
            self.reason = (
                f"it holds if {' and '.join(map(str, needs))}: assume that, or give the laws their moments"
            )
            return None
        for condition in (hypotheses := (*required, *needs)):
            context.require(condition)
        lemmas = found[1]
        name = partial(reasons.listed, lemmas) if lemmas else partial(reasons.of_step, claim, setting)
        rule = ByAlgebra(name, any(SOLVER in lemma for lemma in lemmas))
        return proved(in_one_step(self.written, rule, hypotheses, premises))

    def refutation(self, start: int, stop: int) -> Verdict | None:
        if self.claim != (held_fixed := judged_form(self.written, (), set())):
            setting = EngineValues.asking(self.search, held_fixed).setting(
                self.assumptions, self.general, _PROOF_SECONDS
            )
            if argue(held_fixed, setting, is_quick=True):
                self.reason = "it holds only with a defined name held fixed in the derivative: rename that"
                return None
        for point, held in self.trials(range(start, stop)):
            if not held:
                found = deduction(self.written, False, FailsAt(point, self.claim))
                if found.steps[0].rule.check(found.steps[0], self.search.context):
                    return refuted(found, shown(point))
        return None

    def trials(self, numbers: range) -> Iterator[tuple[dict[Any, Any], bool]]:
        """Small instances that meet the assumptions, each with whether the claim holds there."""
        # An index that the claim shares with an assumption may be meant for all its values too.
        relations = [a for a in self.assumptions if a.is_Relational]
        is_identity = {
            a: all(side.has(AppliedUndef) for side in a.args) and a.has(sympy.Derivative) for a in relations
        }
        loose = set().union(*(indices_in(a, is_identity[a]) for a in relations))
        loose -= Tuple(*(a for a in self.assumptions if not indices_in(a, True))).free_symbols
        problem = Problem(self.claim, self.assumptions, self.general | loose)
        return instances(problem, numbers, deadline(seconds_of(_INSTANCE_SECONDS)))


def _usual_hypotheses(claim: Basic) -> Iterator[Basic]:
    parts = model_parts(claim)
    matrices = sorted(claim.atoms(sympy.MatrixSymbol), key=str)
    squares = [matrix for matrix in matrices if matrix.rows == matrix.cols]
    yield from map(Q.symmetric, squares)
    opened = (part.opened() for part in parts if isinstance(part, Binder))
    inside = model_parts(*(Tuple(each[0], *each[1]) for each in opened if each))
    owners = [p for p in inside if isinstance(p, (Event, RandomColumn)) and p.args[0].source.scope == FREE]
    variables = (p for p in inside if isinstance(p, RandomVariable) and p.source.scope == FREE)
    owners += [
        v for v in variables if not any(owner.has(v) for owner in owners) and not v.source.law.is_implicit
    ]
    for first, second in combinations(sorted(owners, key=str), 2):
        yield Independent(first, second)
        yield from (
            [Eq(P(first & second), 0)] if isinstance(first, Event) and isinstance(second, Event) else []
        )
    yield from (compared(E(owner), "==", S.Zero) for owner in owners if not isinstance(owner, Event))
    for total in (part for part in parts if isinstance(part, sympy.Sum) and len(part.limits) == 1):
        index, low, high = total.limits[0]
        for entry in sorted((e for e in total.atoms(sympy.Indexed) if e.indices == (index,)), key=str):
            yield from (Eq(sympy.Sum(entry, total.limits[0]), value) for value in (1, 0))
            others = (e.indices[0] for e in claim.atoms(sympy.Indexed) if e.base == entry.base)
            yield from (And(low <= k, k <= high) for k in sorted(others, key=str) if k in claim.free_symbols)
    yield from (compared(m * m, "==", m) for m in squares)
    yield from (compared(m.T * m, "==", sympy.Identity(m.cols)) for m in matrices if m.rows != 1)
    yield from (compared(a * b, "==", b * a) for a, b in combinations(squares, 2) if a.shape == b.shape)
    yield from (
        s > 0 for s in sorted(claim.free_symbols, key=str) if type(s) is Symbol and s.is_positive is None
    )


def missing_hypothesis(claim: Basic, context: Context) -> Basic | None:
    """A usual hypothesis under which the claim is proved, and which some instance meets."""
    for hypothesis in list(dict.fromkeys(_usual_hypotheses(typed(claim))))[:_MOST_HYPOTHESES]:
        with suppress(ExactLearnError):
            judge = Judge(claim, Search(Context([*context.conditions, *context.facts, hypothesis])))
            tried = judge.trials(range(_EQUATION_TRIALS))
            if judge.proof(is_quick=True) is not None and next(tried, (None, False))[1]:
                return hypothesis
    return None


def is_step(claim: Basic) -> bool:
    return isinstance(claim, Relational) and all(isinstance(side, Expr) for side in claim.args)
