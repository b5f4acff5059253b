"""The questions: expectation, probability, variance, covariance and law."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self

from sympy import Basic, Dummy, Expr, ImmutableMatrix, Integer, MatrixBase, Symbol, Tuple

from exactlearn.errors import InvalidModel

from .branching import Indicator
from .distribution import Distribution
from .matrices import MatrixNode, as_scalar, described, is_one_by_one, typed
from .node import Algebraic, Node, Noun, Scalar
from .printing import Pen
from .random_vectors import RandomColumn, is_unlisted
from .reading import coordinates, is_event, read_event, read_expression, read_point, read_query
from .scope import (
    FREE,
    Scoped,
    Source,
    Substitution,
    ancestry,
    as_written,
    check_names,
    depth_of,
    lineage,
    move,
    sources,
    substitute,
)
from .sigma import Generated, as_number, write_generated
from .variables import Seal


class Known(Node):
    """A condition that fixes a bound expression, or sample, at the value of its free twin."""

    @property
    def bound(self) -> Basic:
        return self.args[0]

    @property
    def value(self) -> Basic:
        return self.args[1]

    @property
    def is_twin(self) -> bool:
        """False once something else has been substituted for the free twin."""
        return bool(as_written(self.bound) == as_written(self.value))

    def notation(self, pen: Pen) -> str:
        if not self.is_twin:
            return f"{pen(self.bound)} = {pen(self.value)}"
        return write_generated(pen, self.value.args) if isinstance(self.value, Indicator) else pen(self.value)


class KnownTwin(Known):
    """A condition that was a twin before a rule rewrote its bound side."""

    is_twin = True


def _read_given(given: Any) -> Iterator[Basic]:
    if isinstance(given, (list, tuple, Tuple)):
        for item in given:
            yield from _read_given(item)
    elif isinstance(given, Generated):
        yield from map(as_number, given.args)
    elif isinstance(given, bool) or is_event(given):
        yield read_event(given)
    elif isinstance(given, MatrixBase):
        yield from _read_given(given.flat())
    elif isinstance(given, (Source, RandomColumn)):
        yield given
    elif isinstance(given, Expr) and sources(given):
        yield read_expression(given)
    elif given is not None:
        raise InvalidModel(
            f"cannot condition on {given}: give an event, a variable, a sample, sigma(...) or a list"
        )


class Binder(Scoped, Noun):
    """A question that averages over all the randomness in it, with args (scope, body, given)."""

    def __new__(cls, body: Basic, given: Any = None) -> Self:
        conditions = list(_read_given(given))
        found = ancestry(sources(body, *conditions))
        check_names(found)
        scope = 1 + depth_of(body, *conditions)
        bind = Substitution(scopes=dict.fromkeys(found, scope))
        bound = (bind(item) if is_event(item) else Known.make(bind(item), item) for item in conditions)
        return cls.make(Integer(scope), bind(body), Tuple(*bound))

    @classmethod
    def over(cls, found: Iterable[Source], body: Basic) -> Self:
        """The question about these sources alone; all others stay free."""
        scope = 1 + depth_of(body)
        return cls.make(Integer(scope), move(body, found, scope), Tuple())

    @property
    def body(self) -> Basic:
        return self.args[1]

    @property
    def given(self) -> tuple[Basic, ...]:
        return self.args[2].args

    def ask(self, kind: type[Binder], body: Basic, given: Iterable[Basic] | None = None) -> Basic:
        """Another question about the same bound variables, by default under the same conditions."""
        return kind.make(self.args[0], body, self.args[2] if given is None else Tuple(*given))

    def opened(self) -> tuple[Basic, list[Basic]] | None:
        """The body and the conditions as a user would write them, if it averages over all that they hold."""
        known = [item for item in self.given if isinstance(item, Known)]
        inside = Tuple(self.body, *(item.bound if item in known else item for item in self.given))
        if not (all(map(self.binds, lineage(inside))) and all(item.is_twin for item in known)):
            return None
        body, *given = move(inside, self.bound, FREE)
        return body, given

    def binds(self, leaf: Basic) -> bool:
        return isinstance(leaf, Source) and leaf.scope == self.scope

    def random_in(self, *exprs: Basic) -> frozenset[Source]:
        """The bound sources on which the expressions depend, ancestors included."""
        return frozenset(filter(self.binds, lineage(*exprs)))

    @property
    def free_symbols(self) -> set[Basic]:
        return set(self._free_symbols)

    @cached_property
    def _free_symbols(self) -> set[Basic]:
        inside = self.args[1].free_symbols | self.args[2].free_symbols
        for source in self.bound:
            if isinstance(source, Seal):
                inside |= source.law.free_symbols
        return {s for s in inside if isinstance(s, Symbol) or not any(map(self.binds, sources(s)))}

    def inside(self, pen: Pen) -> str:
        body = pen.list(self.body) if isinstance(self.body, Tuple) else pen(self.body)
        return body + (pen.either(" | ", r" \;\middle|\; ") + pen.list(self.given) if self.given else "")


class Expectation(Binder, Scalar):
    def notation(self, pen: Pen) -> str:
        return pen.applied("E", self.inside(pen))


class Probability(Binder, Scalar):
    is_real = True

    def notation(self, pen: Pen) -> str:
        return pen.applied("P", self.inside(pen))


class Variance(Binder, Scalar):
    def notation(self, pen: Pen) -> str:
        return pen.applied("Var", self.inside(pen))


class Covariance(Binder, Scalar):
    def notation(self, pen: Pen) -> str:
        return pen.applied("Cov", self.inside(pen))


class Law(Binder, Distribution):
    """The law of an expression, or the joint law of a tuple of them: a law like any other."""

    def __new__(cls, expr: Any, given: Any = None) -> Self:
        body = read_point(expr)
        return super().__new__(cls, body[0] if isinstance(body, Tuple) and len(body) == 1 else body, given)

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        return cls.make(*args)

    @property
    def is_table(self) -> bool:
        seals = (seal for source in self.bound for seal in getattr(source, "seals", [source]))
        return all(seal.law.is_table for seal in seals)

    @property
    def dimension(self) -> int:
        return len(coordinates(self.body))

    def _coordinate_names(self) -> list[str]:
        return [str(part) for part in coordinates(self.body)]

    def notation(self, pen: Pen) -> str:
        return pen.either("Law", r"\mathcal{L}") + pen.round(self.inside(pen))


class MatrixExpectation(Algebraic, MatrixNode, Binder):
    """The expectation of each entry of a matrix whose entries cannot be listed."""

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.body.shape

    def notation(self, pen: Pen) -> str:
        return pen.applied("E", self.inside(pen))


class MatrixCovariance(Algebraic, MatrixNode, Binder):
    """The covariances of the entries of two columns."""

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.body[0].rows, self.body[1].rows

    def notation(self, pen: Pen) -> str:
        if self.body[0] != self.body[1]:
            return pen.applied("Cov", self.inside(pen))
        return pen.applied("Var", self.ask(Variance, self.body[0]).inside(pen))


def _read_body(expr: Any) -> Basic:
    """A scalar, a listed matrix, or a matrix that is not 1 by 1."""
    if not (isinstance(expr, MatrixBase) or (isinstance(expr, Expr) and not expr.is_commutative)):
        return read_expression(expr)
    body = typed(read_query(expr))
    if is_unlisted(body):
        return as_scalar(body) if is_one_by_one(body) else body
    return ImmutableMatrix(body.as_explicit()) if body.is_Matrix else read_expression(body)


def E(expr: Any, given: Any = None) -> Any:
    """The expectation of an expression or a matrix.

    `given` is an event, a variable, a sample, a sigma-algebra or a list of these. Given anything but
    events, the result is a random variable.
    """
    if isinstance(body := _read_body(expr), MatrixBase):
        return body.applyfunc(lambda entry: E(entry, given))
    return (MatrixExpectation if body.is_Matrix else Expectation)(body, given)


def P(event: Any, given: Any = None) -> Any:
    """The probability of an event; `given` is as for `E`."""
    return Probability(read_event(event), given)


def Var(expr: Any, given: Any = None) -> Any:
    """The variance of an expression, or the covariance matrix of a vector; `given` is as for `E`."""
    body = _read_body(expr)
    return Cov(body, body, given) if body.is_Matrix else Variance(body, given)


def Cov(first: Any, second: Any, given: Any = None) -> Any:
    """The covariance of two expressions, or its matrix for two vectors; `given` is as for `E`."""
    rows, columns = _read_body(first), _read_body(second)
    if isinstance(rows, MatrixBase) and isinstance(columns, MatrixBase):
        return ImmutableMatrix([[Cov(row, column, given) for column in columns] for row in rows])
    if not (rows.is_Matrix or columns.is_Matrix):
        return Covariance(Tuple(rows, columns), given)
    pair = Tuple(*(part if part.is_Matrix else ImmutableMatrix([part]) for part in (rows, columns)))
    if wide := [part for part in pair if part.cols != 1]:
        raise InvalidModel(f"a covariance matrix is of columns, and {described(wide[0])}")
    return MatrixCovariance(pair, given)


def average_over(law: Distribution, name: str, function: Any) -> Expr:
    """The expectation of a function of a fresh draw from the law, whose own parameters stay free."""
    if isinstance(law, Law) and not law.is_table:
        # There is no table to draw from, so the question is put to the law's own variables.
        drawn = [Dummy(name, real=True) for _ in range(law.dimension)]
        body = function(*drawn)
        scope = 1 + depth_of(body, law)
        values, given = (move(part, law.bound, scope) for part in law.args[1:])
        point = dict(zip(drawn, values if law.dimension > 1 else [values], strict=True))
        return Expectation.make(Integer(scope), substitute(body, point), given)
    names = tuple(name if law.dimension == 1 else f"{name}_{i + 1}" for i in range(law.dimension))
    seal = Seal(names, law, 1 + depth_of(law), origin="fresh")
    return Expectation.over([seal], function(*seal.variables))
