"""Questions about the signs of parameters. One that the conditions leave open raises `OpenQuestion`.

A calculation asks `known.positive(rate)` and goes on as if it had an answer. If there is none, its caller
runs it again under each answer, so it cannot give a generic formula by oversight.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Protocol

from sympy import Basic, Eq, Expr, Mul, S
from sympy.core.relational import Relational

from exactlearn import decide
from exactlearn.decide.cases import written_claim
from exactlearn.decide.unknowns import unknowns
from exactlearn.errors import NoClosedForm
from exactlearn.limits.clock import processor_time
from exactlearn.numbers.polynomials import normal_form


class Assumptions(Protocol):
    conditions: tuple[Basic, ...]

    def truth(self, claim: Basic) -> bool | None: ...


class OpenQuestion(Exception):
    """The conditions do not decide a claim, or they fix a parameter that can be replaced."""

    def __init__(self, claim: Relational, is_certain: bool = False) -> None:
        self.claim, self.is_certain = claim, is_certain


def solved(claim: Relational) -> dict[Basic, Basic]:
    """The value that an equation gives to one of its unknowns, if it is linear in one."""
    if not isinstance(claim, Eq):
        return {}
    gap = claim.lhs - claim.rhs
    for unknown in unknowns([gap]):
        rest, part = gap.as_independent(unknown, as_Add=True)
        if (slope := part / unknown).is_number and (not unknown.is_integer or (rest / slope).is_integer):
            return {unknown: -rest / slope}
    return {}


@dataclass(frozen=True)
class SignOracle:
    """Answers for the parameters that the context allows, until the deadline on processor time."""

    context: Assumptions
    deadline: float = inf

    def substitute(self, expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
        """A layer whose expressions bind or guard their parts overrides this."""
        return expr.xreplace(values)

    def _holds(self, expr: Expr, relation: str) -> bool:
        if not expr.is_number:
            expr = normal_form(expr)
        if expr.is_number:
            if (found := decide.sign(expr)) is None:
                raise NoClosedForm(f"the sign of {expr} is not known")
            return found > 0 if relation == ">" else found == 0
        if processor_time() > self.deadline:
            raise NoClosedForm("its cases take too long to tell apart: add assumptions on the parameters")
        if (expr.is_Mul or expr.is_Pow) and (cleared := self._cleared(expr, relation)) != expr:
            return self._holds(cleared, relation)
        claim = written_claim(expr, relation)
        verdict = self.proves(claim)
        if verdict is None or (verdict and solved(claim)):
            raise OpenQuestion(claim, is_certain=bool(verdict))
        return verdict

    def _cleared(self, expr: Expr, relation: str) -> Expr:
        """An expression of the same sign without a denominator, so that a case can be tested anywhere."""
        kept = []
        for part in Mul.make_args(expr):
            if part.is_Pow and part.exp.is_Rational and part.exp < 0:
                is_signed = relation == ">" and part.exp.is_odd and not part.base.is_positive
                kept.append(S.NegativeOne if is_signed and not self.positive(part.base) else S.One)
            elif not part.is_positive:
                kept.append(part)
        return Mul(*kept)

    def proves(self, claim: Basic) -> bool | None:
        """The claim's truth where the conditions decide it. This never splits."""
        if claim in self.context.conditions:
            return True
        if isinstance(claim, Relational) and claim.negated in self.context.conditions:
            return False
        return self.context.truth(claim)

    def positive(self, expr: Expr) -> bool:
        if expr.is_Pow and expr.exp.is_even and expr.exp.is_positive and expr.base.is_real:
            return not self.zero(expr.base)  # this case can be solved for the parameter
        return self._holds(expr, ">")

    def zero(self, expr: Expr) -> bool:
        if expr.is_Mul:
            return any(map(self.zero, expr.args))
        if expr.is_Pow and expr.exp.is_Rational:
            return bool(expr.exp > 0) and self.zero(expr.base)
        return not expr.is_positive and self._holds(expr, "==")

    def sign(self, expr: Expr) -> int:
        return 0 if self.zero(expr) else 1 if self.positive(expr) else -1

    def compare(self, left: Expr, relation: str, right: Expr) -> bool:
        gap = right - left if relation in ("<", ">=") else left - right
        held = self.zero(gap) if relation in ("==", "!=") else self.positive(gap)
        return held == (relation in ("<", ">", "=="))

    def less(self, one: Expr, other: Expr) -> bool:
        """Order on the extended line."""
        if one == other or one is S.Infinity or other is S.NegativeInfinity:
            return False
        return one is S.NegativeInfinity or other is S.Infinity or self.positive(other - one)

    def same(self, one: Expr, other: Expr) -> bool:
        return one == other or (not is_infinite(one) and not is_infinite(other) and self.zero(one - other))


def is_infinite(value: Basic) -> bool:
    return value is S.Infinity or value is S.NegativeInfinity
