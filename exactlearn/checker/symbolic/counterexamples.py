"""A counterexample in words."""

from __future__ import annotations

from sympy import Basic, Indexed, MatrixBase, MatrixSymbol, Symbol
from sympy.core.function import AppliedUndef

from exactlearn.model.events import Event
from exactlearn.proof.steps.instances import Instance

from ..formulas import Unreadable
from ..judging.numeric import shown
from .problems import QUICK_SECONDS, Problem, attempt

_MOST_VALUES, _LONGEST_SIDES = 8, 120
UNSPECIFIC = "in a small example the sides differ"


def described(problem: Problem) -> str:
    """Its last trial. Functions and laws would take too long to write out."""
    point, claim = problem.trials[-1][0], problem.judge.claim
    named = {key: value for key, value in point.items() if isinstance(key, (Symbol, MatrixSymbol, Indexed))}
    named = {key: value for key, value in named.items() if value.is_number or isinstance(value, MatrixBase)}
    values = sorted(
        f"{_name(key)} = {_value(value)}" for key, value in named.items() if " " not in _name(key)
    )
    is_whole = all(key in named or key is Event for key in point) and 0 < len(values) <= _MOST_VALUES
    where = "at " + ", ".join(values) if is_whole else "in a small example"
    sides = attempt(QUICK_SECONDS, lambda: [_value(Instance(point)(side)) for side in claim.args])
    is_a_chance = any("P[" in str(each.func) for each in claim.atoms(AppliedUndef))  # it may exceed 1 here
    if is_a_chance or not sides or len("".join(sides)) > _LONGEST_SIDES:
        return f"{where} the sides differ"
    return f"{where} the left side is {sides[0]}, and the right side is {sides[1]}"


def _name(key: Basic) -> str:
    name, indices = (key.base.name, key.indices) if isinstance(key, Indexed) else (key.name, ())
    for index in indices:
        name = name.replace("#", str(index), 1)
    return name


def _value(value: Basic) -> str:
    if isinstance(value, MatrixBase):
        return "[" + "; ".join(", ".join(map(_value, row)) for row in value.tolist()) + "]"
    if not value.is_number:
        raise Unreadable("it has no one value")
    return str(value) if value.is_Rational and len(str(value)) < 12 else shown(value)
