"""`calc`: an author's own chain, with each step proved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from sympy import Basic, Expr, S, Tuple

from exactlearn import calculus
from exactlearn.engine import Search, check_consistent, read_assumptions, require_valid
from exactlearn.errors import ExactLearnError, InternalError, InvalidModel, TooLarge
from exactlearn.kernel.derivation import Derivation, Step, composed
from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import time_cap
from exactlearn.limits.guard import guarded, within
from exactlearn.model.context import Context
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.matrices import typed
from exactlearn.model.reading import read_query
from exactlearn.model.variables import Seal

from .steps.rules import ByPremise, in_one_step, related
from .steps.search import Judge, is_only_ours, missing_hypothesis, note_general
from .verb import verdict_on
from .verdict import Verdict, proved, unknown

_SIGNS = {"=": "=", "==": "=", "<=": "<=", "≤": "<=", ">=": ">=", "≥": ">=", "<": "<", ">": ">"}
_OTHER_SECONDS = 0.4  # for the arguments that evaluate each side
_FORM = 'write calc(first, "=", second, "<=", third)'


@dataclass(frozen=True, repr=False)
class ChainVerdict(Verdict):
    """Unless it is proved, all but `claim` is about `step`: the first, from 1, that is refuted or unknown."""

    step: int | None = None
    failed: Basic | None = None  # the claim of that step
    _find_needs: Callable[[], Basic | None] = field(default=lambda: None, compare=False)

    @cached_property
    def needs(self) -> Basic | None:
        """A usual hypothesis that would make the step true, if one is found."""
        try:
            return self._find_needs()
        except ExactLearnError:
            return None

    def __repr__(self) -> str:
        if self.failed is None:
            return super().__repr__()
        own = repr(Verdict(self.failed, self.status, None, self.counterexample, self.reason))
        return f"step {self.step} is {own}" + ("" if self.needs is None else f"; it holds if {self.needs}")

    def __reduce__(self) -> tuple[Any, ...]:
        known = (
            self.claim,
            self.status,
            self.derivation,
            self.counterexample,
            self.reason,
            self.step,
            self.failed,
        )
        return ChainVerdict, (*known, partial(_same, self.needs))


def _same(value: Any) -> Any:
    return value


def _read_chain(chain: Sequence[Any]) -> tuple[list[Basic], list[str]]:
    if len(chain) < 3 or len(chain) % 2 == 0:
        raise InvalidModel(f"calc takes lines with a relation between each two: {_FORM}")
    for sign in chain[1::2]:
        if not isinstance(sign, str) or sign.strip() not in _SIGNS:
            raise InvalidModel(f"{sign!r} is not one of the relations =, <=, <, >= and >: {_FORM}")
    lines, signs = (
        [typed(read_query(line)) for line in chain[::2]],
        [_SIGNS[sign.strip()] for sign in chain[1::2]],
    )
    for number, line in enumerate(lines, 1):
        if not isinstance(line, Expr):
            raise InvalidModel(f"line {number}, {line}, is not a number or a matrix: {_FORM}")
    if composed(signs) is None:
        raise InvalidModel("the chain has both <= and >=, so it says nothing of its ends: make it two chains")
    return lines, signs


@guarded
def _prepared(chain: Sequence[Any], assuming: Any) -> tuple[list[Basic], Basic, Search, int]:
    lines, signs = _read_chain(chain)
    if any(line.is_Matrix for line in lines):  # 0 may stand for a zero matrix, and a scalar for a 1 by 1 one
        like = min(lines, key=lambda line: line is S.Zero or (line.is_Matrix and line.shape == (1, 1)))
        lines = [related(line, min(signs, key=lambda sign: sign == "="), like).lhs for line in lines]
    claims = list(map(related, lines, signs, lines[1:]))
    search = Search(Context())
    for assumption in read_assumptions(assuming):
        search.context.require(assumption)
    decimals = require_valid(Tuple(*lines), search)
    check_consistent(search.context)
    note_general(lines, search.context)
    return claims, related(lines[0], composed(signs) or "=", lines[-1]), search, decimals


def _written_alike(claim: Basic) -> str:
    """Variables whose unknown laws `prove` would take for one."""
    names: dict[Basic, set[str]] = defaultdict(set)
    for seal in claim.atoms(Seal):
        if isinstance(seal.law, Arbitrary) and not seal.law.args[-1].name:
            names[seal.law].add(seal.label)
    return next((" and ".join(sorted(group)) for group in names.values() if len(group) > 1), "")


@guarded
def _judged(claim: Basic, search: Search) -> Verdict:
    verdict = Judge(claim, search).verdict()
    if verdict.status != "unknown" or is_only_ours(claim, search.context):
        return verdict
    if alike := _written_alike(claim):
        advice = "if they have one law, give it a name=, and if not, give them different ones"
        return replace(verdict, reason=f"{verdict.reason}. The laws of {alike} are written alike: {advice}")
    with time_cap(seconds_of(_OTHER_SECONDS)), calculus.time_limit(0):
        argued = partial(verdict_on, claim, search.within(search.context), with_steps=False)
        other = within(seconds_of(2 * _OTHER_SECONDS), argued)
    if other.derivation is None:
        return verdict
    if other.status == "refuted":
        return other
    for condition in other.derivation.conditions:
        search.context.require(condition)
    return proved(in_one_step(claim, ByPremise(), (), (other.derivation,)))


def calc(*chain: Any, assuming: Any = None) -> ChainVerdict:
    """Proves each step of `calc(first, "=", second, "<=", third)`, and gives a verdict on the two ends.

    Its derivation shows these lines, each with its reason. Otherwise `.step` is the number of the first step
    that is refuted or unknown, and `.needs` a usual hypothesis that would make it true.
    """
    claims, whole, search, decimals = _prepared(chain, assuming)
    context = search.context
    steps: list[Step] = []
    for number, claim in enumerate(claims, 1):
        try:
            verdict = _judged(claim, search)
        except (InternalError, TooLarge, RecursionError) as failure:
            verdict = unknown(claim, str(failure))
        conditions = (*context.conditions, *context.facts)
        if verdict.status != "proved" or verdict.derivation is None:
            found = verdict.derivation and replace(
                verdict.derivation, conditions=verdict.derivation.conditions or conditions
            )
            needs = partial(guarded(missing_hypothesis), claim, context)
            return ChainVerdict(
                whole, verdict.status, found, verdict.counterexample, verdict.reason, number, claim, needs
            )
        steps += verdict.derivation.steps
    return ChainVerdict(whole, "proved", Derivation(whole, tuple(steps), S.true, conditions, decimals))
