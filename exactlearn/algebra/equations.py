"""Decides an equation: the difference of its sides is put in normal form, with more effort each time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sympy import Basic, Expr, Integral, Limit, MatrixExpr, Product, Sum, Tuple

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.matrices import MatrixAggregate
from exactlearn.model.node import Noun

from .assumptions import Assumptions, leaves_of
from .change_of_variable import substituted
from .reader import Scope
from .ring import unsupported
from .terms import Kind, Matrix, Value
from .words import LARGEST_LISTED

Ask = Callable[[Basic], Basic | None]
_MOST_CLEARED, _ROUNDS = 3, 3
INVERSES = "multiplying through by the inverted matrices"


class Algebra(Assumptions):
    def gap(self, left: Basic, right: Basic, scope: Scope | None = None) -> Value | Matrix:
        """The left side less the right, read afresh."""
        self.outermost = Scope()
        scope = self.outermost if scope is None else scope.binding({})
        one, other = self.node(left, scope), self.node(right, scope)
        if isinstance(one, Matrix) and isinstance(other, Matrix) and one.shape != (1, 1):
            return self.simplified(one - other)
        return self.simplified(self.read(left, scope) - self.read(right, scope))

    def normal_form(self, expr: Basic) -> Expr:
        self.node(expr)  # for the signs and the inverses that it shows to exist
        self.complete()
        found = self.simplified(self.node(expr, Scope()))
        if any(map(self.is_definite, found.free)) or not self.holds_at_zeros():
            raise unsupported(f"{expr} under these assumptions")
        return self.write_matrix(found) if isinstance(found, Matrix) else self.write(found)

    def doubtful_divisors(self) -> list[Value | Matrix]:
        """What a formula has been divided by, though the claim may have a value where that is 0."""
        is_safe = {Value: self.is_nonzero, Matrix: self.is_invertible}
        return [divisor for divisor in list(self.divisors) if not is_safe[type(divisor)](divisor)]  # type: ignore[operator]

    def holds_at_zeros(self, is_strict: bool = False) -> bool:
        """Whether continuity carries a result to those zeros: an assumed equation may allow only them."""
        doubtful = self.doubtful_divisors() if is_strict or self.constrained else []
        return not any(
            is_strict or not self.constrained.isdisjoint(leaves_of(divisor)) for divisor in doubtful
        )

    def vanishes(self, gap: Value | Matrix) -> bool:
        if isinstance(gap, Matrix):
            return self.is_zero_matrix(gap) or self.vanishes(self.probed(gap))
        if self.is_zero(gap):
            return True
        return any(atom.kind is Kind.EQUAL for atom in gap.atoms) and self.is_zero(self.pinned(gap))

    def are_equal(
        self, left: Basic, right: Basic, scope: Scope | None = None, is_quick: bool = False
    ) -> bool:
        learned = self.learned
        if self.vanishes(gap := self.gap(left, right, scope)):
            return True
        if learned != self.learned and self.vanishes(gap := self.gap(left, right, scope)):
            return True
        if is_quick:
            return False
        if isinstance(gap, Matrix) and self._vanishes_when_cleared(gap, _MOST_CLEARED):
            self.used[INVERSES] += 1
            return True
        for _ in range(_ROUNDS):
            if not self.complete():
                break
            if self.vanishes(self.gap(left, right, scope)):
                return True
        return False

    def _vanishes_when_cleared(self, gap: Matrix, depth: int) -> bool:
        """A matrix is 0 if its product with an invertible one is."""
        for end in (0, -1) if depth else ():
            letters = {word[end] for word in gap.terms if word and word[end].kind is Kind.INVERSE}
            for letter in sorted(letters, reverse=True):
                product = self.simplified(self.multiply(*(letter.args[0], gap)[:: 1 if end == 0 else -1]))
                if self.vanishes(product) or self._vanishes_when_cleared(product, depth - 1):
                    return True
        return False


@dataclass
class Setting:
    """What a step may use. `ask` gives the engine's value of a noun, a series or an integral, or None."""

    assumptions: Sequence[Basic]
    general: set[Basic]
    ask: Ask
    deadline: float
    closed: tuple[type, ...] = field(default=())

    def algebra(self, **options: bool) -> Algebra:
        algebra = Algebra(self.deadline)
        algebra.closed = self.closed
        algebra.ask = self.ask if options.pop("asks", False) else None
        vars(algebra).update(options)
        algebra.assume(self.assumptions, self.general)
        return algebra

    def algebras(self, *exprs: Basic) -> Iterator[Algebra]:
        """The plain one first, and then those with each further means that might help."""
        yield self.algebra()
        everything = [*exprs, *self.assumptions]
        if any(expr.has(Sum, Product, Integral) for expr in everything):
            yield self.algebra(shifts_to_start=True)
        if any(
            len(part.limits) > 1 or part.function.has(Sum, Integral)
            for part in Tuple(*exprs).atoms(Sum, Integral)
        ):
            yield self.algebra(exchanges=True)
        sizes = (size for expr in everything for matrix in expr.atoms(MatrixExpr) for size in matrix.shape)
        if is_small := any(
            1 < size <= LARGEST_LISTED for size in sizes if not isinstance(size, Expr) or size.is_Integer
        ):
            yield self.algebra(is_entrywise=True)
        if any(expr.has(Noun) for expr in everything):
            yield self.algebra(asks=True, is_entrywise=is_small)
        if any(expr.has(Noun, Sum, Product, Integral, Limit, MatrixAggregate) for expr in everything):
            yield self.algebra(asks=True, is_evaluating=True, is_entrywise=is_small)

    def equating(self, left: Basic, right: Basic, is_quick: bool = False) -> Algebra | None:
        """The algebra that shows the two sides equal."""
        for algebra in self.algebras(left, right):
            # A substitution is quicker to try than the integrals' values, and says more.
            is_its_turn = algebra.is_evaluating and left.has(Integral) and right.has(Integral)
            if is_its_turn and (found := self._by_substitution(left, right)):
                return found
            with suppress(NoClosedForm, Undefined):
                if algebra.are_equal(left, right, is_quick=is_quick) and algebra.holds_at_zeros():
                    return algebra
            if is_quick:
                break
        return None

    def _by_substitution(self, left: Basic, right: Basic) -> Algebra | None:
        algebra = self.algebra()
        with suppress(NoClosedForm, Undefined):
            algebra.gap(left, right)
            for side, other in ((left, right), (right, left)):
                if any(
                    algebra.are_equal(new, other, is_quick=True) for new in substituted(algebra, side, other)
                ):
                    if not algebra.holds_at_zeros():
                        return None
                    algebra.used.clear()
                    algebra.used["a change of variable"] += 1
                    return algebra
        return None
