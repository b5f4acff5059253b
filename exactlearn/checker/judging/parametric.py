"""Steps whose sides were worked out under declared laws and still hold symbols, as E[X^2] = λ^2 + λ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from sympy import Abs, And, Basic, Expr, Max, Min, Piecewise, S, ceiling, floor
from sympy.core.function import AppliedUndef

from exactlearn.engine import Search
from exactlearn.model.branching import Indicator, Maximum, Minimum
from exactlearn.model.context import Context
from exactlearn.model.matrices import compared
from exactlearn.model.reading import protect
from exactlearn.proof.steps.instances import Instance
from exactlearn.proof.steps.search import Judge

from .numeric import shown

_TRIALS = range(1, 4)  # at probabilities, at larger numbers, and at both
_LEAST_FAILURES = 2
_MOST_CASES = 12
_IN_CASES = (Piecewise, Indicator, Min, Max, Minimum, Maximum, Abs, floor, ceiling)


def _cases(side: Expr) -> Iterator[Expr]:
    """Each formula that it has for some values of its symbols."""
    part = min(side.atoms(*_IN_CASES), key=str, default=None)
    if part is None:
        yield side
        return
    options = part.args
    if isinstance(part, Piecewise):
        options = [piece.expr for piece in part.args]
    elif isinstance(part, Indicator):
        options = [S.One, S.Zero]
    elif isinstance(part, Abs):
        options = [options[0], -options[0]]
    for option in options:
        yield from _cases(side.xreplace({part: option}))


def _in_range(side: Expr) -> tuple[Expr, list[Basic]]:
    """Its formula where it is not just 0, 1 or infinite, and the conditions for that."""
    formulas = {part: (S.One, part.args[0]) for part in side.atoms(Indicator)}
    for part in side.atoms(Piecewise):
        places = [at for at, piece in enumerate(part.args) if piece.expr not in (0, 1, S.Infinity)]
        if len(places) == 1:
            formula, condition = part.args[places[0]]
            formulas[part] = formula, And(condition, *(~piece.cond for piece in part.args[: places[0]]))
    conditions = [condition for _, condition in formulas.values()]
    return side.xreplace({part: formula for part, (formula, _) in formulas.items()}), conditions


class ParametricStep:
    def __init__(self, left: Expr, relation: str, right: Expr, conditions: Sequence[Basic]) -> None:
        self.left, self.right, self.conditions = left, right, conditions
        self.has_cases = left.has(*_IN_CASES) or right.has(*_IN_CASES)
        claim = compared(left, "==" if relation in ("=", "~=") else relation, right)
        self.judge = Judge(protect(claim), Search(Context(conditions)))

    @cached_property
    def _trials(self) -> list[tuple[dict[Basic, Basic], bool]]:
        """Many false formulas hold at 1. But that may be all the support, if there are cases."""
        trials = self.judge.trials(_TRIALS)
        return [(at, held) for at, held in trials if self.has_cases or not (held and 1 in at.values())]

    def is_proved(self) -> bool:
        if self.left == self.right and self.judge.claim.is_Equality:
            return True
        if self.judge.proof(is_quick=True) is not None:
            return True
        return all(held for _, held in self._trials) and self.judge.proof() is not None

    def is_proved_in_range(self) -> bool:
        """A mass or a cdf is usually given without the words "on the support"."""
        (left, on_left), (right, on_right) = _in_range(self.left), _in_range(self.right)
        if bool(on_left) == bool(on_right):
            return False
        inside = ParametricStep(left, "=", right, [*self.conditions, *on_left, *on_right])
        return inside.is_proved() and any(Instance(at)(left) not in (0, 1) for at, _ in inside._trials)

    def counterexample(self) -> str:
        """Nothing unless it fails throughout: a mass or a cdf is often given for one of its cases only."""
        if any(held for _, held in self._trials) or self.judge.claim.has(AppliedUndef):
            return ""
        pairs = ((one, other) for one in _cases(self.left) for other in _cases(self.right))
        cases = list(islice(pairs, _MOST_CASES + 1))
        steps = [ParametricStep(one, "=", other, self.conditions) for one, other in cases if self.has_cases]
        if len(cases) > _MOST_CASES or not all(step._fails_throughout() for step in (self, *steps)):
            return ""
        for point, _ in self._trials:
            left, right = map(Instance(point), (self.left, self.right))
            is_inside = all(each not in (0, 1) for each in (left, right)) or not steps
            if is_inside and all(each.is_number and each.is_finite for each in (left, right)):
                symbols = sorted(self.judge.claim.free_symbols & point.keys(), key=str)
                where = ", ".join(f"{symbol} = {point[symbol]}" for symbol in symbols)
                return f"at {where} the left side is {shown(left)}, and the right side is {shown(right)}"
        return ""

    def _fails_throughout(self) -> bool:
        return len(self._trials) >= _LEAST_FAILURES and not any(held for _, held in self._trials)
