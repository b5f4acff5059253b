"""Removing the case distinctions that assumptions settle."""

from collections.abc import Sequence

from sympy import Abs, And, Basic, Eq, Expr, Ge, Gt, Max, Min, Not, Or, Piecewise, S, conjugate, im, re, sign
from sympy.logic.boolalg import Boolean

from exactlearn.decide.claims import SECONDS, truth_in
from exactlearn.decide.logic import Formula, reduced
from exactlearn.decide.regions import Region
from exactlearn.decide.unknowns import is_transparent, unknowns
from exactlearn.limits.budget import raised
from exactlearn.limits.clock import processor_time

_CASES = (Abs, sign, Max, Min, Piecewise, re, im, conjugate)
_TOTAL_SECONDS = 4.0


def resolve(expr: Expr, assuming: Sequence[Boolean] = ()) -> Expr:
    """`expr` without the Abs, sign, Max and Min arguments and Piecewise branches that are decided.

    What is not reached within a few seconds stays as it is.
    """
    if not isinstance(expr, Basic) or not expr.has(*_CASES):
        return expr
    return _Resolver(Region(map(reduced, assuming), unknowns([expr]))).visit(expr)


class _Resolver:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._deadline = processor_time() + raised(_TOTAL_SECONDS)
        self._done: dict[Basic, Basic] = {}

    def visit(self, node: Basic) -> Basic:
        if not node.args or not is_transparent(node):
            return node
        if node not in self._done:
            self._done[node] = self._resolve(node)
        return self._done[node]

    def _resolve(self, node: Basic) -> Basic:
        kind = type(node)
        if kind is Piecewise:
            return self._piecewise(node)
        args = [self.visit(arg) for arg in node.args]
        if kind is Abs:
            if self._at_least(args[0], S.Zero):
                return args[0]
            if self._at_least(S.Zero, args[0]):
                return -args[0]
        elif kind in (re, im, conjugate) and args[0].is_Symbol:  # SymPy's Abs leaves these behind
            return S.Zero if kind is im else args[0]
        elif kind is sign:
            for value, case, sides in ((1, Gt, (args[0], 0)), (-1, Gt, (0, args[0])), (0, Eq, (args[0], 0))):
                if self._truth(case(*sides, evaluate=False)):
                    return S(value)
        elif kind in (Max, Min):
            args = self._extremes(args, greatest=kind is Max)
        return node if tuple(args) == node.args else node.func(*args)

    def _extremes(self, args: list[Expr], greatest: bool) -> list[Expr]:
        def beats(one: Expr, other: Expr) -> bool:
            return self._at_least(one, other) if greatest else self._at_least(other, one)

        kept: list[Expr] = []
        for arg in args:
            if not any(beats(other, arg) for other in kept):
                kept = [*(other for other in kept if not beats(arg, other)), arg]
        return kept

    def _piecewise(self, node: Piecewise) -> Expr:
        branches = []
        earlier: list[Formula] = []
        for value, written in node.args:
            condition = self.visit(written)
            formula = reduced(condition)
            if (
                self._truth((And, formula, *((Not, other) for other in earlier)) if earlier else formula)
                is False
            ):
                continue
            if condition is S.true or self._truth((Or, *earlier, formula) if earlier else formula):
                branches.append((self.visit(value), S.true))
                break
            branches.append((self.visit(value), condition))
            earlier.append(formula)
        return node if not branches or branches == [pair.args for pair in node.args] else Piecewise(*branches)

    def _at_least(self, left: Expr, right: Expr) -> bool:
        return self._truth(Ge(left, right, evaluate=False)) is True

    def _truth(self, formula: Formula) -> bool | None:
        now = processor_time()
        return (
            truth_in(self._region, formula, min(self._deadline, now + raised(SECONDS)))
            if now < self._deadline
            else None
        )
