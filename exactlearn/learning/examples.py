"""What a rule learns from: a sample of the task's variables, or listed rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Expr, Integer, Mul, Symbol, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.model.branching import Choice, Maximum, Minimum
from exactlearn.model.data.listed import read_data
from exactlearn.model.reading import as_tuple, read_expression, read_point
from exactlearn.model.samples import Sample
from exactlearn.model.scope import ancestry, lineage, sources, substitute
from exactlearn.model.statistics import Ranked
from exactlearn.model.variables import RandomVariable, Seal

from .losses import check_values
from .predictors import read_predictor

if TYPE_CHECKING:
    from .tasks import Task

Example = tuple[list[Basic], Basic]


def sample(task: Task, n: Any, given: Any = None, name: str | None = None) -> Sample:
    """`n` examples: a sample of the task's variables and their parents, but for those in `given`."""
    shared = lineage(read_point(given)) if given is not None else frozenset()
    seals = ancestry(sources(*task.features, task.outcome))
    variables = [v for seal in seals if isinstance(seal, Seal) and seal not in shared for v in seal.variables]
    if not variables:
        raise InvalidModel("the task has no random variable to sample: make its variables with rv(name, law)")
    return Sample(variables, n, given=given, name=name)


def check_sampled(task: Task, data: Sample) -> None:
    used = Tuple(*task.features, task.outcome).free_symbols
    available = {*data.variables, *data.shared}
    if missing := sorted(str(v) for v in used if isinstance(v, RandomVariable) and v not in available):
        raise InvalidModel(
            f"the sample does not hold {', '.join(missing)}: list all the task's variables in it"
        )


def read_examples(task: Task, data: Any) -> list[Example]:
    """The features and the outcome of each listed row."""
    count, outcomes = len(task.features), as_tuple(task.outcome)
    rows = read_data(data, "the data").for_variables([*task.features, *outcomes]).rows()
    if len(rows[0]) != count + len(outcomes):
        raise InvalidModel(f"the row {rows[0]} does not fit: give {count} feature(s), then the outcome")
    check_values(task.loss, (row[count] for row in rows))
    is_joint = isinstance(task.outcome, Tuple)
    return [(list(row[:count]), Tuple(*row[count:]) if is_joint else row[count]) for row in rows]


def named_draws(data: Sample) -> list[dict[str, Basic]]:
    """Each draw of a sample whose size is a number, by the names of its variables."""
    names = [variable.name for variable in data.variables]
    return [dict(zip(names, as_tuple(data.draw(i + 1)), strict=True)) for i in range(data.n)]


def drawn_examples(task: Task, data: Sample) -> list[Example]:
    """The features and the outcome of each draw."""
    point = Tuple(*task.features, task.outcome)
    drawn = (substitute(point, {v: row[v.name] for v in data.variables}) for row in named_draws(data))
    return [(list(row[:-1]), row[-1]) for row in drawn]


def trained(rule: Callable[[Any], Any], data: Any) -> Basic:
    if isinstance(rule, Basic) or not callable(rule):
        raise InvalidModel(
            "a rule is a Python function from data to a predictor, such as lambda data: task.erm(F, data); "
            f"got {rule}"
        )
    if (predictor := rule(data)) is None:
        raise InvalidModel("the rule gave nothing: make it return a predictor")
    return read_predictor(predictor)


class Rows(list[tuple[Basic, ...]]):
    """A list of rows (*features, outcome) with the statistics of a `Sample`, so that one rule serves both."""

    def __init__(self, task: Task, examples: Iterable[Example]) -> None:
        super().__init__((*features, *as_tuple(outcome)) for features, outcome in examples)
        self._columns = (*task.features, *as_tuple(task.outcome))

    @property
    def n(self) -> Expr:
        return Integer(len(self))

    def _at(self, row: tuple[Basic, ...], expr: Expr) -> Expr:
        cells = dict(zip(self._columns, row, strict=True))
        if expr in cells:
            return cells[expr]
        plain = {
            column: cell for column, cell in cells.items() if isinstance(column, (RandomVariable, Symbol))
        }
        for column, cell in cells.items():
            # Once SymPy has multiplied X by the outcome X**2, nobody can tell which was meant.
            if (implied := substitute(column, plain)).is_number and implied != cell:
                raise InvalidModel(f"the row {row} has {cell} where {column} is {implied}: correct the row")
        value = substitute(expr, cells)
        if lineage(value) & lineage(*self._columns):
            raise InvalidModel(
                f"the rows do not determine {expr}: write it in {', '.join(map(str, self._columns))}"
            )
        return value

    def values(self, expr: Any) -> list[Expr]:
        """The expression at each row."""
        body = read_expression(expr)
        return [self._at(row, body) for row in self]

    def _position(self, position: Any) -> int:
        if position not in range(1, len(self) + 1):
            raise InvalidModel(
                f"the rows are counted from 1 to {len(self)}, so there is no number {position}"
            )
        return int(position)

    def sum(self, expr: Any) -> Expr:
        return Add(*self.values(expr))

    def mean(self, expr: Any) -> Expr:
        return self.sum(expr) / self.n

    def product(self, expr: Any) -> Expr:
        return Mul(*self.values(expr))

    def max(self, expr: Any) -> Expr:
        return Maximum(*self.values(expr))

    def min(self, expr: Any) -> Expr:
        return Minimum(*self.values(expr))

    def order(self, k: Any, expr: Any) -> Expr:
        values, rank = self.values(expr), self._position(k)
        if all(value.is_Rational for value in values):
            return sorted(values)[rank - 1]
        return Ranked.make(*[Tuple()] * 3, Integer(rank)).combine([Tuple(value) for value in values])

    def argmin(self, score: Any, value: Any) -> Expr:
        return Choice.assemble(Tuple(*self.values(score)), Tuple(*self.values(value)))

    def variance(self, expr: Any, *, ddof: Any = None) -> Expr:
        if ddof is None or not (divisor := self.n - read_expression(ddof)).is_positive:
            raise InvalidModel(f"pass ddof=0 (over n) or ddof=1 (n - 1), and less than the {self.n} row(s)")
        centre = self.mean(expr)
        return Add(*((value - centre) ** 2 for value in self.values(expr))) / divisor

    def draw(self, i: Any) -> Basic:
        row = self[self._position(i) - 1]
        return row[0] if len(row) == 1 else Tuple(*row)
