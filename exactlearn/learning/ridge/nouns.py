"""The quantities of ridge regression on listed data. Each has args (design, penalty, intercept, ...)."""

from __future__ import annotations

from typing import ClassVar

from sympy import Basic, Expr, ImmutableMatrix, MatrixBase, MatrixSymbol, S, Symbol

from exactlearn.model.context import Context
from exactlearn.model.named import Computed
from exactlearn.model.node import Scalar
from exactlearn.model.scope import sources
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.flint_matrices import Grid, arithmetic
from exactlearn.numbers.packed import Packed, Table, as_rational, unpacked
from exactlearn.numbers.polynomials import is_zero
from exactlearn.numbers.presentation import expression_length

from ..linear import MatrixValued, afford_squares, same_entries
from .system import PlainSystem, System

_MOST_SHOWN = 8  # features, for X'X to be written out
_MOST_REFITS = 12  # a check refits without so many of the examples, evenly spread


def aside(words: str, name: str, table: Table) -> Aside:
    return Aside(words, MatrixSymbol(name, *table.shape) if table.is_Matrix else Symbol(name), table)


class OfDesign(Computed):
    """A quantity that exists where the fit is unique."""

    @property
    def parts(self) -> tuple[Basic, ...]:
        return ()

    @property
    def effort(self) -> tuple[int, int]:
        """The right sides to be solved for, and the long numbers to be held."""
        raise NotImplementedError

    def evaluate(self, system: System) -> Grid:
        raise NotImplementedError

    def _value(self, system: System) -> Basic:
        matrix = system.algebra.write(self.evaluate(system))
        return matrix if self.is_Matrix else matrix[0]

    def compute(self, context: Context) -> Basic:
        system = System(*self.args)
        system.afford(*self.effort)
        for condition in system.conditions(context):
            context.require(condition)
        return self._value(system)

    def check(self, value: Basic, context: Context) -> bool:
        system = PlainSystem(*self.args)
        if not all(map(context.grants, system.conditions(context))):
            return False
        plain = system.algebra.write(self.evaluate(system))
        return same_entries(plain, value if self.is_Matrix else ImmutableMatrix([value]))

    def working(self, value: Basic) -> Working:
        system = System(*self.args)
        asides = [aside("the examples' features are the rows of", "X", system.design)]
        if system.width <= _MOST_SHOWN:
            centred = "with the features centred, for the intercept, " if system.has_intercept else ""
            asides.append(aside(f"{centred}X'X plus the penalty on its diagonal is", "M", system.matrix()))
        return Working(before=tuple(asides))


class PenalisedGram(Computed, MatrixValued):
    text, latex = "(X'X + %s I)", r"\left(X^{\top} X + %s I\right)"

    @property
    def meaning(self) -> str:  # type: ignore[override]
        centred = ", centred" if self.args[2] is S.true else ""
        return f"multiplying out, with the rows of X as the examples{centred}"

    @property
    def parts(self) -> tuple[Basic, ...]:
        return self.args[1:2]

    @property
    def size(self) -> tuple[int, int]:
        return self.args[0].cols, self.args[0].cols

    def compute(self, context: Context) -> Basic:
        if not sources(self.args[1]):
            context.require(self.args[1] >= 0)
        return System(*self.args).matrix()


class Coefficients(OfDesign, MatrixValued):
    """With the responses as a further arg."""

    text, latex = "beta_hat", r"\hat{\beta}"
    meaning = "solving the normal equations (X'X + penalty I) beta = X'y"
    checked_by = "algebra"

    @property
    def size(self) -> tuple[int, int]:
        return self.args[0].cols, 1

    @property
    def effort(self) -> tuple[int, int]:
        return 1, self.args[0].cols

    def evaluate(self, system: System) -> Grid:
        return system.coefficients(system.algebra.read(self.args[3]))

    def check(self, value: Basic, context: Context) -> bool:
        """The gradient of the penalised sum of squares vanishes there, and nowhere else."""
        if not isinstance(value, MatrixBase) or value.shape != self.size:
            return False
        system = System(*self.args, value)
        algebra, across = system.algebra, system.features.transpose()
        beta = algebra.read(value)
        gradient = algebra.shifted(system.gram, system.shift) * beta - across * algebra.read(self.args[3])
        return all(map(is_zero, algebra.write(gradient))) and all(
            map(context.grants, system.conditions(context))
        )

    def working(self, value: Basic) -> Working:
        system = System(*self.args)
        asides = [*super().working(value).before, aside("the responses are", "y", self.args[3])]
        if system.width <= _MOST_SHOWN:
            moments = system.features.transpose() * system.algebra.read(self.args[3])
            asides.append(aside("X'y is", "b", system.algebra.write(moments)))
        return Working(before=tuple(asides))


