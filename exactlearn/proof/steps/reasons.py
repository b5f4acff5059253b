"""Names what a proved equation rests on, by finding what it cannot be proved without."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy
from sympy import Basic

from exactlearn.algebra import Setting
from exactlearn.algebra.equations import INVERSES
from exactlearn.algebra.expectations import MOMENTS
from exactlearn.algebra.sums import BY_ENTRIES
from exactlearn.errors import ExactLearnError
from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import processor_time
from exactlearn.model.events import Independent
from exactlearn.model.matrices import (
    Dot,
    EntrywiseDerivative,
    Gradient,
    MatrixIntegral,
    MatrixSum,
    Norm,
    OneByOne,
    compared,
)
from exactlearn.model.matrix_statements import DEFINITE, SEMIDEFINITE, taken_apart
from exactlearn.model.queries import (
    Covariance,
    Expectation,
    MatrixCovariance,
    MatrixExpectation,
    Probability,
    Variance,
)
from exactlearn.model.statistics import SampleProduct, Total

from .inequalities import BY_SIGNS

_SECONDS, _MOST_NAMED = 2.0, 2
# In the order in which they are named.
_FACTS: dict[str, tuple[type, ...]] = {
    "differentiating": (sympy.Derivative, EntrywiseDerivative, Gradient),
    "the definition of variance and covariance": (Variance, Covariance, MatrixCovariance),
    "linearity of expectation": (Expectation, MatrixExpectation),
    "the rules of probability": (Probability,),
    "properties of the determinant": (sympy.Determinant,),
    "properties of the trace": (sympy.Trace,),
    "writing out the inner products": (Norm, Dot),
    "linearity of the integral": (sympy.Integral, MatrixIntegral),
    "the laws of logarithms": (sympy.log,),
    "the laws of products": (sympy.Product, SampleProduct),
    "the laws of exponents": (sympy.exp,),
    "the recurrence of factorials and the gamma function": (
        sympy.gamma,
        sympy.factorial,
        sympy.binomial,
        sympy.beta,
    ),
    "linearity of the sum": (sympy.Sum, MatrixSum, Total),
    "a matrix times its inverse is the identity": (sympy.Inverse,),
    "a transpose reverses a product": (sympy.Transpose,),
}


def _differing(left: Basic, right: Basic) -> tuple[Basic, Basic] | None:
    """The parts in which two expressions of one form differ."""
    if type(left) is not type(right) or not left.args:
        return None
    if left.is_Add or (left.is_Mul and not left.is_Matrix):
        first, second = (
            [a for a in one.args if a not in other.args] for one, other in ((left, right), (right, left))
        )
        is_shared = first and second and len(first) < len(left.args)
        return (
            tuple(part[0] if len(part) == 1 else left.func(*part) for part in (first, second))
            if is_shared
            else None
        )
    if len(left.args) != len(right.args):
        return None
    pairs = [pair for pair in zip(left.args, right.args, strict=True) if pair[0] != pair[1]]
    if hasattr(left, "opened") and left.given == right.given:
        bodies = (side.opened() for side in (left, right))
        pairs = [tuple(body[0] for body in bodies if body)]
    return (
        pairs[0]
        if len(pairs) == 1 and len(pairs[0]) == 2 and all(isinstance(p, sympy.Expr) for p in pairs[0])
        else None
    )


def _is_proved(claim: Basic, setting: Setting) -> bool:
    with suppress(ExactLearnError):
        return setting.equating(*claim.args) is not None
    return False


def _assumption(assumption: Basic) -> str:
    kind, matrix = taken_apart(assumption)
    if kind in (DEFINITE, SEMIDEFINITE, sympy.Q.symmetric):
        return f"{matrix} is symmetric" if matrix.is_symbol else "symmetry"
    if isinstance(assumption, Independent):
        return "independence"
    lone = (
        next(
            (
                side
                for side in assumption.args
                if side.is_symbol and not all(s.has(side) for s in assumption.args)
            ),
            None,
        )
        if assumption.is_Equality
        else None
    )
    return f"the value of {lone}" if lone is not None else "the assumptions"


def of_step(claim: Basic, setting: Setting) -> str:
    """For one that took no lemma."""
    setting = replace(setting, deadline=processor_time() + seconds_of(_SECONDS))
    if not claim.is_Equality and not _is_proved(claim, setting):
        return BY_SIGNS
    while (pair := _differing(*claim.args)) is not None:
        with suppress(ExactLearnError):
            if _is_proved(inner := compared(pair[0], "==", pair[1]), setting):
                claim = inner
                continue
        break
    needed = list(setting.assumptions)
    for assumption in setting.assumptions:
        fewer = [other for other in needed if other is not assumption]
        is_sign = assumption.is_Relational and not assumption.is_Equality
        if not is_sign and _is_proved(claim, replace(setting, assumptions=fewer)):
            needed = fewer
    setting = replace(setting, assumptions=needed)
    names = [
        _assumption(a)
        for a in needed
        if not (a.is_Relational and not a.is_Equality) and not isinstance(a, sympy.Contains)
    ]
    with suppress(ExactLearnError):
        if (algebra := setting.equating(*claim.args)) is None:
            return "it holds in each case"
        used = [
            name
            for name, count in algebra.used.items()
            if count and not claim.has(*_FACTS["differentiating"])
        ]
        used = [name for name in used if name != BY_ENTRIES or claim.has(sympy.Sum, MatrixSum)]
        names = [name for name in names if not (MOMENTS in used and "symmetr" in name)]  # as a covariance is
        used = ["working out the value"] if algebra.is_evaluating else used
        names += sorted(used, key=(MOMENTS, INVERSES).__contains__)
    for name, kinds in _FACTS.items():
        if not names and claim.has(*kinds) and not _is_proved(claim, replace(setting, closed=kinds)):
            names.append(name)
    return listed(names) or ("matrix algebra" if claim.has(sympy.MatrixSymbol, OneByOne) else "algebra")


def listed(names: Sequence[str]) -> str:
    return ", and ".join(list(dict.fromkeys(names))[:_MOST_NAMED])
