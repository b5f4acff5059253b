"""Leave-one-out residuals of ridge regression, from one fit."""

from __future__ import annotations

from sympy import Basic, Expr, ImmutableMatrix, S

from exactlearn.model.context import Context
from exactlearn.model.scope import sources
from exactlearn.model.working import Working
from exactlearn.numbers.grids import Grid
from exactlearn.numbers.packed import Packed, as_rational, unpacked
from exactlearn.numbers.tidying import expression_length

from ..linear import MatrixValued, afford_squares, same_entries
from .nouns import OfDesign, aside
from .system import PlainSystem, System

_MOST_REFITS = 12  # a check refits without so many of the examples, evenly spread


class LeaveOneOutResiduals(OfDesign, MatrixValued):
    """For each column of a further arg: each response, less its prediction from the other examples."""

    text, latex = "e_loo", r"e_{\mathrm{loo}}"
    meaning = "leaving an example out divides its residual by 1 minus its leverage"
    checked_by = "algebra"

    @property
    def size(self) -> tuple[int, int]:
        return self.args[3].shape

    @property
    def effort(self) -> tuple[int, int]:
        return min(self.args[0].shape), self.args[0].rows * max(self.args[3].cols, self.args[0].cols // 8)

    def _parts(self, system: System) -> tuple[Grid, list[Grid]]:
        """The residuals, and the leverages."""
        responses = system.algebra.read(self.args[3])
        weights = system.coefficients()
        fitted = system.predictions(system.raw, weights * responses, responses)
        return responses - fitted, system.leverages(weights)

    def _shortcut(self, context: Context) -> tuple[ImmutableMatrix, list[Basic]]:
        system = System(*self.args)
        system.afford(*self.effort)
        conditions, algebra, rows = system.conditions(context), system.algebra, []
        is_penalised = not sources(system.penalty) and context.grants(system.penalty > 0)
        residuals, leverages = self._parts(system)
        for index, leverage in enumerate(leverages):
            rest = algebra.number(S.One) - leverage
            if not is_penalised:
                conditions += self._refit_conditions(system, index, algebra.write(rest)[0], context)
            rows.append(algebra.write(algebra.solve(rest, algebra.row(residuals, index))).flat())
        return ImmutableMatrix(rows), conditions

    def _refit_conditions(self, system: System, index: int, rest: Expr, context: Context) -> list[Basic]:
        """A leverage is 1 just where the fit without that example is not unique."""
        if rest.is_Rational and rest != 0:
            return []
        others = [i for i in range(system.count) if i != index]
        reduced = System(unpacked(system.design).extract(others, list(range(system.width))), *self.args[1:3])
        return reduced.conditions(context, f"Example {index + 1} has leverage 1: without it, ")

    def compute(self, context: Context) -> Basic:
        value, conditions = self._shortcut(context)
        for condition in conditions:
            if not context.grants(condition):
                context.require(condition)
        return value

    def check(self, value: Basic, context: Context) -> bool:
        """By the shortcut again, which also finds the conditions, and by refitting."""
        again, conditions = self._shortcut(context)
        system = PlainSystem(*self.args)
        responses = system.algebra.read(self.args[3])
        return (
            all(map(context.grants, conditions))
            and same_entries(again, value)
            and all(
                same_entries(system.algebra.write(system.refitted_residual(i, responses)), value.row(i))
                for i in range(0, system.count, (system.count - 1) // _MOST_REFITS + 1)
            )
        )

    def working(self, value: Basic) -> Working:
        system, before = System(*self.args), super().working(value).before
        if isinstance(system.design, Packed) or self.size[1] > 1:
            return Working(before=before)
        residuals, leverages = self._parts(system)
        diagonal = ImmutableMatrix([system.algebra.write(leverage)[0] for leverage in leverages])
        return Working(
            before=(
                *before,
                aside(
                    "the residuals of the fit to all the examples are", "e", system.algebra.write(residuals)
                ),
                aside("the leverages, on the diagonal of the hat matrix, are", "h", diagonal),
            )
        )


class ResidualsToSquare(LeaveOneOutResiduals):
    """The same, for a sum of their squares: one that would be too long is refused before they are found."""

    def compute(self, context: Context) -> Basic:
        design, penalty, intercept = self.args[:3]
        if penalty.free_symbols and as_rational(design) is not None:
            system = System(*self.args)
            system.afford(*self.effort)
            # Each leverage brings its own denominator, and those that differ do so at most penalties.
            numeric = System(design, S.One, intercept)
            leverages = {leverage[0, 0] for leverage in numeric.leverages(numeric.coefficients())}
            lengths = sorted(self._length(system, i) for i in {0, system.count // 2, system.count - 1})
            afford_squares(len(leverages), system.count * lengths[(len(lengths) - 1) // 2])
        return super().compute(context)

    def _length(self, system: System, index: int) -> int:
        """That of one residual."""
        algebra = system.algebra
        unit = algebra.read(ImmutableMatrix([int(i == index) for i in range(system.count)]))
        own, misses = algebra.row(system.raw, index), []
        for responses in (unit, algebra.read(self.args[3])):
            prediction = system.predictions(own, system.coefficients(responses), responses)
            misses.append(algebra.row(responses, index) - prediction)
        return expression_length(algebra.write(algebra.solve(*misses))[0])
