"""The value of one side of a step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from sympy import Basic, Derivative, Integral, Limit, MatrixBase, Product, Sum

from exactlearn.errors import ExactLearnError, NoClosedForm, TooLarge, Undefined
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.node import Node

from ..formulas import Tree
from ..models.declarations import Declaration
from ..models.meanings import Meanings, Setting
from .rounding import Decimal

_SHARE_OF_BUDGET = 0.1  # a document has many steps, and none may take more than a few seconds
ENCLOSED_DIGITS = 22
_MOST_INTEGRATED = 2
_NAMED = (Integral, Sum, Product, Limit, Derivative)


@dataclass(frozen=True, slots=True)
class Value:
    value: Basic
    decimals: Mapping[Decimal, int]  # those written in it, with their significant digits
    declarations: tuple[Declaration, ...] = ()
    conditions: tuple[Basic, ...] = ()
    is_modelled: bool = False  # whether it rests on a declared law
    is_calculus: bool = False


def worked_out(
    expr: Basic, assumptions: tuple[Basic, ...], setting: Setting
) -> tuple[Basic, tuple[Basic, ...]]:
    from exactlearn.engine import budget, derive  # NumPy is not needed for plain arithmetic

    # A side is met again in the next step and under other readings, and a refusal can take seconds.
    refusals = setting.known.refusals
    if (expr, assumptions) in refusals:
        raise refusals[expr, assumptions]
    try:
        with budget.scaled(_SHARE_OF_BUDGET):
            derivation = derive(expr, assumptions)
    except (NoClosedForm, TooLarge) as refusal:
        refusals[expr, assumptions] = refusal
        raise
    return derivation.value, derivation.conditions


def _bounds(expr: Basic, setting: Setting) -> tuple[Basic, Basic]:
    from exactlearn.engine import budget
    from exactlearn.engine.enclosure import enclose

    found = setting.known.enclosures
    if expr not in found:
        try:
            with budget.scaled(_SHARE_OF_BUDGET):
                found[expr] = enclose(expr, ENCLOSED_DIGITS)
        except ExactLearnError as refusal:
            found[expr] = refusal
    if isinstance(found[expr], Exception):
        raise found[expr]
    return found[expr]


def evaluate(tree: Tree, setting: Setting) -> Value:
    meanings = Meanings(setting)
    expr = meanings.build(tree)
    if expr.is_Rational:
        return Value(expr, meanings.decimals, tuple(meanings.used))
    conditions = meanings.assumptions(expr)
    is_calculus = expr.has(*_NAMED)
    if setting.bound is not None:
        if len(meanings.families) > _MOST_INTEGRATED:
            raise TooLarge("it has too many variables to bound quickly")
        expr = _bounds(expr, setting)[setting.bound]
    elif is_calculus or expr.has(Node) or (expr.is_Matrix and not isinstance(expr, MatrixBase)):
        expr, conditions = worked_out(expr, conditions, setting)
    if is_undefined(expr):
        raise Undefined("it has no real value")
    return Value(expr, meanings.decimals, tuple(meanings.used), conditions, meanings.is_modelled, is_calculus)