class Weights(OfDesign, MatrixValued):
    """The matrix that takes the responses to the coefficients."""

    text = latex = "W"
    meaning = "the responses' weights in the coefficients, (X'X + penalty I)^-1 X'"

    @property
    def size(self) -> tuple[int, int]:
        return self.args[0].cols, self.args[0].rows

    @property
    def effort(self) -> tuple[int, int]:
        return min(self.size), self.size[0] * self.size[1]

    def evaluate(self, system: System) -> Grid:
        return system.coefficients()


class Smoother(OfDesign, MatrixValued):
    """The matrix that takes the responses to the predictions at the rows of a further arg."""

    text = latex = "H"

    @property
    def meaning(self) -> str:  # type: ignore[override]
        words = "the hat matrix X" if self.args[3] == self.args[0] else "the new rows times "
        return f"{words}(X'X + penalty I)^-1 X'" + ", plus 1/n for the intercept" * (self.args[2] is S.true)

    @property
    def size(self) -> tuple[int, int]:
        return self.args[3].rows, self.args[0].rows

    @property
    def effort(self) -> tuple[int, int]:
        return min(self.args[0].shape), max(self.size[0], self.args[0].cols) * self.size[1]

    def evaluate(self, system: System) -> Grid:
        return system.smoother(system.algebra.read(self.args[3]))


class _Trace(OfDesign, Scalar):
    position: ClassVar[int]  # among the system's traces

    @property
    def effort(self) -> tuple[int, int]:
        return min(self.args[0].shape) // 10 + 1, 1

    def evaluate(self, system: System) -> Grid:
        return system.traces()[self.position]


class DegreesOfFreedom(_Trace):
    text, latex, position = "df", r"\operatorname{df}", 0
    meaning = "the trace of the hat matrix, in which an intercept counts 1"


class HatSquares(_Trace):
    text, latex, position = "tr(H^2)", r"\operatorname{tr}(H^2)", 1
    meaning = "the sum of the squares of the hat matrix's entries"


class WeightSquares(_Trace):
    text, latex, position = "tr(WW')", r"\operatorname{tr}(W W^{\top})", 2
    meaning = "the sum of the squares of the entries of W = (X'X + penalty I)^-1 X'"


class Predictions(Computed, MatrixValued):
    """With further args (responses, rows, coefficients)."""

    text, latex = "y_hat", r"\hat{y}"
    parts = ()

    @property
    def meaning(self) -> str:  # type: ignore[override]
        if self.args[2] is S.true:
            return "the mean response, plus the centred features times the coefficients"
        return "the features times the coefficients"

    @property
    def size(self) -> tuple[int, int]:
        return self.args[4].rows, 1

    def compute(self, context: Context) -> Basic:
        system = System(*self.args)
        responses, rows, beta = map(system.algebra.read, self.args[3:])
        return system.algebra.write(system.predictions(rows, beta, responses))


class Difference(Computed, MatrixValued):
    """Of two tables."""

    text, latex = "(%s - %s)", r"\left(%s - %s\right)"
    meaning = "subtracting"

    @property
    def size(self) -> tuple[int, int]:
        return self.args[0].shape

    def compute(self, context: Context) -> Basic:
        algebra = arithmetic(*self.args)
        return algebra.write(algebra.read(self.args[0]) - algebra.read(self.args[1]))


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
