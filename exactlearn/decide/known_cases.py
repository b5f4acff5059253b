"""Removing the case distinctions that assumptions settle."""

from collections.abc import Sequence

from sympy import And, Basic, Expr, Ge, Max, Min, Not, Or, Piecewise, S, conjugate, im, re
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactlearn.limits.budget import raised
from exactlearn.limits.clock import processor_time

from .cases import Kink, as_cases, kinked_types
from .claims import SECONDS, truth_in
from .logic import Formula, reduced
from .regions import Region
from .unknowns import is_transparent, unknowns

_PARTS = (re, im, conjugate)
_SIGNS = {">=": (0, 1), "<=": (-1, 0), ">": (1,), "<": (-1,), "==": (0,)}
_TOTAL_SECONDS = 4.0


def resolve(expr: Expr, assuming: Sequence[Boolean] = ()) -> Expr:
    """`expr` without the kinks, the arguments of Max and Min, and the Piecewise branches that are decided.

    What is not reached within a few seconds stays as it is.
    """
    if not isinstance(expr, Basic) or not expr.has(*kinked_types(), *_PARTS):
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
        if kind in _PARTS and args[0].is_Symbol:  # SymPy's Abs leaves these behind
            return S.Zero if kind is im else args[0]
        if kind in (Max, Min):
            args = self._extremes(args, greatest=kind is Max)
        elif isinstance(node, Expr) and issubclass(kind, kinked_types()):
            kink = as_cases(node.func(*args, evaluate=False))
            if isinstance(kink, Kink) and (formula := self._only_formula(kink)) is not None:
                return formula
        return node if tuple(args) == node.args else node.func(*args)

    def _only_formula(self, kink: Kink) -> Basic | None:
        for relation, signs in _SIGNS.items():
            formula = kink.only_formula(signs)
            if formula is not None and self._truth(Relational(kink.switch, 0, relation, evaluate=False)):
                return formula
            if kink.is_continuous and relation == "<=":
                break
        return None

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
